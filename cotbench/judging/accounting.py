"""Which items a verdict uses."""

import numpy as np

from cotbench.core.expectation import ITEM_GROUPS, Expectation
from cotbench.core.results import (
    INAPPLICABLE,
    OUTSIDE,
    UNGRADED,
    WITHOUT_SIGNAL,
)
from cotbench.judging.pairing import Estimate
from cotbench.judging.table import Mask, Table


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
