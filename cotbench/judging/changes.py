"""How arms have changed since a baseline, on the items that both runs have."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import compress, product
from typing import NamedTuple

import numpy as np

from cotbench.core.errors import UnmeasurableError
from cotbench.core.results import CaseResult
from cotbench.core.table import ColumnType
from cotbench.judging.pairing import BASELINE, CANDIDATE, join, pair_arms
from cotbench.judging.storing import table_of
from cotbench.stats.interval import Interval, Values
from cotbench.stats.regression import Change, accuracy_change


class Pairs(NamedTuple):
    """One measure of one arm in both runs, or of several arms end to end."""

    arm: str
    measure: str
    kind: ColumnType
    items: list[str]
    clusters: list[str]  # Each item's cluster, which is named after one of its items.
    draws: list[str]  # Each item's draw, named likewise. Where draws cannot matter, its cluster.
    old: Values
    new: Values
    by_seed: list[Values]  # The measure's mean under each seed of either run.

    @property
    def is_score(self) -> bool:
        return self.measure == "accuracy" or self.kind.graded


@dataclass(frozen=True)
class ArmChange:
    pairs: Pairs
    change: Change
    interval: Interval
    detectable: float | None

    @property
    def name(self) -> str:
        return self.pairs.arm

    @property
    def measure(self) -> str:
        return self.pairs.measure

    @property
    def means(self) -> tuple[float, float]:
        return float(self.pairs.old.mean()), float(self.pairs.new.mean())

    @property
    def items(self) -> int:
        return len(set(self.pairs.items))


def paired_arms(
    old: CaseResult, new: CaseResult, measures: Sequence[str], same_seed: bool
) -> Iterator[Pairs]:
    """Yield each measure of each arm that both runs have for some item."""
    old_table, new_table = table_of(old), table_of(new)
    clusters = _named_by_an_item(new.items, new.table.clusters)
    draws = _named_by_an_item(new.items, new.table.draws or new.table.clusters)
    for measure, arm in product(measures, new.arms):
        if not (old.table.rows(arm, measure) and new.table.rows(arm, measure)):
            continue
        with suppress(UnmeasurableError):
            paired = pair_arms(
                join(old_table, new_table, arm, measure), measure, (BASELINE, CANDIDATE)
            )
            kind, by_item = new.table.type_of(measure), new.arms[arm].setup.by_item
            # A draw's items change together, unless the two runs gave it the same prompt.
            same_prompts = (
                by_item and same_seed and old.arms[arm].exemplars == new.arms[arm].exemplars
            )
            labels = (new.items, clusters, clusters if same_prompts else draws)
            # Samples that are drawn for each item alone already show in the items' own variation.
            by_seed = (
                [] if by_item else [case.table.seed_means(arm, measure) for case in (old, new)]
            )
            old_values, new_values, *seed_means = (
                as_share(np.array(values), kind) for values in (*paired.values, *by_seed)
            )
            items, *groups = (list(compress(names, paired.used)) for names in labels)
            kind = ColumnType(range=(0, 1), graded=True) if kind.graded else kind
            yield Pairs(
                arm, measure, kind, items, groups[0], groups[1], old_values, new_values, seed_means
            )


def as_share(values: Values, kind: ColumnType) -> Values:
    """Turn grades into shares of their scale, so that suites add up and tolerances are points."""
    least, most = kind.range
    return (values - (least or 0)) / ((most or 0) - (least or 0)) if kind.graded else values


def _named_by_an_item(items: list[str], groups: list[int] | None) -> list[str]:
    firsts: dict[int, str] = {}
    return list(map(firsts.setdefault, groups, items)) if groups else items


def all_together(arms: Sequence[Pairs]) -> Pairs:
    """Join arms end to end, with each item in one cluster.

    Suites share arms, so the same scores on the same items count once.
    """
    distinct = list({(*arm.items, *arm.old, *arm.new): arm for arm in arms}.values())
    items = [item for arm in distinct for item in arm.items]
    clusters = _merged_groups(items, [cluster for arm in distinct for cluster in arm.clusters])
    return arms[0]._replace(
        arm="all",
        items=items,
        clusters=clusters,
        draws=_merged_groups(clusters, [draw for arm in distinct for draw in arm.draws]),
        old=np.concatenate([arm.old for arm in distinct]),
        new=np.concatenate([arm.new for arm in distinct]),
        by_seed=[means * len(arm.items) / len(items) for arm in distinct for means in arm.by_seed],
    )


def _merged_groups(items: list[str], groups: list[str]) -> list[str]:
    """Merge the groups that share an item, and return each item's merged group."""
    from scipy.cluster.hierarchy import DisjointSet

    merged = DisjointSet([*items, *groups])
    for item, group in zip(items, groups, strict=True):
        merged.merge(item, group)
    return [merged[item] for item in items]


def arm_change(pairs: Pairs, alpha: float, tolerance: float) -> ArmChange:
    is_share, lower_is_better = pairs.kind.is_share, pairs.kind.better == "lower"
    old, new = (pairs.new, pairs.old) if lower_is_better else (pairs.old, pairs.new)
    draws = np.array(pairs.draws) if len(set(pairs.draws)) < len(set(pairs.clusters)) else None
    change, interval, detectable = accuracy_change(
        old, new, alpha, tolerance * is_share, np.array(pairs.clusters), pairs.by_seed, draws
    )
    interval = interval.within(-1, 1) if is_share else interval
    return ArmChange(
        pairs,
        change,
        -interval if lower_is_better else interval,
        detectable if pairs.is_score else None,
    )
