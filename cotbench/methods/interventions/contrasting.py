"""What a model does inside on training questions, under each of two prompts."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cache
from typing import Self

import numpy as np
from numpy.typing import NDArray
from pydantic import PositiveInt, model_validator

from cotbench.core.completion import Completion
from cotbench.core.errors import UnmeasurableError, unknown
from cotbench.core.inside import Inside
from cotbench.core.reply import Prompt
from cotbench.core.request import Request
from cotbench.core.transcript import Choices
from cotbench.files.yamlfile import Schema, Text
from cotbench.methods.context import Context
from cotbench.methods.dialogue import Sending
from cotbench.methods.interventions.registry import Answered, Applied, Training, resending
from cotbench.tasks.catalogue import TASK_NAMES, builtin_task
from cotbench.tasks.sampling import split

InsideByDraw = Callable[[str], Inside]


class TwoPrompts(Schema):
    between: tuple[Text, Text] = ("cot", "standard")
    chosen_on: Text | None = None
    items: PositiveInt = 32
    matched_random: bool = False

    @model_validator(mode="after")
    def _check_the_prompts(self) -> Self:
        if self.chosen_on and self.chosen_on not in TASK_NAMES:
            raise ValueError(unknown("task", self.chosen_on, TASK_NAMES))
        if self.between[0] == self.between[1]:
            raise ValueError("between takes two different prompts")
        return self

    @property
    def training(self) -> Training:
        """What contrasting them asks: a reply and a forced pass, for each of two prompts."""
        return Training(4 * self.items, self.chosen_on)


@resending
def with_a_changed_model(
    applied: Applied, context: Context, answered: Answered
) -> Iterator[Sending]:
    inside_for = cache(applied.run(context, context))
    for item, ballot in answered:
        inside = inside_for(context.draws.get(item.question, ""))
        for voter in ballot:
            yield Sending(voter.prompt, replace(voter.request, inside=inside), voter.asks_twice)


def means_by_prompt(
    context: Context,
    setting: TwoPrompts,
    stage: str,
    inside: Inside,
    read: Callable[[Completion], NDArray[np.floating] | None],
) -> Iterator[NDArray[np.float64]]:
    """For each prompt, yield the mean of what `read` finds in the replies to training items."""
    source = replace(context, draws={}, choices=Choices())
    if setting.chosen_on:
        task = builtin_task(setting.chosen_on, context.library.data_dir)
        source = replace(
            source,
            task=task.without_test_side,
            task_names=task.names,
            train=split(task, context.run_seed, True)[1],
        )
    for prompt in setting.between:
        shown = source.exemplars(prompt)
        prompts = [Prompt(item.question, shown) for item in source.train[: setting.items]]
        # A forced pass looks inside, so that the replies are those that other arms have stored.
        passes = [
            Request(
                reply.request.prompt,
                1,
                prefill=reply.request.prefill,
                thinking=reply.request.thinking,
                given_thinking=reply.completion.thinking or None,
                forced=reply.completion.text,
                inside=inside,
            )
            for reply in source.ask(prompts, stage=stage)
            if reply.completion.text
        ]
        sendings = [Sending(prompts[0], one, reads="nothing", selects=True) for one in passes]
        found = (read(reply.completion) for reply in context.dialogue.send(sendings, stage))
        if not (arrays := [array for array in found if array is not None]):
            raise UnmeasurableError(
                f"no reply to a training question with the {prompt} prompt has a text to look at"
            )
        yield np.asarray(sum(array.astype(float) for array in arrays) / len(arrays))
