"""An expectation and its table make an interval. Each form has a function."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from cotbench.core.errors import UnmeasurableError
from cotbench.core.expectation import Column, Contrast, Expectation, Weights
from cotbench.core.judge import LABEL
from cotbench.judging.groups import between_groups
from cotbench.judging.pairing import Estimate, Paired, pair
from cotbench.judging.table import Table
from cotbench.measures.limits import statistic_limits
from cotbench.measures.registry import Limits
from cotbench.stats import intervals
from cotbench.stats.correction import FEWEST_LABELLED, corrected_mean
from cotbench.stats.correlation import across_arms
from cotbench.stats.interval import Interval
from cotbench.stats.ties import allow_for_unseen
from cotbench.stats.verdict import ALPHA

_NOISE = (
    "The interval is stretched to zero: shuffling each item's completions among the arms "
    "gives as large a covariance, so sampling noise could explain it."
)


def estimate(expectation: Expectation, table: Table, alpha: float) -> Estimate:
    found = _over_items(expectation, table, alpha)
    seeds = {arm: n for arm in expectation.arms_read if (n := table.seeds(arm)) > 1}
    if not seeds:
        return found
    by_arm = [
        [
            _over_items(expectation, table.with_seed(arm, seed), alpha).interval.estimate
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


def mean_of(weights: Weights, table: Table, grades: Limits | None) -> Interval:
    """At 95%, to describe an arm or a point. It carries no verdict."""
    plain = Expectation("difference", Contrast(weights), (), None, 0, "", grades=grades)
    return estimate(plain, table, ALPHA).interval.within(*statistic_limits(plain))


def _over_items(expectation: Expectation, table: Table, alpha: float) -> Estimate:
    """Seeds are averaged first only where that changes nothing. It would blur right and wrong."""
    averages = all(
        each.scale == "mean" and not each.goes_by_answers for each in expectation.contrasts
    )
    if averages or max(map(table.seeds, expectation.arms_read)) == 1:
        return _by_form(expectation, table, alpha)
    found = _by_form(expectation, table.by_reply(expectation.arms_read), alpha)
    wanted, used = np.reshape([found.wanted, found.used], (2, -1, len(table.clusters))).max(1)
    return replace(found, wanted=wanted, used=used)


def _by_form(expectation: Expectation, table: Table, alpha: float) -> Estimate:
    left, rivals = expectation.left, expectation.right
    if expectation.form == "correlation":
        return _correlation(left, rivals[0], table, alpha)
    if expectation.form == "ratio":
        return _ratio(left, rivals[0], table, alpha)
    if not rivals:
        return _mean(left, table, alpha)
    if len(rivals) == 1:
        return _difference(left, rivals[0], table, alpha)
    return _lead(left, rivals, table, alpha)


def _mean(contrast: Contrast, table: Table, alpha: float) -> Estimate:
    paired = pair(table, contrast)
    if table.mistake:
        return _corrected(table, alpha, paired, contrast)
    may_be_a_share = contrast.scale == "mean" and len(contrast.columns) == 1
    interval = intervals.mean(paired.values[0], alpha, paired.clusters, may_be_a_share)
    return _estimate(interval, paired, alpha)


def _estimate(interval: Interval, paired: Paired, alpha: float) -> Estimate:
    if paired.rarest:  # an AUROC near 0 or 1 shows no variance, however few answers it rests on
        interval = allow_for_unseen(interval, paired.rarest, 1, alpha)
    return Estimate(interval, paired.wanted, paired.used)


def _difference(left: Contrast, right: Contrast, table: Table, alpha: float) -> Estimate:
    if left.group != right.group:
        return between_groups(left, right, table, alpha)
    paired = pair(table, left, right)
    if table.mistake:
        return _corrected(table, alpha, paired, left, right)
    first, second = paired.values
    return _estimate(
        intervals.paired_difference(first, second, alpha, paired.clusters), paired, alpha
    )


def _corrected(table: Table, alpha: float, paired: Paired, *contrasts: Contrast) -> Estimate:
    """The first contrast less any second, by the labels' column."""
    weights = [
        (c, sign * w)
        for each, sign in zip(contrasts, (1, -1), strict=False)
        for c, w in each.weights
    ]
    labels = np.sum([w * table.values(Column(c.arm, LABEL)) for c, w in weights], 0)[paired.used]
    if (count := int(np.isfinite(labels).sum())) < FEWEST_LABELLED:
        raise UnmeasurableError(f"only {count} labelled items have a value in every arm compared")
    grades = paired.values[0] - sum(paired.values[1:])
    found = corrected_mean(grades, labels, table.mistake, alpha, paired.clusters)
    return Estimate(found.interval, paired.wanted, paired.used, corrected=found)


def _lead(left: Contrast, rivals: Sequence[Contrast], table: Table, alpha: float) -> Estimate:
    """To lead the best rival is to lead each, so the lower end needs no correction.

    To trail any one of several is likelier by chance, so the upper end does.
    """
    plain = [_difference(left, rival, table, alpha) for rival in rivals]
    shared = [_difference(left, rival, table, alpha / len(rivals)) for rival in rivals]
    closest = min(plain, key=lambda found: found.interval.estimate)
    low = min(found.interval.low for found in plain)
    high = min(found.interval.high for found in shared)
    return replace(closest, interval=Interval(closest.interval.estimate, low, high))


def _ratio(left: Contrast, right: Contrast, table: Table, alpha: float) -> Estimate:
    paired = pair(table, left, right)
    top, bottom = paired.values
    if (bottom < 0).any() or not bottom.any():
        raise UnmeasurableError("a ratio needs a denominator above zero")
    return _estimate(intervals.ratio(top, bottom, alpha, paired.clusters), paired, alpha)


def _correlation(first: Contrast, second: Contrast, table: Table, alpha: float) -> Estimate:
    arms = [column.arm for column in first.columns]
    members = [[table.members(q.group, arm) for arm in arms] for q in (first, second)]
    values = [list(map(table.values, q.columns)) for q in (first, second)]
    x, y = np.where(members, values, np.nan)
    names = (first.columns[0].measure, second.columns[0].measure)
    found = across_arms(x, y, alpha, names, table.clusters)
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
