"""The requests of `resample_steps`: by step, and then by rollout."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import accumulate, product
from random import Random

from cotbench.answers.replies import vote
from cotbench.asking.continuing import going_on
from cotbench.core.hashing import seed_from
from cotbench.core.reply import SECOND_ASK, Prompt
from cotbench.core.transcript import Ballot
from cotbench.methods.context import Context
from cotbench.methods.dialogue import Sending
from cotbench.methods.fixed import SAMPLING_TEMPERATURE
from cotbench.methods.interventions.rationales import Rationale
from cotbench.methods.interventions.steps import Resampling, resample_steps


def rollouts(own: Resampling, context: Context, ballots: Sequence[Ballot]) -> list[list[Sending]]:
    return [list(_of_an_item(own, context, ballot)) for ballot in ballots]


def _of_an_item(own: Resampling, context: Context, ballot: Ballot) -> Iterator[Sending]:
    """Of the reply that counts. Each has the last step that it was given as its trigger."""
    reply = vote(list(map(context.dialogue.read, ballot)))
    rationale = Rationale.of(reply)
    if reply.answer is None or not (steps := resample_steps(rationale, Random(0), own)):
        return
    if len(steps) < len(rationale.steps):
        note = f"Some rationales have over {own.max_steps} sentences, and there a step is several."
        context.notes[:] = dict.fromkeys([*context.notes, note])
    temperature = own.temperature or reply.request.temperature or SAMPLING_TEMPERATURE
    starts = zip(["", *steps], accumulate(steps, initial=""), strict=True)
    for (step, start), sample in product(starts, range(own.rollouts)):
        seed = seed_from(context.seed, reply.sent, start, sample)
        request = replace(going_on(reply, rationale, start), temperature=temperature, seed=seed)
        prompt = Prompt(reply.prompt.question, trigger=step, sample=sample)
        yield Sending(prompt, request, SECOND_ASK in ballot[0].probes)
