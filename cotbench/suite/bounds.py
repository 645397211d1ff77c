"""Refusing a claim that is decided before any item is asked, or that can never be."""

from math import isfinite

from cotbench.core.claim import Draws
from cotbench.core.errors import CotbenchError
from cotbench.core.expectation import Expectation
from cotbench.measures.limits import statistic_limits
from cotbench.stats.verdict import ENOUGH_DRAWS, fewest_units
from cotbench.suite.case import Case

_FEWEST_REQUESTS, _MOST_REQUESTS = 5_000_000, 1_000_000_000


def check_bound(expectation: Expectation) -> Expectation:
    least, most = statistic_limits(expectation)
    bound, side, statistic = expectation.bound, expectation.side, expectation.statistic
    # "above zero" and "below all" are claims. A difference above -1 is a point, mistyped.
    useful_end = least == 0 and bound == (least if side == ">" else most)
    if expectation.absolute:
        least, most, statistic = 0, max(-least, most), f"abs({statistic})"
        useful_end = side == ">" and bound == 0
    if least < bound < most or useful_end:
        return expectation
    span = f"from {least:g} to {most:g}" if isfinite(most) else f"from {least:g} up"
    message = f"{statistic} runs {span}, so the bound {bound:g} decides the claim."
    if not expectation.grades and isfinite(most) and least < bound / 100 < most and bound:
        message += f' A bound is a share, not points: write "{statistic} {side} {bound / 100:g}".'
    raise CotbenchError(message)


def check_effect(effect: float | None, expectation: Expectation) -> None:
    least, most = statistic_limits(expectation)
    if effect and effect >= (largest := max(-least, most)):
        hint = f" It is a share, not points: write {effect / 100:g}." if largest == 1 else ""
        raise CotbenchError(f"no effect can be larger than {largest:g}.{hint}")


def check_draws(draws: Draws | None, alpha: float) -> None:
    """Refuse too few draws to decide the claim."""
    fewest = fewest_units(alpha)
    if isinstance(draws, int) and draws < fewest:
        raise CotbenchError(
            f"{draws} draws cannot decide this claim, even if they all agree. That takes {fewest}, "
            f"and {ENOUGH_DRAWS} are better. `draws: each` has the most power."
        )


def check_size(case: Case) -> None:
    """Refuse a case whose requests could not even be listed, though each setting is allowed."""
    fewest, most, _ = case.request_bounds({})
    if fewest > _FEWEST_REQUESTS or most > _MOST_REQUESTS:
        raise CotbenchError(
            f"{case.name.id} takes {fewest:,} to {most:,} requests, past the limit of "
            f"{_FEWEST_REQUESTS:,} to {_MOST_REQUESTS:,}. Lower its limit, samples or seeds."
        )
