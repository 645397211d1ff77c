"""Whether a score has fallen over many runs on the same items."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtri

# One comparison errs this often. With all of a year's, that makes fewer than 5% false alarms.
_LEVEL = 2e-5
_GROWTH = 1.3  # Each stretch of late runs that is tried is this much longer than the one before.


class Drift(NamedTuple):
    alarm: int  # This is the first run at which the fall is clear.
    since: int  # The runs from this one on are worse than those before it.
    fall: float


def first_drift(
    scores: NDArray[np.float64], clusters: NDArray[np.intp], series: int = 1
) -> Drift | None:
    """Set the latest runs against all earlier ones, item by item, as each run arrives.

    `scores` is runs x items, with NaN where a run lacks an item. `series` is the number of such
    tables that share the level.
    """
    known = np.nan_to_num(scores)
    counts, sums, squares = (
        np.cumsum(part, axis=0) for part in (np.isfinite(scores), known, known**2)
    )
    lengths = np.unique(np.round(_GROWTH ** np.arange(40)).astype(int))
    for now in range(1, len(scores)):
        last_early = now - lengths[lengths <= now]
        early, late = counts[last_early], counts[now] - counts[last_early]
        paired = (early > 0) & (late > 0)
        with np.errstate(all="ignore"):
            falls = np.where(
                paired, sums[last_early] / early - (sums[now] - sums[last_early]) / late, 0
            )
            variances = (squares[now] - sums[now] ** 2 / counts[now]) / (counts[now] - 1)
            expected = np.where(paired, variances * (1 / early + 1 / late), 0).sum(1)
            seen = np.array([np.square(np.bincount(clusters, row)).sum() for row in falls])
            # The falls that were seen can be too even, as when a rare success fails to come.
            sureness = np.nan_to_num(falls.sum(1) / np.sqrt(np.maximum(seen, expected) + 1e-9))
        if sureness[best := sureness.argmax()] > -ndtri(_LEVEL / series):
            return Drift(now, int(last_early[best]) + 1, falls[best].sum() / paired[best].sum())
    return None
