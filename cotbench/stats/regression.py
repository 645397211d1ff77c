"""Whether an arm's accuracy has dropped, and how small a drop would have shown."""

from collections.abc import Sequence
from statistics import NormalDist
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from cotbench.stats.interval import Interval, Labels, Values
from cotbench.stats.intervals import paired_difference, with_draws, with_seed_variation
from cotbench.stats.verdict import POWER, decide

Change = Literal["regressed", "improved", "stayed"]


class AccuracyChange(NamedTuple):
    change: Change
    interval: Interval
    detectable: float | None  # This is None if not even a fall to zero would show.


def accuracy_change(
    old: Values,
    new: Values,
    alpha: float,
    tolerance: float = 0,
    clusters: Labels | None = None,
    by_seed: Sequence[ArrayLike] = (),
    draws: Labels | None = None,
) -> AccuracyChange:
    """Say whether accuracy fell, rose or stayed, and how small a drop would have shown.

    It serves any measure of which more is better, though `detectable` assumes right and wrong
    answers.
    """
    over_items = paired_difference(new, old, alpha, clusters)
    over_draws = over_items if draws is None else with_draws(over_items, new - old, draws, alpha)
    interval = with_seed_variation(over_draws, by_seed, alpha)
    change: Change = "stayed"
    if decide(interval, "<", -tolerance) == "supported":
        change = "regressed"
    elif decide(interval, ">", 0) == "supported":
        change = "improved"
    units = len(old) if clusters is None else len(set(clusters))
    churn = min(np.maximum(new - old, 0).mean(), np.maximum(old - new, 0).mean())
    seeds = with_seed_variation(Interval(0, 0, 0), by_seed, alpha).high
    swing = over_draws.high - over_items.high if over_draws.high > over_items.high else 0
    drop = _detectable_drop(units, float(churn), alpha, tolerance + seeds + swing)
    return AccuracyChange(change, interval, drop if drop and drop <= old.mean() else None)


def _detectable_drop(units: int, churn: float, alpha: float, tolerance: float) -> float | None:
    """The smallest drop that McNemar's test has the power to show.

    Besides the drop, a share `churn` of the items flips each way.
    """
    z, z_power = (NormalDist().inv_cdf(p) for p in (1 - alpha / 2, POWER))
    drops = np.arange(1, 1001) / 1000
    flipped = 2 * churn + drops
    noise = z * np.sqrt(units * flipped) + z_power * np.sqrt(units * (flipped - drops**2))
    shown = drops[units * (drops - tolerance) - 1 >= noise]
    return float(shown[0]) if len(shown) else None
