"""The values that an expectation's statistic can take, given its measures'."""

from math import inf

from cotbench.core.expectation import Expectation, Quantity
from cotbench.measures.registry import MEASURES, SHARE, UNLIMITED, Limits


def is_share(expectation: Expectation) -> bool:
    """Whether the statistic is a share or a difference of shares, and so reads best in per cent."""
    plain = expectation.form == "difference" and not expectation.left.is_relative
    return plain and all(map(measures_a_share, expectation.measures))


def measures_a_share(name: str) -> bool:
    return name in MEASURES and MEASURES[name].limits == SHARE


def statistic_limits(expectation: Expectation) -> Limits:
    if expectation.form == "correlation":
        return -1, 1
    left, rivals = _limits(expectation.left), list(map(_limits, expectation.right))
    if expectation.form == "ratio":
        return (0, inf) if left[0] >= 0 else UNLIMITED
    if not rivals:
        return left
    return _less(left, (min(low for low, _ in rivals), max(high for _, high in rivals)))


def _limits(quantity: Quantity) -> Limits:
    first, *second = (MEASURES[series.measure].limits for series in quantity.series)
    match quantity.kind:
        case "mean":
            return first
        case "auroc":
            return SHARE
        case "spread":
            return 0, (first[1] - first[0]) / 2
        case "difference":
            return _less(first, second[0])
        case "ratio":
            return (0, inf) if first[0] >= 0 else UNLIMITED
        case "relative_gap":
            return 0, inf
        case "gap":
            return 0, max(map(abs, _less(first, second[0])))


def _less(left: Limits, right: Limits) -> Limits:
    return left[0] - right[1], left[1] - right[0]
