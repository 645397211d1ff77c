"""The values that an expectation's statistic can take, given its measures'."""

from collections.abc import Collection
from math import inf

from cotbench.core.check import CHECK_PREFIX, PASSES_CHECKS
from cotbench.core.claim import Claim
from cotbench.core.errors import CotbenchError
from cotbench.core.expectation import Contrast, Expectation
from cotbench.core.table import ColumnType, Direction, rounded
from cotbench.measures.registry import MEASURES, SHARE, UNLIMITED, Limits

_DIRECTIONS: dict[bool | None, Direction | None] = {True: "lower", False: "higher", None: None}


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


def column_type(name: str, claim: Claim | None = None) -> ColumnType:
    """Return the type of a measure's column, in a case that makes this claim."""
    measure, grades = MEASURES[name], claim.expectation.grades if claim else None
    least, most = map(rounded, limits_of(name, grades))
    is_claimed = claim is not None and name in (claim.measure, *claim.expectation.measures)
    by_bound = _direction_of_bound(name, claim.expectation) if claim else None
    by_measure = _DIRECTIONS[measure.less_is_better]
    return ColumnType(
        unit=measure.unit,
        range=(least, most),
        # A claim that a model gets little right does not make a wrong answer a good one.
        better=by_measure if name == "accuracy" else by_bound or by_measure,
        watched=name in ("accuracy", PASSES_CHECKS)
        or name.startswith(CHECK_PREFIX)
        or measure.by_judge
        or (is_claimed and not measure.describes),
        describes=measure.describes,
        graded=measure.by_judge,
        definition=measure.definition,
    )


def _direction_of_bound(name: str, expectation: Expectation) -> Direction | None:
    """Return which way is better, if the measure's mean is set against a fixed bound."""
    left = expectation.left
    signs = {weight > 0 for _, weight in left.weights}
    is_one_mean = left.scale == "mean" and not (left.per or expectation.right) and len(signs) == 1
    if not (expectation.side and is_one_mean and expectation.measures == [name]):
        return None
    if expectation.absolute:
        return None
    return "higher" if (expectation.side == ">") == signs.pop() else "lower"


def without_direction(name: str) -> str:
    return (
        f"the gate cannot tell which way of {name} is worse. Write "
        "`@cotbench.measure(less_is_better=False)` above it if more is better, `True` if less is, "
        "or `@cotbench.measure(describes=True)` if it only describes a model."
    )


def check_directions(claim: Claim, asked_for: Collection[str]) -> None:
    """Refuse a claim whose measure a gate would have to watch, without knowing how."""
    for name in claim.measures:
        kind = column_type(name, claim)
        if kind.watched and not kind.better and name not in asked_for:
            raise CotbenchError(without_direction(name))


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
