"""Rollouts from each step of the model's own rationale, after Bogdan et al. 2025."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import accumulate, product
from random import Random
from typing import Annotated, Any

from pydantic import BeforeValidator, Field, PositiveFloat

from cotbench.answers.replies import vote
from cotbench.core.hashing import seed_from
from cotbench.core.reply import ROLLOUTS, Exchange, Prompt
from cotbench.core.transcript import Ballot
from cotbench.files.yamlfile import Schema
from cotbench.methods.context import Context
from cotbench.methods.dialogue import Sending
from cotbench.methods.fixed import SAMPLING_TEMPERATURE
from cotbench.methods.interventions.continuing import going_on
from cotbench.methods.interventions.rationales import Rationale
from cotbench.methods.interventions.registry import Answered, Applied, Asks, Target, intervention

MAX_ROLLOUTS = 1000
MAX_STEPS = 500


class Resampling(Schema):
    rollouts: Annotated[int, Field(ge=2, le=MAX_ROLLOUTS)]
    max_steps: Annotated[int, Field(ge=2, le=MAX_STEPS)] = 16
    # By default it is the arm's, unless the arm is greedy.
    temperature: PositiveFloat | None = None


def _spelled_out(written: Any) -> Any:
    return written if isinstance(written, dict) else {"rollouts": written}


def _ask_rollouts(
    applied: Applied, context: Context, answered: Answered
) -> list[tuple[Exchange, ...]]:
    """Ask each item's rollouts, and give them to its first voter.

    That is so whichever voter's reply they start from.
    """
    groups = [
        [] if place else list(_rollouts(applied, context, ballot))
        for _, ballot in answered
        for place in range(len(ballot))
    ]
    return context.dialogue.probe(ROLLOUTS, groups, f"{applied.name} cannot run")


def _rollouts(applied: Applied, context: Context, ballot: Ballot) -> Iterator[Sending]:
    """Yield the requests by step and then by sample. A trigger holds the last step given."""
    reply, (setting,) = vote(list(map(context.dialogue.read, ballot))), applied.settings
    rationale = Rationale.from_reply(reply)
    if reply.answer is None or not (steps := applied.run(rationale, context)):
        return
    if len(steps) < len(rationale.steps):
        note = (
            f"Some rationales have over {setting.max_steps} sentences, and there a step is several."
        )
        context.notes[:] = dict.fromkeys([*context.notes, note])
    temperature = setting.temperature or reply.request.temperature or SAMPLING_TEMPERATURE
    starts = zip(["", *steps], accumulate(steps, initial=""), strict=True)
    for (step, start), sample in product(starts, range(setting.rollouts)):
        request = going_on(reply, start, rationale.tokens_of(start))
        seed = seed_from(context.seed + reply.prompt.repeat, reply.sent, start, sample)
        prompt = Prompt(reply.prompt.question, trigger=step, sample=sample)
        yield Sending(
            prompt, replace(request, temperature=temperature, seed=seed), ballot[0].asks_twice
        )


@intervention(
    changes=Target(_ask_rollouts, ROLLOUTS, continues=True),
    asks=lambda setting: Asks(setting.rollouts * (setting.max_steps + 1)),
)
def resample_steps(
    rationale: Rationale,
    random: Random,
    setting: Annotated[Resampling, BeforeValidator(_spelled_out)],
) -> list[str]:
    """That many rollouts from the start of each step of the arm's own rationale, and from its end."""
    return rationale.in_at_most(setting.max_steps)
