"""Which items a verdict uses, and whether it would stand without the replies that were lost."""

from contextlib import suppress

import numpy as np

from cotbench.core.claim import Claim
from cotbench.core.errors import UnmeasurableError
from cotbench.core.expectation import ITEM_GROUPS, Expectation
from cotbench.core.results import (
    FEW_ROLLOUTS,
    INAPPLICABLE,
    OUTSIDE,
    RESTS_ON_LOST_REPLIES,
    UNGRADED,
    WITHOUT_SIGNAL,
)
from cotbench.judging.finding import Finding, find
from cotbench.judging.pairing import Estimate
from cotbench.judging.table import Mask, Table
from cotbench.judging.tabulating import measured
from cotbench.measures import MEASURES


def inapplicable_items(expectation: Expectation, table: Table) -> Mask:
    """Mark the items that the intervention of some arm in the comparison could not change."""
    arms = (arm for name, arm in table.arms.items() if name in expectation.arms_read)
    return np.any([np.zeros(len(table.items), bool), *(arm.unchanged for arm in arms)], axis=0)


def left_out(estimate: Estimate | None, inapplicable: Mask, ungraded: Mask) -> dict[str, list[int]]:
    reasons = {INAPPLICABLE: inapplicable}
    if estimate:
        reasons[OUTSIDE] = ~estimate.wanted & ~inapplicable
        lacking = estimate.wanted & ~estimate.used & ~inapplicable
        reasons |= {UNGRADED: lacking & ungraded, WITHOUT_SIGNAL: lacking & ~ungraded}
    return {reason: np.flatnonzero(mask).tolist() for reason, mask in reasons.items() if mask.any()}


def with_doubt_of_lost_replies(finding: Finding, claim: Claim, table: Table) -> Finding:
    """Flag a verdict that would change without the replies that are cut off or unanswered.

    An empty reply counts as a wrong or changed answer, so a few can make a verdict.
    """
    if not (finding.is_decided and finding.estimate) or "answered" in claim.expectation.measures:
        return finding
    lost = {
        name: arm.where(lambda observation: observation.is_lost) & finding.estimate.used
        for name, arm in table.arms.items()
    }
    if not (count := sum(int(lost[name].sum()) for name in claim.expectation.arms_read)):
        return finding
    without = "unmeasurable"
    with suppress(UnmeasurableError):
        rest = table.changed(lambda arm, cells: np.where(lost[arm], np.nan, cells))
        without = find(claim, rest).conclusion
    if without == finding.conclusion:
        return finding
    return finding.flagged(
        RESTS_ON_LOST_REPLIES,
        f"The verdict rests on {count} replies that were cut off or have no answer. "
        f"Without them it is {without}.",
    )


def with_doubt_of_noise(finding: Finding, claim: Claim, table: Table) -> Finding:
    """Flag a verdict that would change under the twin of a measure that noise makes err.

    The truth lies between the measure, which errs one way, and its twin, which errs the other.
    """
    twins = {
        column: twin
        for column in claim.expectation.columns
        if (twin := MEASURES[column.measure].other_way)
    }
    if not (twins and finding.estimate and finding.is_decided):
        return finding
    cells = {
        column: measured(column.measure, table.arms[column.arm], twin)
        for column, twin in twins.items()
    }
    other = find(claim, table.with_cells(cells).only(finding.estimate.used))
    if other.conclusion == finding.conclusion:
        return finding
    return finding.flagged(
        FEW_ROLLOUTS,
        "Noise could hide what would change this verdict: by the largest changes as they were "
        f"seen, which err the other way, it is {other.conclusion}. More rollouts would tell.",
    )


def whose_groups(expectation: Expectation) -> list[str]:
    """Write notes that say whose answers a bare `[correct]` means, if several arms are compared."""
    unnamed = [contrast for contrast in expectation.contrasts if contrast.group in ITEM_GROUPS]
    if len(expectation.arms) < 2 or not unnamed:
        return []
    if expectation.form == "correlation":
        return [f"Each arm's [{unnamed[0].group}] items are its own."]
    meant: dict[object, dict[str, None]] = {}
    for contrast in unnamed:
        meant.setdefault(contrast.group, {})[f"[{contrast.arm}.{contrast.group}]"] = None
    return [
        f"[{group}] here means the items that are {'both ' if len(meanings) == 2 else ''}{' and '.join(meanings)}."
        for group, meanings in meant.items()
    ]
