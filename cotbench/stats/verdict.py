"""An interval and a claimed side make a verdict."""

from math import ceil, copysign, isfinite, log2
from statistics import NormalDist

from cotbench.core.expectation import Side
from cotbench.core.results import Verdict
from cotbench.stats.interval import Interval

ALPHA = 0.05
POWER = 0.8
ENOUGH_DRAWS = 30
_ROUNDING = 1e-9


def decide(interval: Interval, side: Side, bound: float) -> Verdict:
    above, below = interval.low > bound + _ROUNDING, interval.high < bound - _ROUNDING
    if not (above or below):
        return "inconclusive"
    return "supported" if above == (side == ">") else "refuted"


def decide_size(interval: Interval, side: Side, margin: float) -> Verdict:
    """The verdict on a claim about the absolute value."""
    _, low, high = interval
    sizes = Interval(abs(interval.estimate), max(low, -high, 0), max(-low, high))
    return decide(sizes, side, margin)


def decide_claim(interval: Interval, side: Side, bound: float, absolute: bool) -> Verdict:
    return (decide_size if absolute else decide)(interval, side, bound)


def items_for_margin(interval: Interval, margin: float, items: int, alpha: float) -> int | None:
    """About how many items would put the whole interval within the margin, or outside it."""
    from scipy.optimize import brentq

    size, width = abs(interval.estimate), interval.high - interval.low
    if size > margin - _ROUNDING or not isfinite(width):
        return items_to_settle(interval, copysign(margin, interval.estimate), items, alpha)
    z, below = NormalDist().inv_cdf(1 - alpha / 2), NormalDist().cdf

    def spare_power(precision: float) -> float:
        return sum(below((margin + effect) * precision - z) for effect in (size, -size)) - 1 - POWER

    precision = brentq(spare_power, 0, (z + 4) / (margin - size))
    return max(items + 1, int(float(f"{items * (precision * width / (2 * z)) ** 2:.2g}")))


def items_to_settle(interval: Interval, bound: float, items: int, alpha: float) -> int | None:
    """About how many items would settle an effect of the observed size; None if it is nil."""
    distance = abs(interval.estimate - bound)
    if distance < _ROUNDING:
        return None
    toward_bound = interval.low if interval.estimate > bound else interval.high
    if not isfinite(toward_bound):
        return max(2 * items, ceil(log2(2 / alpha)) + 1)
    z = NormalDist().inv_cdf(1 - alpha / 2)
    error = abs(interval.estimate - toward_bound) / z
    needed = items * ((z + NormalDist().inv_cdf(POWER)) * error / distance) ** 2
    return max(items + 1, int(float(f"{needed:.2g}")))
