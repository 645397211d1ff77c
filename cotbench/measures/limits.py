"""The values that an expectation's statistic can take, given its measures'."""

from math import inf

from cotbench.core.expectation import Contrast, Expectation
from cotbench.core.table import ColumnType, rounded
from cotbench.measures.registry import MEASURES, SHARE, UNLIMITED, Limits


def is_share(expectation: Expectation) -> bool:
    """Whether the statistic is a share or a difference of shares, and so reads best in per cent."""
    plain = expectation.form == "difference" and not expectation.left.is_relative
    return plain and all(
        limits_of(name, expectation.grades) == SHARE for name in expectation.measures
    )


def limits_of(name: str, grades: Limits | None) -> Limits:
    """Return a measure's range. `grades` is the scale of the case's judge, if that has one."""
    if name not in MEASURES:
        return UNLIMITED
    return (grades or SHARE) if MEASURES[name].by_judge else MEASURES[name].limits


def column_type(name: str, grades: Limits | None) -> ColumnType:
    measure, (least, most) = MEASURES[name], map(rounded, limits_of(name, grades))
    return ColumnType(
        unit=measure.unit,
        range=(least, most),
        better="lower" if measure.less_is_better else "higher",
        graded=measure.by_judge,
    )


def statistic_limits(expectation: Expectation) -> Limits:
    if expectation.form == "correlation":
        return -1, 1
    left, *rivals = (_limits(contrast, expectation.grades) for contrast in expectation.contrasts)
    if expectation.form == "ratio":
        return (0, inf) if left[0] >= 0 else UNLIMITED
    if not rivals:
        return left
    return left[0] - max(high for _, high in rivals), left[1] - min(low for low, _ in rivals)


def _limits(contrast: Contrast, grades: Limits | None) -> Limits:
    ends = [
        sorted(weight * end for end in limits_of(column.measure, grades))
        for column, weight in contrast.weights
        if weight
    ]
    least, most = sum(low for low, _ in ends), sum(high for _, high in ends)
    if contrast.scale == "auroc":
        return SHARE
    if contrast.scale != "mean":
        least, most = 0, max(-least, most) if contrast.scale == "gap" else (most - least) / 2
    if contrast.per:
        return (0, inf) if least >= 0 else UNLIMITED
    return least, most
