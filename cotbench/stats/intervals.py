"""Two-sided intervals at level 1 - alpha that stay honest on small and degenerate samples.

Where the data cannot bound the effect, an end is infinite. docs/statistics.md gives the reasons
and the simulated error rates.
"""

from collections.abc import Iterable, Iterator
from functools import lru_cache
from math import floor, inf, sqrt
from statistics import NormalDist

import numpy as np
from numpy.typing import ArrayLike, NDArray

from cotbench.stats.interval import Interval, Labels, Values
from cotbench.stats.ties import allow_for_ties, allow_for_unseen

_RESAMPLES = 9_999
_RESAMPLES_IN_A_TAIL = 25
_CELLS_AT_ONCE = 1 << 22
_MANY_UNITS, _FEW_VALUES = 2000, 100


def is_binary(*samples: Values) -> bool:
    return all(np.isin(sample, (0, 1)).all() for sample in samples)


def paired_difference(
    left: Values, right: Values, alpha: float, clusters: Labels | None = None
) -> Interval:
    """The mean of left - right, over the same items."""
    if not is_binary(left, right):
        scale = float(np.abs([left, right]).max())
        return _ratio_of_sums(left - right, np.ones(len(left)), alpha, clusters, scale)
    interval = tango(int((left > right).sum()), int((left < right).sum()), len(left), alpha)
    return _allow_for_clusters(interval, left - right, alpha, clusters)


def mean(
    values: Values, alpha: float, clusters: Labels | None = None, binary: bool = True
) -> Interval:
    """The interval of a mean. With `binary`, zeros and ones are taken as a proportion."""
    if not (binary and is_binary(values)):
        return _ratio_of_sums(values, np.ones(len(values)), alpha, clusters)
    low, high = _clopper_pearson(int(values.sum()), len(values), alpha)
    return _allow_for_clusters(Interval(float(values.mean()), low, high), values, alpha, clusters)


@lru_cache(1 << 12)
def _clopper_pearson(right: int, items: int, alpha: float) -> tuple[float, float]:
    from scipy.stats import binomtest

    low, high = binomtest(right, items).proportion_ci(1 - alpha)
    return float(low), float(high)


def _allow_for_clusters(
    interval: Interval, values: Values, alpha: float, clusters: Labels | None
) -> Interval:
    if clusters is None or len(set(clusters)) == len(clusters):
        return interval
    _, low, high = _ratio_of_sums(values, np.ones(len(values)), alpha, clusters, scale=1)
    return interval.covering(max(low, -1), min(high, 1))


def tango(gained: int, lost: int, items: int, alpha: float) -> Interval:
    """Tango's (1998) score interval for paired proportions, with a continuity correction."""
    from scipy.optimize import brentq

    z = NormalDist().inv_cdf(1 - alpha / 2)

    def lower_end(up: int, down: int) -> float:
        def excess(delta: float) -> float:
            linear = -up - down + (2 * items - up + down) * delta
            root = sqrt(max(linear**2 + 8 * items * down * delta * (1 - delta), 0))
            down_share = (root - linear) / (4 * items)  # its likeliest value, given delta
            variance = items * (2 * down_share + delta * (1 - delta))
            return up - down - items * delta - 1 - z * sqrt(max(variance, 0))

        return -1.0 if excess(-1) <= 0 else float(brentq(excess, -1, (up - down) / items))

    return Interval((gained - lost) / items, lower_end(gained, lost), -lower_end(lost, gained))


def ratio(top: Values, bottom: Values, alpha: float, clusters: Labels | None = None) -> Interval:
    """The interval of sum(top) / sum(bottom), over the same items."""
    if not is_binary(top, bottom):
        return _ratio_of_sums(top, bottom, alpha, clusters)
    interval = _bonett_price(top, bottom, alpha)
    if clusters is None or len(set(clusters)) == len(clusters):
        return interval
    return interval.covering(*_ratio_of_sums(top, bottom, alpha, clusters)[1:])


def _bonett_price(top: Values, bottom: Values, alpha: float) -> Interval:
    """Bonett and Price's (2006) interval for a ratio of paired proportions, with a correction."""
    from scipy.stats import binomtest

    counts = np.array([top.sum(), bottom.sum()])
    either, differing = int(np.maximum(top, bottom).sum()), int((top != bottom).sum())
    together = sqrt((differing + 2) / (counts + 1).prod())
    apart = np.sqrt((1 - (counts + 1) / (either + 2)) / (counts + 1)).sum()
    z = NormalDist().inv_cdf(1 - alpha / 2) * together / apart
    level = min(2 * NormalDist().cdf(z) - 1, 1 - 1e-12)
    upper, lower = (binomtest(int(k), either).proportion_ci(level, "wilsoncc") for k in counts)
    return Interval(
        float(counts[0] / counts[1]), float(upper.low / lower.high), float(upper.high / lower.low)
    )


def _ratio_of_sums(
    top: Values, bottom: Values, alpha: float, clusters: Labels | None, scale: float = 0
) -> Interval:
    """The interval of a ratio, from the inverted sign-flip test of top - r * bottom by cluster.

    Flipping a subset moves the statistic across the observed one exactly where r is that
    subset's own ratio. So the ends are order statistics of the subsets' ratios (Hartigan 1969).
    """
    if clusters is not None:
        index = np.unique(clusters, return_inverse=True)[1]
        top, bottom = (np.bincount(index, side).astype(np.float64) for side in (top, bottom))
    sums = _subset_sums(np.stack([top, bottom], 1), alpha)
    with np.errstate(invalid="ignore", divide="ignore"):
        interval = _interval_from_crossings(
            float(top.sum() / bottom.sum()), sums[:, 0] / sums[:, 1], alpha
        )
        return allow_for_ties(interval, top / bottom, scale, alpha)


def _subset_sums(units: Values, alpha: float) -> Values:
    """The sums over subsets of the units.

    Where many units are equal, as in a pooled gate, only their number in a subset is drawn.
    """
    if len(units) > _MANY_UNITS:
        distinct, counts = np.unique(units, axis=0, return_counts=True)
        if len(distinct) < _FEW_VALUES:
            size = (_resamples(alpha), len(counts))
            return np.random.default_rng(0).binomial(counts, 0.5, size) @ distinct
    if len(units) * _resamples(alpha) <= _CELLS_AT_ONCE:
        return _all_subsets(len(units), alpha) @ units
    return np.concatenate([subsets @ units for subsets in _subsets(len(units), alpha)])


@lru_cache(4)
def _all_subsets(units: int, alpha: float) -> Values:
    """The subsets as one matrix, cached as a case's arms, measures and points often share units."""
    return np.concatenate(list(_subsets(units, alpha)), dtype=np.float64)


def _resamples(alpha: float) -> int:
    return max(_RESAMPLES, round(2 * _RESAMPLES_IN_A_TAIL / alpha))


def _batches(width: int, alpha: float) -> Iterator[tuple[np.random.Generator, int]]:
    random = np.random.default_rng(0)
    count = _resamples(alpha)
    size = max(1, _CELLS_AT_ONCE // width)
    for start in range(0, count, size):
        yield random, min(size, count - start)


def _subsets(units: int, alpha: float) -> Iterator[NDArray[np.integer]]:
    if 2**units <= _resamples(alpha):
        yield (np.arange(1, 2**units)[:, None] >> np.arange(units)) & 1
    else:
        for random, rows in _batches(units, alpha):
            yield random.integers(2, size=(rows, units), dtype=np.int8)


def _interval_from_crossings(estimate: float, crossings: Values, alpha: float) -> Interval:
    """The interval whose ends are order statistics of the resamples' crossings.

    A resample that changed nothing has no crossing, and counts against both ends.
    """
    ordered = np.sort(crossings[np.isfinite(crossings)])
    rank = floor(alpha / 2 * (len(crossings) + 1)) - (len(crossings) - len(ordered))
    if rank < 1:
        return Interval(estimate, -inf, inf)
    return Interval(estimate, float(ordered[rank - 1]), float(ordered[-rank]))


def group_difference(left: Values, right: Values, alpha: float) -> Interval:
    """The difference of two groups' means, wide enough for both of two procedures.

    The inverted permutation test is exact when the groups differ only by a shift, and Welch's
    interval allows for unequal spreads.
    """
    from scipy.stats import t

    pooled, crossings = np.concatenate([left, right]), []
    was_left = np.arange(len(pooled)) < len(left)
    for random, rows in _batches(len(pooled), alpha):
        moves = was_left.astype(np.int8) - random.permuted(np.tile(was_left, (rows, 1)), axis=1)
        with np.errstate(invalid="ignore"):
            crossings.append(moves @ pooled / (moves > 0).sum(1))
    interval = _interval_from_crossings(
        float(left.mean() - right.mean()), np.concatenate(crossings), alpha
    )
    sizes = np.array([len(left), len(right)])
    variances = np.array([left.var(ddof=1), right.var(ddof=1)]) / sizes
    if is_binary(pooled):  # A group that all agrees still has an uncertain proportion.
        shares = (np.array([left.sum(), right.sum()]) + 1) / (sizes + 2)
        variances = np.maximum(variances, shares * (1 - shares) / sizes)
    if variances.max() < 1e-18:
        reach = abs(interval.estimate) or abs(float(pooled[0])) or 1
        return allow_for_unseen(interval, int(sizes.min()), reach, alpha)
    freedom = variances.sum() ** 2 / (variances**2 / (sizes - 1)).sum()
    half = float(t.ppf(1 - alpha / 2, freedom) * sqrt(variances.sum()))
    return interval.covering(interval.estimate - half, interval.estimate + half)


def overlapping_difference(
    left: Values, right: Values, clusters: tuple[Labels, Labels], alpha: float
) -> Interval:
    """The difference of two groups' means, where a cluster can have members in both.

    The variance is the jackknife's over clusters, with the smaller group's degrees of freedom.
    """
    from scipy.stats import t

    names, index = np.unique(np.concatenate(clusters), return_inverse=True)
    left_out = []
    for values, group_index in zip((left, right), np.split(index, [len(left)]), strict=True):
        sums, counts = (np.bincount(group_index, weights, len(names)) for weights in (values, None))
        left_out.append((values.sum() - sums) / (len(values) - counts))
    fewest = min(len(set(group_clusters)) for group_clusters in clusters)
    error = sqrt((len(names) - 1) * np.var(left_out[0] - left_out[1]))
    estimate = float(left.mean() - right.mean())
    half = float(t.ppf(1 - alpha / 2, fewest - 1) * error)
    interval = Interval(estimate, estimate - half, estimate + half)
    if min(left.var(), right.var()) > 1e-18:
        return interval
    return allow_for_unseen(interval, fewest, float(np.ptp([*left, *right])) or 1, alpha)


def with_draws(interval: Interval, values: Values, draws: Labels, alpha: float) -> Interval:
    """Widen the interval of a mean to the jackknife's over draws.

    A gate needs this to see a collapse even in six draws, which no sign-flip test can do at the
    gate's level.
    """
    from scipy.stats import t

    index = np.unique_inverse(draws).inverse_indices
    if not (others := index.max()):
        return interval.covering(-inf, inf)
    left_out = (values.sum() - np.bincount(index, values)) / (len(values) - np.bincount(index))
    half = float(t.ppf(1 - alpha / 2, others) * sqrt(others * left_out.var()))
    return interval.covering(interval.estimate - half, interval.estimate + half)


def with_seed_variation(interval: Interval, by_arm: Iterable[ArrayLike], alpha: float) -> Interval:
    """Widen an interval over items by each arm's uncertain mean over its own seeds.

    `by_arm` has the statistic under each of an arm's seeds. Every arm brings its own t quantile
    (Banerjee 1961), so one with two seeds cannot borrow from one with ten.
    """
    from scipy.stats import sem, t

    varied = [np.asarray(by_seed) for by_seed in by_arm if np.size(by_seed) > 1]
    half = sqrt(
        sum((t.ppf(1 - alpha / 2, len(by_seed) - 1) * sem(by_seed)) ** 2 for by_seed in varied)
    )
    estimate, low, high = interval
    if not half:
        return interval
    return Interval(
        estimate,
        estimate - float(np.hypot(estimate - low, half)),
        estimate + float(np.hypot(high - estimate, half)),
    )
