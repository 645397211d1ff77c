"""Pearson's correlation across arms, each arm being one point."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from cotbench.core.errors import UnmeasurableError
from cotbench.stats.interval import Interval, Labels, Values
from cotbench.stats.ties import allow_for_unseen

MIN_ARMS = 4
_FEWEST_ITEMS = 10
_CANDIDATES = np.linspace(-1, 1, 2_001)


class Correlation(NamedTuple):
    interval: Interval  # It is about the true means of these arms.
    of_other_arms: Interval  # It takes the arms for a sample of all arms.
    kept: NDArray[np.bool_]  # This says which arms had enough values to count.


def across_arms(
    first: Values,
    second: Values,
    alpha: float,
    names: tuple[str, str],
    clusters: Labels | None = None,
) -> Correlation:
    """Correlate the arms' means of two measures.

    `first` and `second` are arms x items, with NaN where an item lacks the measure.
    """
    from scipy.stats import pearsonr

    present = ~np.isnan(first) & ~np.isnan(second)
    # The mean of a few items is mostly noise, and would weigh as much as any other.
    counts = present.sum(1)
    kept = counts >= max(min(max(_FEWEST_ITEMS, counts.max() / 10), counts.max() / 2), 1)
    if kept.sum() < MIN_ARMS:
        raise UnmeasurableError(
            f"a correlation needs {MIN_ARMS} arms with enough values, not {kept.sum()}"
        )
    used = present[kept].any(0)
    both = np.where(present, [first, second], np.nan)[:, kept][..., used]
    means = np.nanmean(both, axis=2)
    for name, by_arm in zip(names, means, strict=True):
        if np.ptp(by_arm) < 1e-12:
            raise UnmeasurableError(f"{name} is {by_arm[0]:.3g} in every arm")
    seen = pearsonr(*means)
    plain = Interval(float(seen.statistic), *map(float, seen.confidence_interval(1 - alpha)))
    index = np.arange(used.sum()) if clusters is None else np.unique_inverse(clusters[used])[1]
    x, y = (_by_cluster(values, index) for values in both)
    of_these = _of_true_means(x, y, alpha) or plain.covering(-1, 1)
    # Fisher's interval takes the means as exact, but what is open of these arms is open of others.
    return Correlation(of_these, plain.covering(of_these.low, of_these.high), kept)


def _by_cluster(values: Values, index: NDArray[np.intp]) -> Values:
    """Return clusters x arms: each cluster's own estimate of how far an arm is from the average."""
    means, clusters = np.nanmean(values, axis=1, keepdims=True), index.max() + 1
    shares = np.nan_to_num(values - means) / np.isfinite(values).sum(1, keepdims=True)
    estimates = np.tile(means.T, (clusters, 1))
    np.add.at(estimates, index, clusters * shares.T)
    return estimates - estimates.mean(1, keepdims=True)


def _sums_of_products(x: Values, y: Values) -> Values:
    """Estimate the true means' sum of products: from all clusters, and then without each one.

    Only different clusters are multiplied, as their noise is independent. A cluster times itself
    would add its noise to each variance, and any link within a reply to the covariance.
    """
    left_x, left_y = (z.sum(0) - np.pad(z, [(1, 0), (0, 0)]) for z in (x, y))
    own = np.pad((x * y).sum(1), (1, 0))
    count = np.array([len(x)] + [len(x) - 1] * len(x))
    return ((left_x * left_y).sum(1) - (own.sum() - own)) / (count * (count - 1))


def _of_true_means(x: Values, y: Values, alpha: float) -> Interval | None:
    """Return Fieller's interval with jackknife errors, or None if noise may be all the spread."""
    from scipy.special import stdtrit

    if (clusters := len(x)) < _FEWEST_ITEMS:
        return None
    reach = stdtrit(clusters - 1, 1 - alpha / 2)
    xx, yy, xy = (_sums_of_products(*pair) for pair in ((x, x), (y, y), (x, y)))
    if any(each[0] <= reach * each[1:].std() * np.sqrt(clusters - 1) / 2 for each in (xx, yy)):
        return None
    scale = np.sqrt(xx.clip(0) * yy.clip(0))
    estimate = float(np.clip(xy[0] / scale[0], -1, 1))
    weights = np.stack([np.ones_like(_CANDIDATES), -_CANDIDATES])
    covariance = np.cov(xy[1:], scale[1:], bias=True) * (clusters - 1)
    variances = (weights * (covariance @ weights)).sum(0)
    # Means that happen to lie on a line show too little variance. So each candidate gets at least
    # the variance that it would have itself, if the noise were the same in every direction.
    apart, freedom = x / np.sqrt(xx[0]) - np.sign(estimate) * y / np.sqrt(yy[0]), x.shape[1] - 1
    noise = apart.var(0, ddof=1).sum() / clusters / freedom
    expected = (1 - _CANDIDATES**2) * noise + (freedom - 1) * noise**2 / 2
    variances = np.maximum(variances, expected * scale[0] ** 2)
    fitting = _CANDIDATES[(xy[0] - _CANDIDATES * scale[0]) ** 2 <= reach**2 * variances]
    interval = Interval(estimate, *(float(end([*fitting, estimate])) for end in (min, max)))
    return allow_for_unseen(interval, clusters, 1, alpha).within(-1, 1)
