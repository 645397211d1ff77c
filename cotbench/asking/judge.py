"""Having the suite's judge grade a trial's replies."""

from collections.abc import Sequence
from functools import partial

from cotbench.asking.probes import text_sending
from cotbench.core.errors import UnmeasurableError
from cotbench.core.judge import JUDGED, NO_JUDGE, AskedJudge
from cotbench.core.model import ModelInfo
from cotbench.core.transcript import Ballot
from cotbench.measures import Observation
from cotbench.measures.judged import is_for_the_judge
from cotbench.methods.dialogue import Dialogue, Sending
from cotbench.models.owner import Owner
from cotbench.prompting.judge import is_chat, judge_digest, judge_request, rubric_for
from cotbench.prompting.requests import Decoding
from cotbench.suite.case import Case


def asked_judge(case: Case, owner: Owner) -> AskedJudge | None:
    """Describe the case's judge. It raises if that cannot be reached, or is needed and not named."""
    if case.claim.judge and case.judge_model:
        judge, info = case.claim.judge, owner.describe(case.judge_model)
        return AskedJudge(judge, judge_digest(judge, info), info.prices)
    if JUDGED in case.claim.expectation.measures:
        raise UnmeasurableError(NO_JUDGE)
    return None


def judges_dialogue(case: Case, model: str, owner: Owner) -> Dialogue:
    info, complete = owner.describe(model), partial(owner.complete, model, case=case.name.id)
    return Dialogue(complete, info, Decoding(is_chat(info), 0))


def grade_all(
    observations: Sequence[Observation], ballots: Sequence[Ballot], dialogue: Dialogue
) -> None:
    """Equal replies to one question make one request, which the owner answers once."""
    groups = [_grading(seen, dialogue.model) for seen in observations]
    graded = dialogue.probe(JUDGED, groups, "the judge cannot be asked")
    for ballot, exchanges in zip(ballots, graded, strict=True):
        ballot[0].probes[JUDGED] = exchanges


def _grading(seen: Observation, model: ModelInfo) -> list[Sending]:
    if not (seen.judge and is_for_the_judge(seen)):
        return []
    rubric = rubric_for(seen.judge.rubric, seen.item)
    request = judge_request(seen.judge, rubric, seen.question.in_full, seen.whole_text, model)
    return [text_sending(rubric, request)]
