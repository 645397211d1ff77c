"""How arms have changed since a baseline, on the items that both runs have."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from cotbench.core.judge import JUDGED
from cotbench.core.results import CaseResult
from cotbench.measures.limits import measures_a_share
from cotbench.measures.registry import MEASURES
from cotbench.stats.interval import Interval, Values
from cotbench.stats.regression import Change, accuracy_change

SCORES = ("accuracy", JUDGED)  # gated wherever the baseline has them


class Flip(NamedTuple):
    item: str
    old: str | None
    new: str | None
    now_right: bool


@dataclass(frozen=True)
class ArmChange:
    name: str
    change: Change
    old: float
    new: float
    interval: Interval
    detectable: float | None
    items: int
    flips: list[Flip]
    measure: str = "accuracy"

    @property
    def is_share(self) -> bool:
        return measures_a_share(self.measure)


class Pairs(NamedTuple):
    """One measure of one arm, or of several end to end."""

    items: list[str]
    clusters: list[str]  # each named by one of its items
    draws: list[str]  # likewise; where the draws cannot matter, the clusters again
    old: Values
    new: Values
    by_seed: list[Values]  # its mean under each seed of either run


def pair_arm(
    name: str, measure: str, old: CaseResult, new: CaseResult, same_seed: bool
) -> Pairs | None:
    """A draw's items change together, unless the two runs gave it the same prompt."""
    then, now = old.arms[name], new.arms[name]
    same_prompts = now.by_item and same_seed and then.exemplars == now.exemplars
    before = dict(zip(old.items, _column(old, name, measure), strict=False))
    clusters = _named(new.items, new.clusters)
    draws = clusters if same_prompts else _named(new.items, new.draw_of_items or new.clusters)
    rows = [
        (item, clusters[place], draws[place], before[item], value)
        for place, (item, value) in enumerate(
            zip(new.items, _column(new, name, measure), strict=False)
        )
        if value is not None and before.get(item) is not None
    ]
    if not rows:
        return None
    items, clusters, draws, earlier, later = map(list, zip(*rows, strict=True))
    # Samples that are drawn for each item alone already show in the items' own variation.
    by_seed = [np.array(arm.by_seed.get(measure, [])) for arm in (then, now) if not now.by_item]
    if measure == JUDGED and new.judge and new.judge.scale:
        by_seed = [each / np.ptp(new.judge.scale) for each in by_seed]
    return Pairs(items, clusters, draws, np.array(earlier, float), np.array(later, float), by_seed)


def _column(case: CaseResult, arm: str, measure: str) -> Sequence[float | None]:
    """Grades are shares of their scale here, so that suites add up and --tolerance is in points."""
    return case.graded(arm) if measure == JUDGED else case.arms[arm].column(measure) or ()


def _named(items: list[str], groups: list[int] | None) -> list[str]:
    firsts: dict[int, str] = {}
    return list(map(firsts.setdefault, groups, items)) if groups else items


def all_together(arms: Sequence[Pairs]) -> Pairs:
    """Suites share arms, so the same scores on the same items count once. An item is one cluster."""
    distinct = list({(*own.items, *own.old, *own.new): own for own in arms}.values())
    items = [item for own in distinct for item in own.items]
    clusters = _joined(items, [each for own in distinct for each in own.clusters])
    return Pairs(
        items,
        clusters,
        _joined(clusters, [each for own in distinct for each in own.draws]),
        np.concatenate([own.old for own in distinct]),
        np.concatenate([own.new for own in distinct]),
        [means * len(own.items) / len(items) for own in distinct for means in own.by_seed],
    )


def _joined(items: list[str], groups: list[str]) -> list[str]:
    """Groups that share an item become one."""
    from scipy.cluster.hierarchy import DisjointSet

    joined = DisjointSet([*items, *groups])
    for item, group in zip(items, groups, strict=True):
        joined.merge(item, group)
    return [joined[item] for item in items]


def arm_change(name: str, measure: str, pairs: Pairs, alpha: float, tolerance: float) -> ArmChange:
    worse_up = measure in MEASURES and MEASURES[measure].less_is_better
    old, new = (pairs.new, pairs.old) if worse_up else (pairs.old, pairs.new)
    tolerance = tolerance if measures_a_share(measure) else 0
    draws = np.array(pairs.draws) if len(set(pairs.draws)) < len(set(pairs.clusters)) else None
    found = accuracy_change(
        old, new, alpha, tolerance, np.array(pairs.clusters), pairs.by_seed, draws
    )
    interval = found.interval
    if measures_a_share(measure):
        interval = interval.within(-1, 1)
    return ArmChange(
        name=name,
        change=found.change,
        old=float(pairs.old.mean()),
        new=float(pairs.new.mean()),
        interval=-interval if worse_up else interval,
        detectable=found.detectable if measure in SCORES else None,
        items=len(set(pairs.items)),
        flips=[],
        measure=measure,
    )


def flips(name: str, measure: str, old: CaseResult, new: CaseResult) -> list[Flip]:
    def outcomes(case: CaseResult) -> dict[str, tuple[float, str | None]]:
        arm = case.arms[name]
        said = arm.answers if measure == "accuracy" else [f"graded {g}" for g in arm.values[JUDGED]]
        rows = zip(case.items, _column(case, name, measure), said, strict=True)
        return {item: (score, text) for item, score, text in rows if score is not None}

    then = outcomes(old)
    return [
        Flip(item, then[item][1], said, score > then[item][0])
        for item, (score, said) in outcomes(new).items()
        if item in then and then[item][0] != score
    ]
