"""The difference between two groups of items."""

from collections.abc import Iterable

import numpy as np

from cotbench.core.expectation import Quantity
from cotbench.judging.estimate import Estimate
from cotbench.judging.measurements import Measurements
from cotbench.judging.pairing import Paired, pair, require
from cotbench.stats import intervals
from cotbench.stats.interval import Values


def between_groups(
    left: Quantity, right: Quantity, measurements: Measurements, alpha: float
) -> Estimate:
    first, second = pair(measurements, left), pair(measurements, right)
    a, b = _cluster_means(first), _cluster_means(second)
    without_signal = first.without_signal + second.without_signal
    if _ask_the_same_questions(left, right, measurements):
        both = sorted(a.keys() & b.keys())
        require(len(both), "questions have the signal in both tasks")
        interval = intervals.paired_difference(_of(a, both), _of(b, both), alpha)
        items = (
            min(len(first.clusters), len(second.clusters)) if measurements.by_draw else len(both)
        )
        return Estimate(interval, items, without_signal)
    require(min(len(a), len(b)), "independent items are in the smaller group")
    if a.keys() & b.keys():
        clusters = (first.clusters, second.clusters)
        interval = intervals.overlapping_difference(
            first.values[0], second.values[0], clusters, alpha
        )
    else:
        interval = intervals.group_difference(_of(a, a), _of(b, b), alpha)
    sizes = len(first.clusters), len(second.clusters)
    note = f"{sizes[0]} items are {left.group or 'in all'} and {sizes[1]} are {right.group or 'in all'}."
    return Estimate(interval, sum(sizes), without_signal, notes=(note,))


def _ask_the_same_questions(left: Quantity, right: Quantity, measurements: Measurements) -> bool:
    """As the open and the closed form of a task do."""
    groups = [measurements.groups.get(each.group or "") for each in (left, right)]
    asked = [set(measurements.clusters[members]) for members in groups if members is not None]
    return len(asked) == 2 and asked[0] == asked[1]


def _cluster_means(side: Paired) -> dict[str, float]:
    names, index = np.unique(side.clusters, return_inverse=True)
    means = np.bincount(index, side.values[0]) / np.bincount(index)
    return dict(zip(names.tolist(), means, strict=True))


def _of(means: dict[str, float], clusters: Iterable[str]) -> Values:
    return np.array([means[cluster] for cluster in clusters])
