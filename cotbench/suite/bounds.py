"""Refusing a bound that decides a claim before any item is asked."""

from math import isfinite

from cotbench.core.errors import CotbenchError
from cotbench.core.expectation import Expectation
from cotbench.measures.limits import statistic_limits


def check_bound(expectation: Expectation) -> Expectation:
    least, most = statistic_limits(expectation)
    bound, side = expectation.bound, expectation.side
    # "above zero" and "below all" are claims. A difference above -1 is a point, mistyped.
    useful_end = least == 0 and bound == (least if side == ">" else most)
    if least < bound < most or useful_end:
        return expectation
    span = f"from {least:g} to {most:g}" if isfinite(most) else f"from {least:g} up"
    message = f"{expectation.statistic} runs {span}, so the bound {bound:g} decides the claim."
    if isfinite(most) and least < bound / 100 < most and bound:
        intended = f"{expectation.statistic} {side} {bound / 100:g}"
        message += f' A bound is a share, not points: write "{intended}".'
    raise CotbenchError(message)
