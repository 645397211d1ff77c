"""Which items a verdict uses, and whether it would stand without the replies that were lost."""

from contextlib import suppress
from dataclasses import replace

import numpy as np

from cotbench.core.claim import Claim
from cotbench.core.errors import UnmeasurableError
from cotbench.core.expectation import ITEM_GROUPS, Expectation
from cotbench.judging.estimate import Estimate, Mask
from cotbench.judging.finding import Finding, find
from cotbench.judging.measurements import Measurements
from cotbench.judging.replay import Replay

INAPPLICABLE = "an intervention cannot apply"
WITHOUT_SIGNAL = "no signal"
OUTSIDE = "outside the groups compared"


def inapplicable_items(expectation: Expectation, replayed: Replay) -> Mask:
    """Those that the intervention of an arm in the comparison could not change."""
    arms = (arm for name, arm in replayed.arms.items() if name in expectation.arms_read)
    return np.any([[False] * len(replayed.items), *(arm.unchanged for arm in arms)], axis=0)


def without_items(measurements: Measurements, replayed: Replay, items: Mask) -> Measurements:
    arms = replayed.arms.items()
    return measurements.without({n: np.tile(items, (len(arm.observations), 1)) for n, arm in arms})


def left_out(found: Estimate | None, inapplicable: Mask) -> dict[str, list[int]]:
    reasons = {INAPPLICABLE: inapplicable}
    if found:
        reasons[OUTSIDE] = ~found.wanted & ~inapplicable
        reasons[WITHOUT_SIGNAL] = found.wanted & ~found.used & ~inapplicable
    return {reason: np.flatnonzero(own).tolist() for reason, own in reasons.items() if own.any()}


def with_doubt(
    finding: Finding, claim: Claim, replayed: Replay, measurements: Measurements
) -> Finding:
    """An empty reply counts as a wrong or changed answer, and a few can make a verdict."""
    if finding.verdict not in ("supported", "refuted") or "answered" in claim.expectation.measures:
        return finding
    assert finding.estimate is not None
    lost = {
        name: np.array([[seen.is_lost for seen in row] for row in replayed.arms[name].observations])
        & finding.estimate.used
        for name in claim.expectation.arms_read
    }
    if not (count := sum(int(each.sum()) for each in lost.values())):
        return finding
    without = "unmeasurable"
    with suppress(UnmeasurableError):
        without = find(claim, measurements.without(lost)).verdict
    if without == finding.verdict:
        return finding
    note = (
        f"The verdict rests on {count} replies that were cut off or have no answer. "
        f"Without them it is {without}."
    )
    found = replace(finding.estimate, notes=(note, *finding.estimate.notes))
    return replace(finding, estimate=found, rests_on_lost_replies=True)


def whose_groups(expectation: Expectation) -> list[str]:
    """Where several arms are compared, `[correct]` does not say whose answers it means."""
    unnamed = [q for q in expectation.quantities if q.group in ITEM_GROUPS]
    if len(expectation.arms) < 2 or not unnamed:
        return []
    if expectation.form == "correlation":
        return [f"Each arm's [{unnamed[0].group}] items are its own."]
    meant: dict[object, dict[str, None]] = {}
    for quantity in unnamed:
        meant.setdefault(quantity.group, {})[f"[{quantity.series[0].arm}.{quantity.group}]"] = None
    return [
        f"[{group}] here means the items that are {'both ' * (len(own) == 2)}{' and '.join(own)}."
        for group, own in meant.items()
    ]
