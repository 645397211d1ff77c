"""Lining contrasts up on the items that have them all, and the estimates that result."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from cotbench.core.errors import UnmeasurableError
from cotbench.core.expectation import Column, Contrast
from cotbench.judging.table import FEWEST_ITEMS, Mask, Table
from cotbench.stats import contributions
from cotbench.stats.correction import Corrected
from cotbench.stats.interval import Interval, Labels, Values

BASELINE, CANDIDATE = "baseline", "candidate"  # The arms of two runs that are joined.


class Paired(NamedTuple):
    values: list[Values]  # Each contrast has one value an item, and their mean is the contrast.
    clusters: Labels
    wanted: Mask  # It marks the items of the group.
    used: Mask  # It marks those of the group that have every contrast.
    rarest: int | None  # For an AUROC, the fewest right or wrong answers that an arm has.


@dataclass(frozen=True)
class Estimate:
    interval: Interval
    wanted: Mask  # It marks the items that are in a group that is compared.
    used: Mask  # It marks those of them that have the signal too.
    # What `n` counts in place of the items used, if tasks share their questions.
    units: int | None = None
    notes: tuple[str, ...] = ()
    corrected: Corrected | None = None
    method: str = ""  # It names the interval, for a paper.
    step: float = 0  # This sizes the interval's continuity correction, if it has one.

    @property
    def n(self) -> int:
        return self.units or int(self.used.sum())


def pair(table: Table, *contrasts: Contrast) -> Paired:
    measured = [_item_values(table, contrast) for contrast in contrasts]
    members = np.all(
        [table.members(contrast.group, contrast.arm) for contrast in contrasts], axis=0
    )
    kept = members & ~np.isnan(measured).any(axis=0)
    group = f"{contrasts[0].group} " if contrasts[0].group else ""
    measures = " and ".join(
        dict.fromkeys(column.measure for contrast in contrasts for column in contrast.columns)
    )
    require(
        int(kept.sum()),
        f"of {members.sum()} {group}items have {measures} in every arm compared",
        table.fewest_items,
    )
    values = [
        _scaled(table, contrast, by_item, kept)
        for contrast, by_item in zip(contrasts, measured, strict=True)
    ]
    ranked = [contrast.arm for contrast in contrasts if contrast.scale == "auroc"]
    sizes = [
        int(table.members(outcome, arm)[kept].sum())
        for arm in ranked
        for outcome in ("correct", "wrong")
    ]
    return Paired(values, table.clusters[kept], members, kept, min(sizes, default=None))


def join(old: Table, new: Table, arm: str, measure: str) -> Table:
    """Set one arm of two runs side by side, on the new run's items, as two arms of one table."""
    column = Column(arm, measure)
    lined_up = replace(old, cells={column: old.cells[column]}).on_items(new.ids)
    cells = {
        Column(BASELINE, measure): lined_up.cells[column],
        Column(CANDIDATE, measure): new.cells[column],
    }
    return replace(new, cells=cells, fewest_items=1)


def pair_arms(table: Table, measure: str, arms: Iterable[str]) -> Paired:
    return pair(table, *(Contrast.of(arm, measure) for arm in arms))


def require(count: int, what: str, fewest: int = FEWEST_ITEMS) -> None:
    if count < fewest:
        raise UnmeasurableError(f"only {count} {what}")


def _item_values(table: Table, contrast: Contrast) -> Values:
    if contrast.scale == "gap":
        return np.array([np.abs(numbers).mean() for numbers in table.sums(contrast.weights)])
    summed = np.sum([weight * table.values(column) for column, weight in contrast.weights], axis=0)
    lacking = contrast.per is not None and np.isnan(table.values(contrast.per))
    return np.where(lacking, np.nan, summed)


def _scaled(table: Table, contrast: Contrast, values: Values, kept: Mask) -> Values:
    if contrast.scale == "auroc":
        return contributions.auroc(values[kept], table.members("wrong", contrast.arm)[kept])
    if contrast.per:
        return contributions.ratio(values[kept], table.values(contrast.per)[kept])
    return contributions.spread(values[kept]) if contrast.scale == "spread" else values[kept]
