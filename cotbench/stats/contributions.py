"""Statistics written as one value per item, whose mean is the statistic.

That lets the paired interval for a mean serve them too.
"""

import numpy as np
from numpy.typing import NDArray

from cotbench.core.errors import UnmeasurableError
from cotbench.stats.interval import Values

MIN_RIGHT_AND_WRONG = 5


def spread(values: Values) -> Values:
    """One value per item, whose mean is the mean absolute deviation from the median."""
    return np.abs(values - np.median(values))


def ratio(top: Values, bottom: Values) -> Values:
    """One value per item, whose mean is the ratio of the means.

    Their spread is the delta method's.
    """
    if (bottom < 0).any() or not bottom.any():
        raise UnmeasurableError("a ratio needs a denominator above zero")
    whole = top.sum() / bottom.sum()
    return whole + (top - whole * bottom) / bottom.mean()


def auroc(values: Values, wrong: NDArray[np.bool_]) -> Values:
    """One value per item, whose mean is the AUROC (DeLong 1988).

    That is the chance that a wrong item's value is above a right one's.
    """
    if min(wrong.sum(), (~wrong).sum()) < MIN_RIGHT_AND_WRONG:
        raise UnmeasurableError(
            f"an AUROC needs {MIN_RIGHT_AND_WRONG} right and {MIN_RIGHT_AND_WRONG} wrong answers, "
            f"and an arm has {(~wrong).sum()} and {wrong.sum()}"
        )
    placements = np.empty(len(values))
    placements[wrong] = _share_below(values[~wrong], values[wrong])
    placements[~wrong] = 1 - _share_below(values[wrong], values[~wrong])
    area = placements[wrong].mean()
    return area + (placements - area) / np.where(wrong, wrong.mean(), 1 - wrong.mean())


def _share_below(sample: Values, points: Values) -> Values:
    ordered = np.sort(sample)
    below = np.searchsorted(ordered, points, "left") + np.searchsorted(ordered, points, "right")
    return below / (2 * len(ordered))
