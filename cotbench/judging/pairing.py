"""Lining contrasts up on the items that have them all, and what is estimated from those."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from cotbench.core.errors import UnmeasurableError
from cotbench.core.expectation import Contrast
from cotbench.judging.table import Mask, Table
from cotbench.stats import contributions
from cotbench.stats.correction import Corrected
from cotbench.stats.interval import Interval, Labels, Values

MIN_ITEMS = 2


class Paired(NamedTuple):
    values: list[Values]  # for each contrast, one value an item; their mean is the contrast
    clusters: Labels
    wanted: Mask  # the items of the group
    used: Mask  # and of those, the ones that have every contrast
    rarest: int | None  # for an AUROC: the fewest right or wrong answers that an arm has


@dataclass(frozen=True)
class Estimate:
    interval: Interval
    wanted: Mask  # for each item: whether it is in a group that is compared
    used: Mask  # and whether it has the signal too
    units: int | None = None  # in place of the items used: arms, or questions that tasks share
    counted: Literal["items", "arms"] = "items"
    p: float | None = None
    notes: tuple[str, ...] = ()
    more_would_settle: bool = True
    corrected: Corrected | None = None

    @property
    def n(self) -> int:
        return self.units or int(self.used.sum())


def pair(table: Table, *contrasts: Contrast) -> Paired:
    measured = [_item_values(table, each) for each in contrasts]
    members = np.all([table.members(each.group, each.arm) for each in contrasts], axis=0)
    kept = members & ~np.isnan(measured).any(axis=0)
    group = f"{contrasts[0].group} " if contrasts[0].group else ""
    measures = " and ".join(dict.fromkeys(c.measure for each in contrasts for c in each.columns))
    require(
        int(kept.sum()), f"of {members.sum()} {group}items have {measures} in every arm compared"
    )
    values = [_scaled(table, *each, kept) for each in zip(contrasts, measured, strict=True)]
    ranked = [each.arm for each in contrasts if each.scale == "auroc"]
    sizes = [int(table.members(g, arm)[kept].sum()) for arm in ranked for g in ("correct", "wrong")]
    return Paired(values, table.clusters[kept], members, kept, min(sizes, default=None))


def require(count: int, what: str) -> None:
    if count < MIN_ITEMS:
        raise UnmeasurableError(f"only {count} {what}")


def _item_values(table: Table, contrast: Contrast) -> Values:
    if contrast.scale == "gap":
        return table.gaps(contrast.weights)
    summed = np.sum([weight * table.values(column) for column, weight in contrast.weights], axis=0)
    lacking = contrast.per is not None and np.isnan(table.values(contrast.per))
    return np.where(lacking, np.nan, summed)


def _scaled(table: Table, contrast: Contrast, values: Values, kept: Mask) -> Values:
    if contrast.scale == "auroc":
        return contributions.auroc(values[kept], table.members("wrong", contrast.arm)[kept])
    if contrast.per:
        return contributions.ratio(values[kept], table.values(contrast.per)[kept])
    return contributions.spread(values[kept]) if contrast.scale == "spread" else values[kept]
