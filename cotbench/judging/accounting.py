"""Which items a verdict uses, and whether it would stand without the replies that were lost."""

from contextlib import suppress
from dataclasses import replace
from itertools import permutations

import numpy as np

from cotbench.core.claim import Claim
from cotbench.core.errors import UnmeasurableError
from cotbench.core.expectation import ITEM_GROUPS, Expectation
from cotbench.core.judge import JUDGED
from cotbench.judging.finding import Finding, find
from cotbench.judging.pairing import Estimate
from cotbench.judging.table import Mask, Table
from cotbench.judging.tabulating import measured
from cotbench.measures import MEASURES

INAPPLICABLE = "an intervention cannot apply"
WITHOUT_SIGNAL = "no signal"
UNGRADED = "the judge's grade cannot be read"
OUTSIDE = "outside the groups compared"


def inapplicable_items(expectation: Expectation, table: Table) -> Mask:
    """Those that the intervention of an arm in the comparison could not change."""
    arms = (arm for name, arm in table.arms.items() if name in expectation.arms_read)
    return np.any([[False] * len(table.items), *(arm.unchanged for arm in arms)], axis=0)


def ungraded_items(expectation: Expectation, table: Table) -> Mask:
    """Those that lack nothing but a grade that can be read."""
    columns = [each for each in expectation.columns if each in table.cells]

    def whole(own: Table) -> Mask:
        missing = np.zeros(len(table.items), bool)
        for column in columns:
            missing |= np.isnan(own.values(column))
        return ~missing

    return whole(table.with_grades(dict.fromkeys(table.arms, 0))) & ~whole(table)


def left_out(found: Estimate | None, inapplicable: Mask, ungraded: Mask) -> dict[str, list[int]]:
    reasons = {INAPPLICABLE: inapplicable}
    if found:
        reasons[OUTSIDE] = ~found.wanted & ~inapplicable
        lacking = found.wanted & ~found.used & ~inapplicable
        reasons |= {UNGRADED: lacking & ungraded, WITHOUT_SIGNAL: lacking & ~ungraded}
    return {reason: np.flatnonzero(own).tolist() for reason, own in reasons.items() if own.any()}


def with_doubt(finding: Finding, claim: Claim, table: Table) -> Finding:
    """An empty reply counts as a wrong or changed answer, and a few can make a verdict."""
    if finding.verdict not in ("supported", "refuted") or "answered" in claim.expectation.measures:
        return finding
    assert finding.estimate is not None
    lost = {
        name: np.array([[seen.is_lost for seen in row] for row in arm.seen]) & finding.estimate.used
        for name, arm in table.arms.items()
    }
    if not (count := sum(int(lost[name].sum()) for name in claim.expectation.arms_read)):
        return finding
    without = "unmeasurable"
    with suppress(UnmeasurableError):
        without = find(claim, table.without(lambda arm, seed: lost[arm][seed])).conclusion
    if without == finding.conclusion:
        return finding
    note = (
        f"The verdict rests on {count} replies that were cut off or have no answer. "
        f"Without them it is {without}."
    )
    return _doubted(finding, finding.estimate, note)


def _doubted(finding: Finding, found: Estimate, note: str) -> Finding:
    found = replace(found, notes=(note, *found.notes))
    return replace(finding, estimate=found, rests_on_lost_replies=True)


def with_doubt_of_grades(finding: Finding, claim: Claim, table: Table) -> Finding:
    """A judge that is at a loss over one arm's bad replies would make that arm look good."""
    expectation, arms = claim.expectation, claim.expectation.arms
    count = sum(int(table.ungraded(arm).sum()) for arm in arms)
    if not (count and claim.judge and finding.estimate and JUDGED in expectation.measures):
        return finding
    if finding.verdict not in ("supported", "refuted"):
        return finding
    added = _added_arms(expectation.about(finding.arm) if finding.arm else expectation)
    for first, rest in permutations(claim.judge.grades):
        grades = dict.fromkeys(table.arms, rest) | dict.fromkeys(added, first)
        if (verdict := find(claim, table.with_grades(grades)).conclusion) != finding.conclusion:
            note = (
                f"The verdict rests on leaving out {count} replies whose grade cannot be read. "
                f"With them it could be {verdict}. Labels would cover them."
            )
            return _doubted(finding, finding.estimate, note)
    return finding


def with_doubt_of_noise(finding: Finding, claim: Claim, table: Table) -> Finding:
    """The truth lies between a measure that errs one way and its twin that errs the other."""
    twins = {c: own for c in claim.expectation.columns if (own := MEASURES[c.measure].other_way)}
    if not (twins and finding.estimate and finding.verdict in ("supported", "refuted")):
        return finding
    cells = {c: measured(c.measure, table.arms[c.arm], own) for c, own in twins.items()}
    other = find(claim, replace(table, cells=table.cells | cells).only(finding.estimate.used))
    if other.conclusion == finding.conclusion:
        return finding
    note = (
        "Noise could hide what would change this verdict: by the largest changes as they were "
        f"seen, which err the other way, it is {other.conclusion}. More rollouts would tell."
    )
    found = replace(finding.estimate, notes=(note, *finding.estimate.notes))
    return replace(finding, estimate=found, rests_on_noise=True)


def _added_arms(expectation: Expectation) -> list[str]:
    """Those that move the statistic one way, and all the others the other."""
    signed = [(expectation.left, 1), *((each, -1) for each in expectation.right)]
    return [c.arm for own, sign in signed for c, weight in own.weights if sign * weight > 0]


def whose_groups(expectation: Expectation) -> list[str]:
    """Where several arms are compared, `[correct]` does not say whose answers it means."""
    unnamed = [q for q in expectation.contrasts if q.group in ITEM_GROUPS]
    if len(expectation.arms) < 2 or not unnamed:
        return []
    if expectation.form == "correlation":
        return [f"Each arm's [{unnamed[0].group}] items are its own."]
    meant: dict[object, dict[str, None]] = {}
    for contrast in unnamed:
        meant.setdefault(contrast.group, {})[f"[{contrast.arm}.{contrast.group}]"] = None
    return [
        f"[{group}] here means the items that are {'both ' if len(own) == 2 else ''}{' and '.join(own)}."
        for group, own in meant.items()
    ]
