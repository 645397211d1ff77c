"""What a sample cannot rule out when most of its units agree.

Resampling sees only the values that occurred, so it gives such a sample an interval of no width.
But n units miss a kind that makes up a share s of all with a chance of (1 - s) ** n.
"""

import numpy as np

from cotbench.stats.interval import Interval, Values


def allow_for_unseen(interval: Interval, units: int, reach: float, alpha: float) -> Interval:
    """Widen an interval for a kind of unit that the sample may have missed.

    `reach` is how far from the estimate such a unit may lie.
    """
    shift = reach * (1 - (alpha / 2) ** (1 / units))
    return interval.covering(interval.estimate - shift, interval.estimate + shift)


def allow_for_ties(interval: Interval, by_unit: Values, scale: float, alpha: float) -> Interval:
    """Widen an interval for unseen units, if half of the units or more have one value.

    An unseen unit is taken to lie as far off as that value's own size, or as the sample's spread.
    Where the value is zero, `scale` stands in: the size of what was subtracted.
    """
    by_unit = by_unit[np.isfinite(by_unit)]
    values, counts = np.unique(by_unit.round(9), return_counts=True)
    if not len(values) or 2 * counts.max() < len(by_unit):
        return interval
    reach = max(float(np.ptp(values)), abs(float(values[counts.argmax()])) or scale or 1)
    return allow_for_unseen(interval, len(by_unit), reach, alpha)
