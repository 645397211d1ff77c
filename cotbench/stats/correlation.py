"""Pearson's correlation across arms, each arm being one point."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from cotbench.core.errors import UnmeasurableError
from cotbench.stats.interval import Interval, Labels, Values
from cotbench.stats.ties import allow_for_unseen

MIN_ARMS = 4
_FEWEST_ITEMS = 10
_SHUFFLES = 1_999


class Correlation(NamedTuple):
    interval: Interval
    p: float
    kept: NDArray[np.bool_]  # This says which arms had enough values to count.
    explained_by_noise: bool


def across_arms(
    first: Values,
    second: Values,
    alpha: float,
    names: tuple[str, str],
    clusters: Labels | None = None,
) -> Correlation:
    """Correlate the arms' means of two measures.

    `first` and `second` are arms x items, with NaN where an item lacks the measure.

    If two measures go together within a completion, sampling noise alone makes the arms' means
    correlate, however alike the arms are. So Fisher's interval is stretched to zero unless the
    covariance also stands out when each item's completions are shuffled among the arms.
    """
    from scipy.stats import pearsonr

    present = ~np.isnan(first) & ~np.isnan(second)
    layers = np.stack([np.where(present, first, 0), np.where(present, second, 0), present])
    # The mean of a few items is mostly noise, and would weigh as much as any other.
    counts = present.sum(1)
    kept = counts >= max(min(max(_FEWEST_ITEMS, counts.max() / 10), counts.max() / 2), 1)
    index = np.arange(first.shape[1]) if clusters is None else np.unique_inverse(clusters)[1]
    by_item, layers = layers[:, kept], np.zeros((3, kept.sum(), index.max() + 1))
    np.add.at(layers.T, index, by_item.T)  # A cluster's items are shuffled together.
    x, y = _means(layers)
    if len(x) < MIN_ARMS:
        raise UnmeasurableError(
            f"a correlation needs {MIN_ARMS} arms with enough values, not {len(x)}"
        )
    for name, means in zip(names, (x, y), strict=True):
        if np.ptp(means) < 1e-12:
            raise UnmeasurableError(f"{name} is {means[0]:.3g} in every arm")
    result = pearsonr(x, y)
    interval = Interval(float(result.statistic), *map(float, result.confidence_interval(1 - alpha)))
    if interval.high - interval.low < 1e-6:  # The arms lie on one line.
        interval = allow_for_unseen(interval, len(x), 1, alpha)
    noise = not (interval.low <= 0 <= interval.high) and _shuffled_p(layers) > alpha / 2
    return Correlation(
        interval.covering(0, 0) if noise else interval, float(result.pvalue), kept, noise
    )


def _means(layers: Values) -> Values:
    sums = layers.sum(2)
    sums = sums[:, sums[2] > 0]
    return sums[:2] / sums[2]


def _covariance(layers: Values) -> float:
    x, y = _means(layers)
    return float((x - x.mean()) @ (y - y.mean()) / len(x))


def _shuffled_p(layers: Values) -> float:
    """The covariance's p-value under shuffling, one-sided in the direction observed."""
    _, arms, items = layers.shape
    random, observed = np.random.default_rng(0), _covariance(layers)
    rows, columns = np.tile(np.arange(arms)[:, None], items), np.arange(items)
    shuffled = np.array(
        [_covariance(layers[:, random.permuted(rows, axis=0), columns]) for _ in range(_SHUFFLES)]
    )
    return (1 + int((np.sign(observed) * shuffled >= abs(observed) - 1e-12).sum())) / (
        _SHUFFLES + 1
    )
