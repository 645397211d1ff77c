"""The cheapest arm that is shown to be close to the best: Hsu's comparisons with the best.

An arm that is outside the margin can qualify only through its comparison with the true best. So
the level is shared among k - 1 comparisons, though all pairs are made.
"""

from dataclasses import replace
from itertools import combinations
from typing import NamedTuple

import numpy as np

from cotbench.core.evidence import Choice, Standing
from cotbench.core.expectation import Contrast, Expectation
from cotbench.core.table import rounded
from cotbench.judging.estimation import estimate
from cotbench.judging.pairing import Estimate, pair
from cotbench.judging.table import Table
from cotbench.measures import MEASURES
from cotbench.measures.limits import statistic_limits
from cotbench.stats.interval import Interval
from cotbench.stats.verdict import decide, items_to_settle


class Chosen(NamedTuple):
    choice: Choice
    arm: str  # The chosen arm, or else the one that is nearest to qualifying.
    estimate: Estimate  # That arm's lead over the best of the others.


def choose(expectation: Expectation, table: Table, alpha: float) -> Chosen:
    assert expectation.cheapest
    costs = {arm: Contrast.of(arm, expectation.cheapest) for arm in expectation.arms}
    paired = pair(table, *costs.values(), *expectation.contrasts)
    table = table.only(paired.used)
    # Each end is one-sided, but never laxer than the same end of a plain comparison.
    level = min(alpha, 2 * alpha / len(expectation.right))
    differences = _all_pairs(expectation, table, level)
    units = len(set(paired.clusters)) if table.draws else len(paired.clusters)
    means = {arm: float(values.mean()) for arm, values in zip(costs, paired.values, strict=False)}
    leads = {arm: _lead(expectation, rivals) for arm, rivals in differences.items()}
    arms = {
        arm: _standing(leads[arm], differences[arm], expectation.bound, means[arm], units, level)
        for arm in sorted(means, key=lambda arm: (means[arm], -leads[arm].interval.estimate))
    }
    unit = MEASURES[expectation.cheapest].unit
    choice = Choice(cheapest=expectation.cheapest, unit=unit, arms=arms)
    if (arm := choice.chosen) is None:
        arm = min(arms, key=lambda name: (arms[name].needed or np.inf, -arms[name].estimate))
    elif dearer := [name for name in arms if means[name] > means[arm]]:
        leader = max(arms, key=lambda name: arms[name].estimate)
        other = leader if leader in dearer else dearer[-1]
        saving = Expectation("difference", costs[other], (costs[arm],), None, 0, "")
        ends = estimate(saving, replace(table, mistake=0), alpha).interval
        choice = choice.model_copy(update={"against": other, "saving": tuple(map(rounded, ends))})
    return Chosen(choice, arm, replace(leads[arm], wanted=paired.wanted, used=paired.used))


def _all_pairs(expectation: Expectation, table: Table, alpha: float) -> dict[str, list[Estimate]]:
    """Estimate each arm's difference from each other arm."""
    differences: dict[str, list[Estimate]] = {arm: [] for arm in expectation.arms}
    for first, second in combinations(expectation.contrasts, 2):
        # Where less is better, the two change places, so that zeros and ones are seen as such.
        left, right = (
            Contrast(((contrast.columns[0], 1),))
            for contrast in (first, second)[:: int(first.weights[0][1])]
        )
        difference = estimate(replace(expectation, left=left, right=(right,)), table, alpha)
        differences[first.arm].append(difference)
        differences[second.arm].append(replace(difference, interval=-difference.interval))
    return differences


def _lead(expectation: Expectation, rivals: list[Estimate]) -> Estimate:
    """Estimate an arm's lead over its best rival, from its difference with each rival.

    Hsu's lower ends hold for all arms at once, as none is above zero. An upper end holds alone.
    """
    size, low, high = np.min([rival.interval for rival in rivals], axis=0).tolist()
    interval = Interval(size + 0, min(low, 0), high).within(*statistic_limits(expectation))
    return replace(
        min(rivals, key=lambda rival: rival.interval.low),
        interval=interval,
        method="Hsu's comparisons with the best",
    )


def _standing(
    lead: Estimate, rivals: list[Estimate], bound: float, cost: float, units: int, alpha: float
) -> Standing:
    verdict, needed = decide(lead.interval, ">", bound), None
    if verdict == "inconclusive" and lead.interval.estimate > bound:
        unsettled = (
            rival.interval for rival in rivals if decide(rival.interval, ">", bound) != "supported"
        )
        needed = (
            max(items_to_settle(interval, bound, units, alpha) or 0 for interval in unsettled)
            or None
        )
    size, low, high = map(rounded, lead.interval)
    return Standing(
        estimate=size or 0,
        low=low,
        high=high,
        cost=rounded(cost) or 0,
        state="within" if verdict == "supported" else "outside" if verdict == "refuted" else "open",
        needed=needed,
    )
