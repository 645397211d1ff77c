"""How arms have changed since a baseline, on the items that both runs have."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from cotbench.core.results import ArmResult, CaseResult
from cotbench.measures.limits import measures_a_share
from cotbench.measures.registry import MEASURES
from cotbench.stats.interval import Interval, Values
from cotbench.stats.regression import Change, accuracy_change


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
    old: Values
    new: Values
    by_seed: list[Values]  # its mean under each seed of either run


def _values(arm: ArmResult, measure: str) -> Sequence[float | None] | None:
    if measure == "answered":
        return [float(answer is not None) for answer in arm.answers]
    return arm.correct if measure == "accuracy" else arm.values.get(measure)


def pair_arm(name: str, measure: str, old: CaseResult, new: CaseResult) -> Pairs | None:
    then, now = old.arms[name], new.arms[name]
    before = dict(zip(old.items, _values(then, measure) or (), strict=False))
    firsts: dict[int, str] = {}
    rows = [
        (item, firsts.setdefault(cluster, item), before[item], value)
        for item, cluster, value in zip(
            new.items,
            new.clusters or range(len(new.items)),
            _values(now, measure) or (),
            strict=False,
        )
        if value is not None and before.get(item) is not None
    ]
    if not rows:
        return None
    items, clusters, earlier, later = zip(*rows, strict=True)
    by_seed = [np.array(arm.by_seed.get(measure, [])) for arm in (then, now)]
    return Pairs(
        list(items), list(clusters), np.array(earlier, float), np.array(later, float), by_seed
    )


def pooled(arms: Sequence[Pairs]) -> Pairs:
    """Suites share arms, so the same scores on the same items count once. An item is one cluster."""
    distinct = list({(*own.items, *own.old, *own.new): own for own in arms}.values())
    total = sum(len(own.items) for own in distinct)
    named: dict[str, str] = {}
    for own in distinct:
        for item, cluster in zip(own.items, own.clusters, strict=True):
            named.setdefault(item, named.get(cluster, cluster))
    items = [item for own in distinct for item in own.items]
    return Pairs(
        items,
        [named[item] for item in items],
        np.concatenate([own.old for own in distinct]),
        np.concatenate([own.new for own in distinct]),
        [means * len(own.items) / total for own in distinct for means in own.by_seed],
    )


def arm_change(name: str, measure: str, pairs: Pairs, alpha: float, tolerance: float) -> ArmChange:
    worse_up = measure in MEASURES and MEASURES[measure].less_is_better
    old, new = (pairs.new, pairs.old) if worse_up else (pairs.old, pairs.new)
    tolerance *= measures_a_share(measure)
    found = accuracy_change(old, new, alpha, tolerance, np.array(pairs.clusters), pairs.by_seed)
    estimate, low, high = found.interval
    return ArmChange(
        name=name,
        change=found.change,
        old=float(pairs.old.mean()),
        new=float(pairs.new.mean()),
        interval=Interval(-estimate, -high, -low) if worse_up else found.interval,
        detectable=found.detectable if measure == "accuracy" else None,
        items=len(set(pairs.items)),
        flips=[],
        measure=measure,
    )


def flips(name: str, old: CaseResult, new: CaseResult) -> list[Flip]:
    then, now = old.arms[name], new.arms[name]
    places = {item: place for place, item in enumerate(old.items)}
    return [
        Flip(item, then.answers[i], now.answers[j], now.correct[j] > then.correct[i])
        for j, item in enumerate(new.items)
        if (i := places.get(item)) is not None and then.correct[i] != now.correct[j]
    ]
