"""Lining quantities up on the items that have them all."""

from typing import NamedTuple

import numpy as np

from cotbench.core.errors import UnmeasurableError
from cotbench.core.expectation import Quantity
from cotbench.judging.estimate import Mask
from cotbench.judging.measurements import Measurements
from cotbench.stats import contributions
from cotbench.stats.interval import Labels, Values

MIN_ITEMS = 2


class Paired(NamedTuple):
    values: list[Values]  # for each quantity, one value an item; their mean is the quantity
    clusters: Labels
    wanted: Mask  # the items of the group
    used: Mask  # and of those, the ones that have every quantity
    rarest: int | None  # for an AUROC: the fewest right or wrong answers that an arm has


def pair(measurements: Measurements, *quantities: Quantity) -> Paired:
    measured = [_item_values(measurements, quantity) for quantity in quantities]
    members = np.all([measurements.members(q.group, q.series[0].arm) for q in quantities], axis=0)
    kept = members & ~np.isnan(measured).any(axis=0)
    group = f"{quantities[0].group} " if quantities[0].group else ""
    measures = " and ".join(dict.fromkeys(s.measure for q in quantities for s in q.series))
    require(
        int(kept.sum()), f"of {members.sum()} {group}items have {measures} in every arm compared"
    )
    values = [
        _contributions(measurements, quantity, own, kept)
        for quantity, own in zip(quantities, measured, strict=True)
    ]
    ranked = [quantity.series[0].arm for quantity in quantities if quantity.kind == "auroc"]
    sizes = [
        int(measurements.members(g, arm)[kept].sum())
        for arm in ranked
        for g in ("correct", "wrong")
    ]
    return Paired(values, measurements.clusters[kept], members, kept, min(sizes, default=None))


def require(count: int, what: str) -> None:
    if count < MIN_ITEMS:
        raise UnmeasurableError(f"only {count} {what}")


def _item_values(measurements: Measurements, quantity: Quantity) -> Values:
    if quantity.kind in ("gap", "relative_gap"):
        return measurements.gaps(*quantity.series)
    first, *second = map(measurements.values, quantity.series)
    if quantity.kind == "ratio":
        return np.where(np.isnan(second[0]), np.nan, first)
    return first - second[0] if second else first


def _contributions(
    measurements: Measurements, quantity: Quantity, values: Values, kept: Mask
) -> Values:
    if quantity.kind == "auroc":
        wrong = measurements.members("wrong", quantity.series[0].arm)
        return contributions.auroc(values[kept], wrong[kept])
    if quantity.kind in ("ratio", "relative_gap"):
        return contributions.ratio(values[kept], measurements.values(quantity.series[1])[kept])
    if quantity.kind == "spread":
        return contributions.spread(values[kept])
    return values[kept]
