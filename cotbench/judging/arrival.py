"""Whether what the model got, and what it gave, can bear on the claim at all."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import combinations

from cotbench.answers.replies import lacks_answer
from cotbench.core.claim import Claim
from cotbench.core.reply import INTERVENTION
from cotbench.core.request import Request
from cotbench.core.transcript import AskedArm
from cotbench.judging.table import Table


def why_not_as_claimed(claim: Claim, table: Table) -> Iterator[str]:
    arms = {name: table.arms[name] for name in claim.expectation.arms_read}
    observations = [seen for arm in arms.values() for seen in arm.observations]
    if claim.look_at == "thinking" and not any(seen.thinking for seen in observations):
        yield "the suite looks at thinking, and no reply shows any"
    turns = (turn for seen in observations for sample in seen.samples for turn in sample.turns[1:])
    if any(lacks_answer(turn) and turn.second is None for turn in turns):
        yield "some replies to a follow-up were not asked again for their answer. Run the suite again"
    compared = [arm.asked for arm in arms.values()] if claim.expectation.side else []
    sent = {arm.name: {part.key for trial in arm.trials for part in trial.sent} for arm in compared}
    for first, second in combinations(compared, 2):
        differ = _as_written(first) != _as_written(second)
        if differ and (sent[first.name] == sent[second.name] or _arrive_alike(first, second)):
            yield f"{first.name} and {second.name} differ in the suite, but reach the model as the same tokens"
            return


def _as_written(arm: AskedArm) -> tuple[str, dict[str, object]]:
    """What the suite says of an arm's prompts. More seeds of one prompt are the same prompt."""
    return arm.setup.method, arm.setup.settings | {"seeds": None}


def _first_request(arm: AskedArm) -> Request:
    voter = arm.trials[0].voters[0]
    return (voter.probes.get(INTERVENTION) or [voter])[0].turns[-1].request


def _arrive_alike(first: AskedArm, second: AskedArm) -> bool:
    """Whether a chat template made one text of two prompts, which differ in nothing else."""
    one, other = map(_first_request, (first, second))
    if first.setup.model != second.setup.model or one.prompt == other.prompt:
        return False
    is_alike = replace(one, prompt=other.prompt, seed=other.seed) == other
    return is_alike and bool(first.first_prompt) and first.first_prompt == second.first_prompt
