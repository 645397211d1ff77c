"""Why a finding must not stand: it rests on replies that were lost, or on noise."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress

import numpy as np

from cotbench.core.check import PASSES_CHECKS
from cotbench.core.claim import Claim
from cotbench.core.errors import UnmeasurableError
from cotbench.core.judge import JUDGED
from cotbench.core.reply import ROLLOUTS, Reply
from cotbench.judging import grades
from cotbench.judging.finding import Finding, find
from cotbench.judging.table import Table
from cotbench.judging.tabulating import measured
from cotbench.measures import MEASURES, Observation

_CUT_OFF, _UNREAD = "were cut off", "have no readable answer"
_ADVICE = {
    _CUT_OFF: "Raise the token limit, as with --max-tokens",
    _UNREAD: 'Have the prompt ask for an ending such as "The answer is ...", or give the task an `answer_pattern`',
}
_TOLERABLE_ROLLOUTS = 0.2  # A larger share of lost rollouts at one cut would pass for a step.
_ON_GRADES = "Use a judge that keeps to the scale, raise its max_tokens, or add `labels`."


def unless_in_doubt(finding: Finding, claim: Claim, table: Table, is_labelled: bool) -> Finding:
    doubts = (
        _lost_replies(finding, claim, table, is_labelled),
        iter(()) if is_labelled else _lost_grades(finding, claim, table),
        _noise(finding, claim, table),
    )
    why = next((why for doubt in doubts for why in doubt), None)
    return finding.withheld(why) if why else finding


def _loss_of(reply: Reply) -> str:
    if any(turn.completion.truncated for turn in reply.turns):
        return _CUT_OFF
    has_answer = reply.text.strip() if reply.prompt.question.is_free else reply.answer is not None
    return "" if has_answer and not reply.completion.refused else _UNREAD


def _loss_among(replies: Sequence[Reply], tolerable: float) -> str:
    losses = Counter(filter(None, map(_loss_of, replies)))
    return losses.most_common(1)[0][0] if losses.total() > tolerable * len(replies) else ""


def _loss(observation: Observation, with_rollouts: bool) -> str:
    """Say how a reply was lost, before or after an intervention. The text is empty if it was not."""
    versions = list(filter(None, (observation, observation.unchanged)))
    losses = [_loss_of(version.reply) or _loss_among(version.samples, 0.5) for version in versions]
    if with_rollouts and (rollouts := observation.rollouts):
        size = rollouts[-1].prompt.sample + 1
        cuts = (rollouts[at : at + size] for at in range(0, len(rollouts), size))
        losses += (_loss_among(cut, _TOLERABLE_ROLLOUTS) for cut in cuts)
    return next(filter(None, losses), "")


def _lost_replies(finding: Finding, claim: Claim, table: Table, is_labelled: bool) -> Iterator[str]:
    """A reply without an answer counts as wrong or changed, so a few can make a verdict."""
    expectation = claim.expectation
    arms = {name: table.arms[name] for name in expectation.arms_read}
    levels = (arm.asked.setup.level for arm in arms.values())
    sweeps_limit = any(level and level.key == "max_tokens" for level in levels)
    if claim.no_answer_is_wrong or sweeps_limit or "answered" in expectation.measures:
        return
    with_rollouts = any(MEASURES[name].reads == ROLLOUTS for name in expectation.measures)
    # People have read what our reader could not, and a check needs no answer.
    kinds = [_CUT_OFF] if is_labelled or expectation.measures == [PASSES_CHECKS] else list(_ADVICE)
    losses = {
        name: np.array([[_loss(seen, with_rollouts) for seen in row] for row in arm.by_seed])
        for name, arm in arms.items()
    }
    lost = {name: np.isin(of_arm, kinds) for name, of_arm in losses.items()}

    def in_words(names: Sequence[str]) -> tuple[str, str]:
        counts = Counter(str(loss) for name in names for loss in losses[name][lost[name]])
        advice = ". ".join(_ADVICE[kind] for kind, _ in counts.most_common())
        otherwise = "If failing to answer is part of the claim, write `no_answer: wrong`."
        return " or ".join(kind for kind, _ in counts.most_common()), f"{advice}. {otherwise}"

    for name in (name for name in arms if lost[name].mean() > 0.5):
        how, advice = in_words([name])
        yield f"{lost[name].sum()} of the {lost[name].size} replies of {name} {how}. {advice}"
    if not (finding.estimate and expectation.side):
        return
    lost = {name: mask & finding.estimate.used for name, mask in lost.items()}
    if not (count := sum(int(mask.sum()) for mask in lost.values())):
        return
    without = "unmeasurable"
    with suppress(UnmeasurableError):
        rest = table.changed(lambda arm, cells: np.where(lost.get(arm, False), np.nan, cells))
        without = find(claim, rest).conclusion
    if without != finding.conclusion and (finding.is_decided or without != "unmeasurable"):
        how, advice = in_words(list(arms))
        yield f"it rests on {count} replies that {how}, and without them it is {without}. {advice}"


def _lost_grades(finding: Finding, claim: Claim, table: Table) -> Iterator[str]:
    arms = claim.expectation.arms
    if not (grades.is_about_grades(claim) and (count := grades.count_ungraded(table, arms))):
        return
    for name in arms:
        asked = table.arms[name].where(lambda seen: seen.probes.get(JUDGED)).sum()
        if 2 * (ungraded := grades.count_ungraded(table, [name])) > asked:
            yield f"the judge gave no grade to {ungraded} of {asked} replies of {name}. {_ON_GRADES}"
    if finding.estimate and claim.expectation.side:
        for other in grades.conclusions_with_any_grades(finding, claim, table):
            if other != finding.conclusion:
                yield f"the judge gave {count} replies no grade, and with them it could be {other}. {_ON_GRADES}"


def _noise(finding: Finding, claim: Claim, table: Table) -> Iterator[str]:
    """The truth lies between a measure that noise makes err, and its twin, which errs the other way."""
    twins = {
        column: twin
        for column in claim.expectation.columns
        if (twin := MEASURES[column.measure].other_way)
    }
    if not (twins and finding.estimate and finding.is_decided):
        return
    cells = {
        column: measured(column.measure, table.arms[column.arm], twin)
        for column, twin in twins.items()
    }
    other = find(claim, table.with_cells(cells).only(finding.estimate.used))
    if other.conclusion != finding.conclusion:
        yield (
            "noise could hide what would change it. By the largest changes as they were seen, which "
            f"err the other way, it is {other.conclusion}. Ask for more rollouts."
        )
