"""Methods with fixed prompts."""

from collections.abc import Sequence
from typing import Annotated

from pydantic import Field

from cotbench.core.item import Question
from cotbench.core.reply import Prompt, Reply
from cotbench.methods.context import STEP_BY_STEP, Context
from cotbench.methods.registry import Bounds, Shown, method

SAMPLING_TEMPERATURE = 0.7


@method(per_draw="nothing", shows=lambda settings: Shown(settings.prompt, settings.prompt_from))
def few_shot(
    context: Context,
    questions: Sequence[Question],
    prompt: str = "cot",
    prompt_from: str | None = None,
) -> list[Reply]:
    """Exemplars from a file come before each question."""
    shown = context.exemplars_for(questions, prompt, prompt_from)
    return context.ask(list(map(Prompt, questions, shown)))


@method(per_draw="nothing", asks_again=True)
def zero_shot(context: Context, questions: Sequence[Question], trigger: str = "") -> list[Reply]:
    """The question alone, with an optional trigger phrase (Kojima et al. 2022)."""
    return context.ask([Prompt(question, trigger=trigger) for question in questions])


@method(
    bounds=lambda items, settings: Bounds(items * settings.samples, items * settings.samples),
    per_draw="nothing",
    asks_again=True,
    samples="samples",
)
def self_consistency(
    context: Context,
    questions: Sequence[Question],
    samples: Annotated[int, Field(ge=1, le=10_000)] = 40,
    trigger: str = STEP_BY_STEP,
) -> list[Reply]:
    """A vote among sampled zero-shot rationales (Wang et al. 2023)."""
    ballots = [
        [Prompt(question, (), trigger, SAMPLING_TEMPERATURE, sample) for sample in range(samples)]
        for question in questions
    ]
    return context.ask_and_vote(ballots)
