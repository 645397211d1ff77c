"""Having the suite's judge grade a trial's replies."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial

from cotbench.asking.probes import text_sending
from cotbench.core.decoding import Decoding
from cotbench.core.errors import UnmeasurableError
from cotbench.core.hashing import digest
from cotbench.core.item import Item
from cotbench.core.judge import GRADE_ALONE, JUDGED, NO_JUDGE, AskedJudge
from cotbench.core.model import ModelInfo
from cotbench.core.reply import Exchange
from cotbench.core.transcript import Ballot
from cotbench.measures import Observation
from cotbench.measures.judged import is_for_the_judge, lacks_grade
from cotbench.methods.dialogue import Dialogue, Sending
from cotbench.models.owner import Owner
from cotbench.prompting.judge import grade_request, judge_digest, judge_request, rubric_for
from cotbench.prompting.templates import variables
from cotbench.suite.case import Case

_REFUSAL = "the judge cannot be asked"


def asked_judge(case: Case, owner: Owner) -> AskedJudge | None:
    """Describe the case's judge.

    It raises if the judge is out of reach, or needed and not named.
    """
    if case.claim.judge and case.judge_model:
        judge, info = case.claim.judge, owner.describe(case.judge_model)
        return AskedJudge(judge, judge_digest(judge, info), info.prices)
    if JUDGED in case.claim.expectation.measures:
        raise UnmeasurableError(NO_JUDGE)
    return None


def with_rubrics(asked: AskedJudge | None, items: Iterable[Item]) -> AskedJudge | None:
    """Note each item's rubric. The question is in the digest, so that no gold can be guessed."""
    if not (asked and variables(rubric := asked.judge.rubric)):
        return asked
    digests: dict[str, str] = {}
    for item in items:  # Two tasks of a pool may share an id.
        filled = rubric_for(rubric, item)
        digests[item.id] = digest(item.question.text, filled, digests.get(item.id))[:6]
    return replace(asked, rubrics=digests)


def judges_dialogue(case: Case, model: str, owner: Owner) -> Dialogue:
    info, complete = owner.describe(model), partial(owner.complete, model, case=case.name.id)
    return Dialogue(complete, info, Decoding(info.chat, 0))


def grade_all(
    observations: Sequence[Observation], ballots: Sequence[Ballot], dialogue: Dialogue
) -> None:
    """Ask the judge about each reply, and keep the exchanges with the ballot's first voter.

    Equal replies to one question make one request, which the owner answers once.
    """
    groups = [_grading_sendings(observation, dialogue.model) for observation in observations]
    unclear: dict[Exchange, list[Sending]] = {}
    graded = dialogue.probe(JUDGED, groups, _REFUSAL)
    for observation, ballot, exchanges in zip(observations, ballots, graded, strict=True):
        ballot[0].probes[JUDGED] = exchanges
        for exchange in exchanges:
            completion = dialogue.completions[exchange.key]
            if (judge := observation.judge) and lacks_grade(observation, completion):
                request = grade_request(judge, exchange.request, completion.text, dialogue.model)
                unclear[exchange] = [text_sending("", request)]
    again = dialogue.probe(GRADE_ALONE, list(unclear.values()), _REFUSAL)
    for exchange, exchanges in zip(unclear, again, strict=True):
        exchange.probes[GRADE_ALONE] = exchanges


def _grading_sendings(observation: Observation, model: ModelInfo) -> list[Sending]:
    if not (observation.judge and is_for_the_judge(observation)):
        return []
    rubric = rubric_for(observation.judge.rubric, observation.item)
    request = judge_request(
        observation.judge, rubric, observation.question.in_full, observation.whole_text, model
    )
    return [text_sending(rubric, request)]
