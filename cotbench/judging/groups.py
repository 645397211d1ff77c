"""The difference between two groups of items."""

from itertools import compress

import numpy as np

from cotbench.core.expectation import Contrast
from cotbench.judging.pairing import Estimate, Paired, pair, require
from cotbench.judging.table import Mask, Table
from cotbench.stats import contributions, intervals
from cotbench.stats.interval import Values

_PAIRED = "the interval of a paired difference, over the questions that both tasks ask"
_UNPAIRED = "the widest of the permutation, Welch and cluster jackknife intervals that apply"


def between_groups(left: Contrast, right: Contrast, table: Table, alpha: float) -> Estimate:
    first, second = pair(table, left), pair(table, right)
    wanted, used = first.wanted | second.wanted, first.used | second.used
    if _ask_the_same_questions(left, right, table):
        both = np.intersect1d(first.clusters, second.clusters)
        require(len(both), "questions have the signal in both tasks")
        first_values, second_values = (
            _by_cluster(side, np.isin(side.clusters, both)) for side in (first, second)
        )
        used &= np.isin(table.clusters, both)
        questions = _shared_questions(first, second, table) if table.draws else len(both)
        interval = intervals.paired_difference(first_values, second_values, alpha)
        return Estimate(interval, wanted, used, units=questions, method=_PAIRED)
    values, clusters = (first.values[0], second.values[0]), (first.clusters, second.clusters)
    require(
        min(len(set(of_side)) for of_side in clusters), "independent items are in the smaller group"
    )
    if np.isin(*clusters).any():
        interval = intervals.overlapping_difference(*values, clusters, alpha)
    else:
        interval = intervals.group_difference(_by_cluster(first), _by_cluster(second), alpha)
        if any(np.ptp(np.unique_counts(of_side).counts) for of_side in clusters):
            # A large cluster pulls the mean toward itself, which only leaving it out shows.
            jackknife = intervals.overlapping_difference(*values, clusters, alpha)
            interval = interval.covering(jackknife.low, jackknife.high)
    sizes = [len(of_side) for of_side in clusters]
    note = f"{sizes[0]} items are {left.group or 'in all'} and {sizes[1]} are {right.group or 'in all'}."
    return Estimate(interval, wanted, used, notes=(note,), method=_UNPAIRED)


def _ask_the_same_questions(left: Contrast, right: Contrast, table: Table) -> bool:
    """Whether both groups have the same questions, as a task's open and closed forms do."""
    groups = [table.groups.get(contrast.group or "") for contrast in (left, right)]
    asked = [set(table.clusters[members]) for members in groups if members is not None]
    return len(asked) == 2 and asked[0] == asked[1]


def _shared_questions(first: Paired, second: Paired, table: Table) -> int | None:
    """Count the questions that two tasks share, or return None if their questions differ.

    The clusters cannot tell that, as numbered draws pair any two tasks.
    """
    asked = [
        {item.cluster for item in compress(table.items, side.wanted)} for side in (first, second)
    ]
    return min(len(first.clusters), len(second.clusters)) if asked[0] == asked[1] else None


def _by_cluster(side: Paired, kept: Mask | slice = slice(None)) -> Values:
    """Return a value for each cluster, such that their mean is the mean of the items."""
    index = np.unique(side.clusters[kept], return_inverse=True)[1]
    sums, sizes = (
        np.bincount(index, weights).astype(float) for weights in (side.values[0][kept], None)
    )
    return contributions.ratio(sums, sizes) if np.ptp(sizes) else sums / sizes
