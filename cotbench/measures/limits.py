"""The values that an expectation's statistic can take, given its measures'."""

from math import inf

from cotbench.core.expectation import Contrast, Expectation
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
    return left[0] - max(high for _, high in rivals), left[1] - min(low for low, _ in rivals)


def _limits(contrast: Contrast) -> Limits:
    ends = [sorted(w * end for end in MEASURES[c.measure].limits) for c, w in contrast.weights]
    least, most = sum(low for low, _ in ends), sum(high for _, high in ends)
    if contrast.scale == "auroc":
        return SHARE
    if contrast.scale != "mean":
        least, most = 0, max(-least, most) if contrast.scale == "gap" else (most - least) / 2
    if contrast.per:
        return (0, inf) if least >= 0 else UNLIMITED
    return least, most
