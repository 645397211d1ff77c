"""How arms have changed since a baseline, on the items that both runs have."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import accumulate, compress, product
from math import isfinite
from typing import NamedTuple

import numpy as np

from cotbench.core.errors import UnmeasurableError
from cotbench.core.expectation import Column
from cotbench.core.results import CaseResult
from cotbench.core.table import UNREAD_GRADE, ColumnType
from cotbench.judging.pairing import BASELINE, CANDIDATE, join, pair_arms
from cotbench.judging.storing import table_of
from cotbench.stats.interval import Interval, Values
from cotbench.stats.regression import Change, accuracy_change

# A change of less than this share of a measure's mean may be no more than rounding.
_ROUNDING = 1e-4
_HAS_VALUE = ColumnType(range=(0, 1), better="higher")


class Test(NamedTuple):
    """One thing that the gate compares."""

    arm: str
    measure: str
    task: str | None = None  # One task of a pool, or None for all of a case's items.
    presence: bool = False  # Whether it compares having a value, in place of the value.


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

    task: str | None = None
    presence: bool = False

    @property
    def is_score(self) -> bool:
        return not self.presence and (self.measure == "accuracy" or self.kind.graded)

    @property
    def subject(self) -> str:
        return f"coverage of {self.measure}" if self.presence else self.measure

    @property
    def is_whole(self) -> bool:
        """Whether it has the measure's values on all of a case's items."""
        return self.task is None and not self.presence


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
    def worst(self) -> float:
        """The largest change for the worse that the interval leaves open."""
        _, low, high = self.interval
        return max(high if self.pairs.kind.better == "lower" else -low, 0)

    @property
    def is_sighted(self) -> bool:
        """Whether a large enough drop would have shown."""
        is_bounded = self.pairs.kind.watched and isfinite(self.worst)
        can_see = self.detectable if self.pairs.kind.is_share else is_bounded
        return bool(can_see) or self.change == "regressed"

    @property
    def items(self) -> int:
        return len(set(self.pairs.items))


def tasks_of(case: CaseResult) -> dict[str | None, slice]:
    """Return the places of all of a case's items under None, and of each task's in a pool."""
    ends = accumulate(task.size for task in case.by_task)
    places = zip(case.by_task, ends, strict=True)
    return {None: slice(None)} | {task.task: slice(end - task.size, end) for task, end in places}


def item_names(case: CaseResult, other: CaseResult) -> list[str]:
    """Name a case's items for pairing with the other's. Two tasks of a pool may share an id."""
    if not (case.by_task and other.by_task):
        return case.items
    places = tasks_of(case)
    return [
        f"{task.task} {item}" for task in case.by_task for item in case.items[places[task.task]]
    ]


def tests_of(case: CaseResult, measures: Sequence[str]) -> Iterator[Test]:
    for measure, arm, task in product(measures, case.arms, tasks_of(case)):
        if case.table.rows(arm, measure):
            yield Test(arm, measure, task)
            # Accuracy counts a missing answer as a wrong one already.
            if measure != "accuracy":
                yield Test(arm, measure, task, presence=True)


def paired_arms(
    old: CaseResult, new: CaseResult, kinds: Mapping[str, ColumnType], same_seed: bool
) -> Iterator[Pairs]:
    """Yield the pairs of each of the baseline's tests that both runs have some item for."""
    old_table = replace(table_of(old), ids=item_names(old, new))
    new_table = replace(table_of(new), ids=item_names(new, old))
    clusters = _named_by_an_item(new.items, new.table.clusters)
    draws = _named_by_an_item(new.items, new.table.draws or new.table.clusters)
    old_places, new_places = tasks_of(old), tasks_of(new)
    for test in tests_of(old, list(kinds)):
        arm, measure, task, presence = test
        if not (new.table.rows(arm, measure) and task in new_places):
            continue
        tables = [old_table, new_table]
        if presence:
            columns = _presence(old, new, test)
            tables = [
                table.with_cells({Column(arm, measure): cells})
                for table, cells in zip(tables, columns, strict=True)
            ]
        of_task = np.zeros(len(new.items), bool)
        of_task[new_places[task]] = True
        joined = join(tables[0], tables[1], arm, measure).only(of_task)
        with suppress(UnmeasurableError):
            paired = pair_arms(joined, measure, (BASELINE, CANDIDATE))
            kind, by_item = _HAS_VALUE if presence else kinds[measure], new.arms[arm].setup.by_item
            # A draw's items change together, unless the two runs gave it the same prompt.
            same_prompts = (
                by_item and same_seed and old.arms[arm].exemplars == new.arms[arm].exemplars
            )
            labels = (new.items, clusters, clusters if same_prompts else draws)
            # Samples that are drawn for each item alone already show in the items' own variation.
            sides = () if by_item or presence else ((old, old_places), (new, new_places))
            by_seed = [case.table.seed_means(arm, measure, at[task]) for case, at in sides]
            before, now, *seed_means = (
                as_share(np.array(values), kind) for values in (*paired.values, *by_seed)
            )
            items, *groups = (list(compress(names, paired.used)) for names in labels)
            kind = kind.model_copy(update={"range": (0, 1)}) if kind.graded else kind
            yield Pairs(
                arm,
                measure,
                kind,
                items,
                groups[0],
                groups[1],
                before,
                now,
                seed_means,
                task,
                presence,
            )


def _presence(old: CaseResult, new: CaseResult, test: Test) -> list[Values]:
    """Return for each run the share of each item's seeds that did not lose their value."""
    arm, measure = test.arm, test.measure
    by_seed = []
    for case in (old, new):
        unread = case.table.rows(arm, UNREAD_GRADE) if case.table.type_of(measure).graded else []
        values = np.array(case.table.rows(arm, measure), float)
        by_seed.append(1 - np.array(unread, float) if unread else np.isfinite(values))
    # A baseline of format 1 says only whether some seed had a value.
    over_seeds = np.mean if len(by_seed[0]) == len(by_seed[1]) else np.max
    return [over_seeds(rows.astype(float), axis=0, keepdims=True) for rows in by_seed]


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
    old, new = pairs.old, pairs.new
    if lower_is_better:
        old, new = (1 - old, 1 - new) if is_share else (new, old)
    draws = np.array(pairs.draws) if len(set(pairs.draws)) < len(set(pairs.clusters)) else None
    rounding = 0 if pairs.is_score else _ROUNDING * abs(pairs.old.mean())
    allowed = max(tolerance * is_share, rounding)
    change, interval, detectable = accuracy_change(
        old, new, alpha, allowed, np.array(pairs.clusters), pairs.by_seed, draws
    )
    interval = interval.within(-1, 1) if is_share else interval
    return ArmChange(
        pairs,
        change,
        -interval if lower_is_better else interval,
        detectable if is_share and pairs.kind.watched else None,
    )
