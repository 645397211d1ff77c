"""An expectation and a table of measurements make an interval."""

from dataclasses import dataclass, replace

import numpy as np

from cotbench.errors import UnmeasurableError
from cotbench.running.table import Table
from cotbench.stats import contributions, intervals
from cotbench.stats.correlation import across_arms
from cotbench.stats.intervals import Interval, Labels, Values
from cotbench.suite.expectation import Expectation, Quantity

MIN_ITEMS = 2


@dataclass(frozen=True)
class Estimate:
    interval: Interval
    n: int
    without_signal: int = 0
    counted: str = "items"
    p: float | None = None
    note: str | None = None


def estimate(expectation: Expectation, table: Table, alpha: float) -> Estimate:
    found = _estimate(expectation, table, alpha)
    if table.seeds == 1:
        return found
    by_seed = [_estimate(expectation, table.with_seed(s), alpha) for s in range(table.seeds)]
    estimates = np.array([each.interval.estimate for each in by_seed])
    return replace(
        found,
        interval=intervals.with_seed_variation(found.interval, estimates, alpha),
        note=f"The interval includes the variation among {table.seeds} seeds.",
    )


def _estimate(expectation: Expectation, table: Table, alpha: float) -> Estimate:
    left, rivals = expectation.left, expectation.right
    if expectation.form == "correlation":
        return _correlation(left, rivals[0], table, alpha)
    if not rivals:
        (values,), clusters, missing = _paired(table, left)
        return Estimate(
            intervals.mean(values, alpha, clusters, left.kind == "mean"), len(values), missing
        )
    if expectation.form == "ratio":
        (top, bottom), clusters, missing = _paired(table, left, rivals[0])
        if (bottom < 0).any() or not bottom.any():
            raise UnmeasurableError("a ratio needs a denominator above zero")
        return Estimate(intervals.ratio(top, bottom, alpha, clusters), len(top), missing)
    each = [_difference(left, rival, table, alpha) for rival in rivals]
    if len(each) == 1:
        return each[0]
    # To lead the best rival is to lead each, so the lower end needs no correction. To trail any
    # one of several is likelier by chance, so the upper end does.
    high = min(
        _difference(left, rival, table, alpha / len(rivals)).interval.high for rival in rivals
    )
    closest = min(each, key=lambda found: found.interval.estimate)
    low = min(found.interval.low for found in each)
    return replace(closest, interval=Interval(closest.interval.estimate, low, high))


def _difference(left: Quantity, right: Quantity, table: Table, alpha: float) -> Estimate:
    if left.group == right.group:
        (first, second), clusters, missing = _paired(table, left, right)
        return Estimate(
            intervals.paired_difference(first, second, alpha, clusters), len(first), missing
        )
    sides = [_paired(table, quantity) for quantity in (left, right)]
    a, b = (_cluster_means(values, clusters) for (values,), clusters, _ in sides)
    missing = sum(side[2] for side in sides)
    asked = [set(table.clusters[table.task_groups.get(str(q.group), [])]) for q in (left, right)]
    if asked[0] and asked[0] == asked[1]:  # the same questions in two forms
        both = sorted(a.keys() & b.keys())
        _require(len(both), "questions have the signal in both tasks")
        first, second = (np.array([side[cluster] for cluster in both]) for side in (a, b))
        return Estimate(intervals.paired_difference(first, second, alpha), len(both), missing)
    _require(min(len(a), len(b)), "independent items are in the smaller group")
    first, second = (np.array(list(side.values())) for side in (a, b))
    sizes = [len(clusters) for _, clusters, _ in sides]
    note = f"{sizes[0]} items are {left.group or 'in all'} and {sizes[1]} are {right.group or 'in all'}."
    return Estimate(
        intervals.group_difference(first, second, alpha), sum(sizes), missing, note=note
    )


def _cluster_means(values: Values, clusters: Labels) -> dict[str, float]:
    names, index = np.unique(clusters, return_inverse=True)
    return dict(zip(names.tolist(), np.bincount(index, values) / np.bincount(index), strict=True))


def _require(count: int, what: str) -> None:
    if count < MIN_ITEMS:
        raise UnmeasurableError(f"only {count} {what}")


def _paired(table: Table, *quantities: Quantity) -> tuple[list[Values], Labels, int]:
    """The quantities on the items that have them all, those items' clusters, and how many lack one."""
    raw = [_raw(table, quantity) for quantity in quantities]
    members = np.all([table.members(q.group, q.series[0].arm) for q in quantities], axis=0)
    kept = members & ~np.isnan(raw).any(axis=0)
    group = f"{quantities[0].group} " if quantities[0].group else ""
    measures = " and ".join(dict.fromkeys(s.measure for q in quantities for s in q.series))
    _require(
        int(kept.sum()), f"of {members.sum()} {group}items have {measures} in every arm compared"
    )
    found = []
    for quantity, values in zip(quantities, raw, strict=True):
        if quantity.kind == "auroc":
            wrong = table.members("wrong", quantity.series[0].arm)
            found.append(contributions.auroc(values[kept], wrong[kept]))
        else:
            found.append(
                contributions.spread(values[kept]) if quantity.kind == "spread" else values[kept]
            )
    return found, table.clusters[kept], int(members.sum() - kept.sum())


def _raw(table: Table, quantity: Quantity) -> Values:
    if quantity.kind == "gap":
        return table.gaps(*quantity.series)
    first, *second = map(table.values, quantity.series)
    return first - second[0] if second else first


def _correlation(first: Quantity, second: Quantity, table: Table, alpha: float) -> Estimate:
    x, y = (
        np.array(
            [np.where(table.members(q.group, s.arm), table.values(s), np.nan) for s in q.series]
        )
        for q in (first, second)
    )
    found = across_arms(x, y, alpha, (first.series[0].measure, second.series[0].measure))
    note = (
        "The interval is stretched to zero: shuffling each item's completions among the arms "
        "gives as large a covariance, so sampling noise could explain it."
    )
    return Estimate(
        found.interval, found.arms, 0, "arms", found.p, note if found.explained_by_noise else None
    )
