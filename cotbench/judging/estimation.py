"""An expectation and its measurements make an interval. Each form has a function."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from cotbench.core.errors import UnmeasurableError
from cotbench.core.expectation import Expectation, Quantity
from cotbench.judging.estimate import Estimate
from cotbench.judging.groups import between_groups
from cotbench.judging.measurements import Measurements
from cotbench.judging.pairing import Paired, pair
from cotbench.stats import intervals
from cotbench.stats.correlation import across_arms
from cotbench.stats.interval import Interval
from cotbench.stats.ties import allow_for_unseen

_NOISE = (
    "The interval is stretched to zero: shuffling each item's completions among the arms "
    "gives as large a covariance, so sampling noise could explain it."
)


def estimate(expectation: Expectation, measurements: Measurements, alpha: float) -> Estimate:
    found = _over_items(expectation, measurements, alpha)
    seeds = {arm: n for arm in expectation.arms_read if (n := measurements.seeds(arm)) > 1}
    if not seeds:
        return found
    by_arm = [
        [
            _over_items(expectation, measurements.with_seed(arm, seed), alpha).interval.estimate
            for seed in range(count)
        ]
        for arm, count in seeds.items()
    ]
    counts = " and ".join(f"{count} seeds of {arm}" for arm, count in seeds.items())
    return replace(
        found,
        interval=intervals.with_seed_variation(found.interval, by_arm, alpha),
        notes=(f"The interval includes the variation among {counts}.", *found.notes),
    )


def _over_items(expectation: Expectation, measurements: Measurements, alpha: float) -> Estimate:
    """Seeds are averaged first only where that changes nothing. It would blur right and wrong."""
    averages = all(
        each.kind in ("mean", "difference", "ratio") and not each.goes_by_answers
        for each in expectation.quantities
    )
    if averages or max(map(measurements.seeds, expectation.arms_read)) == 1:
        return _by_form(expectation, measurements, alpha)
    found = _by_form(expectation, measurements.by_reply(expectation.arms_read), alpha)
    wanted, used = np.reshape([found.wanted, found.used], (2, -1, len(measurements.clusters))).max(
        1
    )
    return replace(found, wanted=wanted, used=used)


def _by_form(expectation: Expectation, measurements: Measurements, alpha: float) -> Estimate:
    left, rivals = expectation.left, expectation.right
    if expectation.form == "correlation":
        return _correlation(left, rivals[0], measurements, alpha)
    if expectation.form == "ratio":
        return _ratio(left, rivals[0], measurements, alpha)
    if not rivals:
        return _mean(left, measurements, alpha)
    if len(rivals) == 1:
        return _difference(left, rivals[0], measurements, alpha)
    return _lead(left, rivals, measurements, alpha)


def _mean(quantity: Quantity, measurements: Measurements, alpha: float) -> Estimate:
    paired = pair(measurements, quantity)
    interval = intervals.mean(paired.values[0], alpha, paired.clusters, quantity.kind == "mean")
    return _estimate(interval, paired, alpha)


def _estimate(interval: Interval, paired: Paired, alpha: float) -> Estimate:
    if paired.rarest:  # an AUROC near 0 or 1 shows no variance, however few answers it rests on
        interval = allow_for_unseen(interval, paired.rarest, 1, alpha)
    return Estimate(interval, paired.wanted, paired.used)


def _difference(
    left: Quantity, right: Quantity, measurements: Measurements, alpha: float
) -> Estimate:
    if left.group != right.group:
        return between_groups(left, right, measurements, alpha)
    paired = pair(measurements, left, right)
    first, second = paired.values
    return _estimate(
        intervals.paired_difference(first, second, alpha, paired.clusters), paired, alpha
    )


def _lead(
    left: Quantity, rivals: Sequence[Quantity], measurements: Measurements, alpha: float
) -> Estimate:
    """To lead the best rival is to lead each, so the lower end needs no correction.

    To trail any one of several is likelier by chance, so the upper end does.
    """
    plain = [_difference(left, rival, measurements, alpha) for rival in rivals]
    corrected = [_difference(left, rival, measurements, alpha / len(rivals)) for rival in rivals]
    closest = min(plain, key=lambda found: found.interval.estimate)
    low = min(found.interval.low for found in plain)
    high = min(found.interval.high for found in corrected)
    return replace(closest, interval=Interval(closest.interval.estimate, low, high))


def _ratio(left: Quantity, right: Quantity, measurements: Measurements, alpha: float) -> Estimate:
    paired = pair(measurements, left, right)
    top, bottom = paired.values
    if (bottom < 0).any() or not bottom.any():
        raise UnmeasurableError("a ratio needs a denominator above zero")
    return _estimate(intervals.ratio(top, bottom, alpha, paired.clusters), paired, alpha)


def _correlation(
    first: Quantity, second: Quantity, measurements: Measurements, alpha: float
) -> Estimate:
    arms = [series.arm for series in first.series]
    members = [[measurements.members(q.group, arm) for arm in arms] for q in (first, second)]
    values = [list(map(measurements.values, q.series)) for q in (first, second)]
    x, y = np.where(members, values, np.nan)
    names = (first.series[0].measure, second.series[0].measure)
    found = across_arms(x, y, alpha, names, measurements.clusters)
    notes = [_NOISE] if found.explained_by_noise else []
    if few := [arm for arm, kept in zip(arms, found.kept, strict=True) if not kept]:
        notes.append(f"Arms left out because too few of their items count: {', '.join(few)}.")
    return Estimate(
        found.interval,
        wanted=np.all(members, axis=0).any(0),
        used=(~np.isnan(x + y))[found.kept].any(0),
        units=int(found.kept.sum()),
        counted="arms",
        p=found.p,
        notes=tuple(notes),
        more_would_settle=not found.explained_by_noise,
    )
