"""The values that an expectation's statistic can take, given its measures'."""

from math import inf

from cotbench.core.expectation import Contrast, Expectation
from cotbench.core.judge import JUDGED, LABEL
from cotbench.measures.registry import MEASURES, SHARE, UNLIMITED, Limits


def is_share(expectation: Expectation) -> bool:
    """Whether the statistic is a share or a difference of shares, and so reads best in per cent."""
    plain = expectation.form == "difference" and not expectation.left.is_relative
    return plain and all(
        measures_a_share(name, expectation.grades) for name in expectation.measures
    )


def measures_a_share(name: str, grades: Limits | None = None) -> bool:
    return limits_of(name, grades) == SHARE


def limits_of(name: str, grades: Limits | None) -> Limits:
    """`grades` is the scale of the case's judge, if that has one."""
    if name in (JUDGED, LABEL):
        return grades or SHARE
    return MEASURES[name].limits if name in MEASURES else UNLIMITED


def statistic_limits(expectation: Expectation) -> Limits:
    if expectation.form == "correlation":
        return -1, 1
    left, *rivals = (_limits(each, expectation.grades) for each in expectation.contrasts)
    if expectation.form == "ratio":
        return (0, inf) if left[0] >= 0 else UNLIMITED
    if not rivals:
        return left
    return left[0] - max(high for _, high in rivals), left[1] - min(low for low, _ in rivals)


def _limits(contrast: Contrast, grades: Limits | None) -> Limits:
    ends = [
        sorted(w * end for end in limits_of(c.measure, grades)) for c, w in contrast.weights if w
    ]
    least, most = sum(low for low, _ in ends), sum(high for _, high in ends)
    if contrast.scale == "auroc":
        return SHARE
    if contrast.scale != "mean":
        least, most = 0, max(-least, most) if contrast.scale == "gap" else (most - least) / 2
    if contrast.per:
        return (0, inf) if least >= 0 else UNLIMITED
    return least, most
