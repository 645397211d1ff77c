"""Having the suite's judge grade a trial's replies."""

from collections.abc import Sequence
from functools import partial

from cotbench.core.item import Question
from cotbench.core.judge import JUDGED, Judge
from cotbench.core.model import ModelInfo
from cotbench.core.reply import Prompt
from cotbench.core.transcript import Ballot
from cotbench.measures import MEASURES, Observation
from cotbench.methods.dialogue import Dialogue, Sending
from cotbench.models.owner import Owner
from cotbench.prompting.judge import is_chat, judge_request, rubric_for
from cotbench.prompting.requests import Decoding
from cotbench.suite.case import Case


def judges_dialogue(case: Case, model: str, owner: Owner) -> Dialogue:
    info, complete = owner.describe(model), partial(owner.complete, model, case=case.name.id)
    return Dialogue(complete, info, Decoding(is_chat(info), 0))


def grade_all(seen: Sequence[Observation], ballots: Sequence[Ballot], dialogue: Dialogue) -> None:
    """Equal replies to one question make one request, which the owner has answered once."""
    probe = MEASURES[JUDGED].probe
    wanted = {i: each for i, each in enumerate(seen) if probe and probe.questions(each)}
    sendings = [
        _sending(each, each.judge, dialogue.model) for each in wanted.values() if each.judge
    ]
    replies = dict(zip(wanted, dialogue.send(sendings, JUDGED), strict=True))
    for place, ballot in enumerate(ballots):
        ballot[0].probes[JUDGED] = replies[place].exchanges if place in replies else ()


def _sending(seen: Observation, judge: Judge, model: ModelInfo) -> Sending:
    rubric = rubric_for(judge.rubric, seen.item)
    request = judge_request(judge, rubric, seen.question.in_full, seen.whole_text, model)
    return Sending(Prompt(Question(rubric, "text")), request, reads="nothing")
