"""Choosing the neurons to scale: by name, by their activity, or at random to match those."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cache
from random import Random
from typing import Annotated, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import Field, NonNegativeInt, PositiveInt, model_validator

from cotbench.core.errors import CotbenchError, UnmeasurableError, unknown
from cotbench.core.reply import Prompt
from cotbench.core.request import Inside, Request
from cotbench.core.transcript import Choices
from cotbench.files.yamlfile import Schema, Text
from cotbench.methods.context import Context
from cotbench.methods.dialogue import Sending
from cotbench.methods.interventions.registry import (
    Answered,
    Applied,
    Target,
    Training,
    intervention,
    resending,
)
from cotbench.tasks.catalogue import TASK_NAMES, builtin_task
from cotbench.tasks.sampling import split

_STAGE = "choosing neurons"
# A random neuron is drawn from this many of its layer that are nearest in activity.
_CANDIDATES = 16

Neuron = tuple[NonNegativeInt, NonNegativeInt]  # layer and index


class Scaling(Schema):
    neurons: Annotated[list[Neuron], Field(min_length=1)] | None = None
    most_different: PositiveInt | None = None
    between: tuple[Text, Text] = ("cot", "standard")
    chosen_on: Text | None = None
    items: PositiveInt = 32
    matched_random: bool = False
    factor: float = 0.0

    @model_validator(mode="after")
    def _check(self) -> Self:
        if (self.neurons is None) == (self.most_different is None):
            raise ValueError("give either `neurons: [[LAYER, INDEX], ...]` or `most_different: N`")
        if self.neurons and (extra := self.model_fields_set - {"neurons", "factor"}):
            raise ValueError(f"{min(extra)} goes with most_different, not with a list of neurons")
        if self.chosen_on and self.chosen_on not in TASK_NAMES:
            raise ValueError(unknown("task", self.chosen_on, TASK_NAMES))
        return self


def _training(scaling: Scaling) -> Training | None:
    """What choosing the neurons asks: a reply and a forced pass, for each of two prompts."""
    return Training(4 * scaling.items, scaling.chosen_on) if scaling.most_different else None


@resending
def _with_a_changed_model(
    applied: Applied, context: Context, answered: Answered
) -> Iterator[Sending]:
    inside_for = cache(applied.run(context, context))
    for item, ballot in answered:
        inside = inside_for(context.draws.get(item.question, ""))
        for voter in ballot:
            yield Sending(voter.prompt, replace(voter.request, inside=inside), voter.asks_twice)


@intervention(changes=Target(_with_a_changed_model, needs="neuron counts"), trains=_training)
def scale_neurons(context: Context, random: Random, scaling: Scaling) -> Callable[[str], Inside]:
    """Multiplies chosen FFN neurons, at every token of the prompt and the reply."""

    def scalings(neurons: list[tuple[int, int]]) -> Inside:
        return Inside(tuple((*neuron, scaling.factor) for neuron in sorted(set(neurons))))

    if not scaling.most_different:
        return lambda draw: scalings(scaling.neurons or [])
    first, second = (_activity(context, scaling, prompt) for prompt in scaling.between)
    if 2 * scaling.most_different > (neurons := np.isfinite(first).sum()):
        raise CotbenchError(
            f"most_different is {scaling.most_different}, over half of the model's {neurons} neurons"
        )
    ranked = np.argsort(-np.abs(first - second), axis=None, kind="stable")[: scaling.most_different]
    chosen = [divmod(int(position), first.shape[1]) for position in ranked]
    by_layer = Counter(layer for layer, _ in chosen)
    context.selection["neurons by layer"] = [by_layer[layer] for layer in range(len(first))]
    context.selection["neurons"] = list(map(list, chosen))
    if not scaling.matched_random:
        return lambda draw: scalings(chosen)
    context.choices.random_sets = "neurons"
    return lambda draw: scalings(matched(chosen, first, Random(f"{context.run_seed} {draw}")))


def matched(
    chosen: list[tuple[int, int]], activity: NDArray[np.float64], random: Random
) -> list[tuple[int, int]]:
    """For each chosen neuron, pick another of its layer that is about as often active."""
    free = np.isfinite(activity)
    free[tuple(np.transpose(chosen))] = False
    matches = []
    for layer, index in random.sample(chosen, len(chosen)):
        if not len(others := np.flatnonzero(free[layer])):
            raise CotbenchError(
                f"most of layer {layer} was chosen, so no random set can match. Lower most_different."
            )
        # Shuffling breaks ties at random.
        others = np.random.default_rng(random.getrandbits(32)).permutation(others)
        distances = np.abs(activity[layer, others] - activity[layer, index])
        other = int(
            random.choice(others[np.argsort(distances, kind="stable")[:_CANDIDATES]].tolist())
        )
        free[layer, other] = False
        matches.append((layer, other))
    return matches


def _activity(context: Context, scaling: Scaling, prompt: str) -> NDArray[np.float64]:
    """The share of a reply's tokens at which each neuron is active, as layers x neurons.

    It is the mean over the replies to some training items.
    """
    source = replace(context, draws={}, choices=Choices())
    if scaling.chosen_on:
        task = builtin_task(scaling.chosen_on, context.library.data_dir)
        source = replace(
            source,
            task=task.without_test_side,
            task_names=task.names,
            train=split(task, context.run_seed, True)[1],
        )
    shown, dialogue = source.exemplars(prompt), context.dialogue
    replies = source.ask(
        [Prompt(item.question, shown) for item in source.train[: scaling.items]], stage=_STAGE
    )
    # The totals come from a forced pass, so that the replies are those that other arms and suites
    # have stored.
    passes = [
        Request(
            reply.request.prompt,
            1,
            prefill=reply.request.prefill,
            thinking=reply.request.thinking,
            given_thinking=reply.completion.thinking or None,
            forced=reply.completion.text,
            inside=Inside(totals=True),
        )
        for reply in replies
        if reply.completion.text
    ]
    sendings = [
        Sending(replies[0].prompt, request, reads="nothing", selects=True) for request in passes
    ]
    counted = (reply.completion for reply in dialogue.send(sendings, _STAGE))
    shares = [
        completion.neuron_totals / completion.completion_tokens
        for completion in counted
        if completion.neuron_totals is not None
    ]
    if not shares:
        raise UnmeasurableError(
            f"no reply to a training question with the {prompt} prompt shows its neurons"
        )
    mean = np.asarray(sum(shares) / len(shares))
    # A negative total pads a layer that is narrower than the others.
    return np.where(mean < 0, np.nan, mean)
