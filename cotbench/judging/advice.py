"""How many items a claim takes: before any is asked, and after an inconclusive verdict."""

from itertools import count
from math import isfinite

import numpy as np

from cotbench.core.claim import Claim
from cotbench.core.evidence import Advice
from cotbench.core.expectation import Expectation
from cotbench.judging.pairing import Estimate
from cotbench.measures.limits import is_share
from cotbench.stats import intervals
from cotbench.stats.verdict import decide_claim, fewest_units, units_to_find

DEFAULT_EFFECT = 0.05
# This share of a 95% interval is an 80% interval.
_LIKELY = 0.65


def advise(claim: Claim, found: Estimate, units: int) -> tuple[int | None, Advice | None]:
    """Return how many units the claim needs, if that is more than it has, and what that assumes."""
    expectation, (estimate, low, high) = claim.expectation, found.interval
    if not isfinite(high - low):
        return None, None

    def needed(distance: float, sides: int = 1) -> int | None:
        enough = units_to_find(found.interval, units, distance, claim.alpha, found.step, sides)
        return enough if enough > units else None

    if effect := claim.smallest_effect:
        return needed(effect), Advice(assumes="given", effect=effect)
    if _holds_of_equal_arms(expectation):
        margin = abs(expectation.bound)
        if enough := needed(margin, 1 + expectation.absolute):
            return enough, Advice(assumes="equal", effect=margin)
    elif is_share(expectation):
        return needed(DEFAULT_EFFECT), Advice(assumes="default", effect=DEFAULT_EFFECT)
    distance = abs((abs(estimate) if expectation.absolute else estimate) - expectation.bound)
    doubt = _LIKELY * (high - low) / 2
    most = needed(distance - doubt) if distance > doubt else None
    return needed(distance + doubt) or units + 1, Advice(assumes="seen", most=most)


def _holds_of_equal_arms(expectation: Expectation) -> bool:
    if expectation.form != "difference" or not (expectation.right and expectation.bound):
        return False
    return (expectation.side == "<") == (expectation.bound > 0)


def fewest_items(claim: Claim) -> int:
    """With fewer items, the claim gets no verdict, whatever the replies are."""
    expectation, alpha = claim.expectation, claim.alpha
    side, (weights, *others) = expectation.side, (c.weights for c in expectation.contrasts)
    if not side or not is_share(expectation) or weights[1:] or others[1:]:
        return fewest_units(alpha) if side else 0
    # Right and wrong answers have intervals of their own, which a far bound can be outside of.
    for items in count(2):
        ones, zeros = np.ones(items), np.zeros(items)
        extremes = (
            intervals.paired_difference(a, b, alpha) if others else intervals.mean(a, alpha)
            for a, b in ((ones, zeros), (zeros, ones))
        )
        verdicts = {
            decide_claim(x, side, expectation.bound, expectation.absolute) for x in extremes
        }
        if verdicts != {"inconclusive"} or items >= fewest_units(alpha):
            break
    return items
