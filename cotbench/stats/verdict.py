"""An interval and a claimed side make a verdict."""

from math import ceil, isfinite, log2, sqrt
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


def units_to_find(
    interval: Interval, units: int, distance: float, alpha: float, step: float = 0, sides: int = 1
) -> int:
    """About how many units would give a verdict, with the usual power, on a true value at `distance`.

    `step` is what one unit can add, if the interval has a continuity correction. With two `sides`,
    the value lies midway between two bounds, and the interval must clear both.
    """
    from scipy.special import stdtrit

    half = (interval.high - interval.low) / 2 - step / units
    spread = half * sqrt(units) / float(stdtrit(max(units - 1, 1), 1 - alpha / 2))
    # Right and wrong answers cannot differ by `distance` on fewer items than that share.
    spread = max(spread, sqrt(max(step * distance - distance**2, 0)))
    z, z_power = map(NormalDist().inv_cdf, (1 - alpha / 2, 1 - (1 - POWER) / sides))
    noise = (z + z_power) * spread
    root = (noise + sqrt(noise**2 + 4 * distance * step)) / (2 * distance)
    return int(float(f"{root**2:.2g}"))


def fewest_units(alpha: float) -> int:
    """With fewer, no sign-flip test gives a verdict: N units all agree with a chance of 2 / 2**N."""
    return ceil(log2(2 / alpha))


def items_to_settle(interval: Interval, bound: float, items: int, alpha: float) -> int | None:
    """About how many items would settle an effect of the observed size; None if it is nil."""
    distance = abs(interval.estimate - bound)
    if distance < _ROUNDING:
        return None
    toward_bound = interval.low if interval.estimate > bound else interval.high
    if not isfinite(toward_bound):
        return max(2 * items, fewest_units(alpha) + 1)
    z = NormalDist().inv_cdf(1 - alpha / 2)
    error = abs(interval.estimate - toward_bound) / z
    needed = items * ((z + NormalDist().inv_cdf(POWER)) * error / distance) ** 2
    return max(items + 1, int(float(f"{needed:.2g}")))
