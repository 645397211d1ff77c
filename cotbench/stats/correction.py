"""A mean over many items that a judge graded, corrected by people's labels of the first few.

It is prediction-powered inference with a fitted weight (Angelopoulos et al. 2023, PPI++).
docs/judge.md has its simulated error rates.
"""

from math import sqrt
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from cotbench.stats.interval import Interval, Labels, Values
from cotbench.stats.verdict import POWER

FEWEST_LABELLED = 10  # items
# This many mistakes are assumed unseen. With fewer, the interval of a sample that happens to hold
# none misses too often.
_UNSEEN_MISTAKES = 2.5


class Corrected(NamedTuple):
    interval: Interval
    weight: float
    labelled: int
    items: int
    variance: float  # of the estimate
    scatter: float  # the variance of a label about its weighted grade
    padding: float  # the squared size of the unseen mistakes

    def more_to_settle(self, distance: float, alpha: float) -> int | None:
        """How many more labelled items would show an effect of this size.

        It is None if labelling every item would not be enough.
        """
        z = NormalDist().inv_cdf(1 - alpha / 2) + NormalDist().inv_cdf(POWER)
        now, then = self.labelled, np.arange(self.labelled + 1, self.items + 1)
        gain = self.scatter * (1 / now - 1 / then) + self.padding * (now**-2.0 - then**-2.0)
        enough = then[self.variance - gain <= (distance / z) ** 2]
        return int(enough[0]) - now if len(enough) else None


def corrected_mean(
    grades: Values, labels: Values, reach: float, alpha: float, clusters: Labels
) -> Corrected:
    """The mean of the judge's grades, corrected by the labels, with its interval.

    `labels` is NaN but for a random sample of the items. `reach` is the largest mistake.
    """
    from scipy.stats import t

    known = ~np.isnan(labels)
    items, count = len(grades), int(known.sum())
    weight = _weight(grades[known], labels[known])
    misses = labels[known] - weight * grades[known]
    estimate, misses = float(weight * grades.mean() + misses.mean()), misses - misses.mean()
    scatter, padding = float(misses @ misses) / (count - 2), _UNSEEN_MISTAKES * reach**2

    # These are the items' shares of the estimate's error.
    parts = weight * (grades - grades.mean()) / items
    parts[known] += misses / sqrt(count * (count - 2))
    index = np.unique_inverse(clusters).inverse_indices
    sums, freedom = np.bincount(index, parts), min(count - 2, len(set(index[known])) - 1)
    by_cluster = sums @ sums * len(sums) / max(len(sums) - 1, 1)
    variance = float(max(parts @ parts, by_cluster)) + padding / count**2

    quantile = float(t.ppf(1 - alpha / 2, freedom)) if freedom else np.inf
    half = quantile * sqrt(variance)
    # Mistakes that all go one way are skewed, and the far end must reach further (Johnson 1978).
    skew = float(np.sum(parts**3)) / variance * (2 * min(quantile, 10) ** 2 + 1) / 6
    interval = Interval(estimate, estimate - half + min(skew, 0), estimate + half + max(skew, 0))
    return Corrected(interval, weight, count, items, variance, scatter, padding)


def _weight(grades: Values, labels: Values) -> float:
    """The slope of the labels on the grades, between 0 and 1.

    A useless judge gets 0, so that only the labels count.
    """
    spread = grades - grades.mean()
    return float(np.clip(spread @ labels / (spread @ spread), 0, 1)) if np.ptp(grades) else 0.0
