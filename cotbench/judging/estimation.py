"""Estimating an expectation's interval from its table. Each form has its own function."""

from collections.abc import Sequence
from dataclasses import replace
from math import inf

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

_SIGN_FLIP = "the values that a sign-flip permutation test does not reject"


def estimate(expectation: Expectation, table: Table, alpha: float) -> Estimate:
    """Estimate the statistic. A ratio covers its inverse's interval, so both give one verdict."""
    direct = _over_items_and_seeds(expectation, table, alpha)
    if expectation.form != "ratio":
        return direct
    swapped = replace(expectation, left=expectation.right[0], right=(expectation.left,))
    try:
        _, low, high = _over_items_and_seeds(swapped, table, alpha).interval
    except UnmeasurableError:  # The ratio is zero, or can be negative.
        return direct
    return replace(direct, interval=direct.interval.covering(1 / high, 1 / low if low > 0 else inf))


def _over_items_and_seeds(expectation: Expectation, table: Table, alpha: float) -> Estimate:
    over_items = _over_items(expectation, table, alpha)
    seeds = {arm: count for arm in expectation.arms_read if (count := table.seeds(arm)) > 1}
    if not seeds:
        return over_items
    by_arm = [
        [
            _over_items(expectation, table.with_seed(arm, seed), alpha).interval.estimate
            for seed in range(count)
        ]
        for arm, count in seeds.items()
    ]
    counts = " and ".join(
        f"{count} seeds of {', '.join(arm for arm in seeds if seeds[arm] == count)}"
        for count in dict.fromkeys(seeds.values())
    )
    return replace(
        over_items,
        interval=intervals.with_seed_variation(over_items.interval, by_arm, alpha),
        notes=(f"The interval includes the variation among {counts}.", *over_items.notes),
        method=f"{over_items.method}, widened by a t interval over each arm's seeds",
    )


def mean_of(weights: Weights, table: Table, grades: Limits | None) -> Interval:
    """Return a mean's 95% interval, to describe an arm or a point. It carries no verdict."""
    plain = Expectation("difference", Contrast(weights), (), None, 0, "", grades=grades)
    if [weight for _, weight in weights] == [1, -1]:  # It gets the interval that a verdict would.
        plain = replace(plain, left=Contrast(weights[:1]), right=(Contrast(((weights[1][0], 1),)),))
    return estimate(plain, table, ALPHA).interval.within(*statistic_limits(plain))


def _over_items(expectation: Expectation, table: Table, alpha: float) -> Estimate:
    """Estimate the statistic with the variation among items, but not that among seeds.

    Seeds are averaged first only where that changes nothing, as it would blur right and wrong.
    """
    can_average = all(
        contrast.scale == "mean" and not contrast.goes_by_answers
        for contrast in expectation.contrasts
    )
    if can_average or max(map(table.seeds, expectation.arms_read)) == 1:
        return _by_form(expectation, table, alpha)
    by_reply = _by_form(expectation, table.by_reply(expectation.arms_read), alpha)
    wanted, used = np.reshape([by_reply.wanted, by_reply.used], (2, -1, len(table.clusters))).max(1)
    return replace(by_reply, wanted=wanted, used=used)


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
    return _estimate(interval, paired, alpha, "Clopper and Pearson's" * may_be_a_share, 0.5)


def _estimate(
    interval: Interval, paired: Paired, alpha: float, if_binary: str, step: float = 0
) -> Estimate:
    if paired.rarest:  # An AUROC near 0 or 1 shows no variance, however few answers it rests on.
        interval = allow_for_unseen(interval, paired.rarest, 1, alpha)
    is_binary = if_binary and intervals.is_binary(*paired.values)
    method = if_binary if is_binary else _SIGN_FLIP
    if is_clustered := len(set(paired.clusters)) < len(paired.clusters):
        method += f", widened to {_SIGN_FLIP}" * bool(is_binary) + ", over clusters of items"
    step = step if is_binary and not is_clustered else 0
    return Estimate(interval, paired.wanted, paired.used, method=method, step=step)


def _difference(left: Contrast, right: Contrast, table: Table, alpha: float) -> Estimate:
    if left.group != right.group:
        return between_groups(left, right, table, alpha)
    paired = pair(table, left, right)
    if table.mistake:
        return _corrected(table, alpha, paired, left, right)
    first, second = paired.values
    interval = intervals.paired_difference(first, second, alpha, paired.clusters)
    method = "Tango's score interval for paired proportions, with a continuity correction"
    return _estimate(interval, paired, alpha, method, 1)


def _corrected(table: Table, alpha: float, paired: Paired, *contrasts: Contrast) -> Estimate:
    """Estimate the first contrast less any second, corrected by the column of labels."""
    weights = [
        (column, sign * weight)
        for contrast, sign in zip(contrasts, (1, -1), strict=False)
        for column, weight in contrast.weights
    ]
    labels = np.sum(
        [weight * table.values(Column(column.arm, LABEL)) for column, weight in weights], 0
    )[paired.used]
    if (count := int(np.isfinite(labels).sum())) < FEWEST_LABELLED:
        raise UnmeasurableError(f"only {count} labelled items have a value in every arm compared")
    grades = paired.values[0] - sum(paired.values[1:])
    corrected = corrected_mean(grades, labels, table.mistake, alpha, paired.clusters)
    method = "a prediction-powered interval, in which a random sample of labels corrects the grades"
    interval = corrected.interval
    return Estimate(interval, paired.wanted, paired.used, corrected=corrected, method=method)


def _lead(left: Contrast, rivals: Sequence[Contrast], table: Table, alpha: float) -> Estimate:
    """Estimate the lead over the best of several rivals.

    To lead the best is to lead each, so the lower end needs no correction. To trail any one of
    several is likelier by chance, so the upper end does.
    """
    plain = [_difference(left, rival, table, alpha) for rival in rivals]
    shared = [_difference(left, rival, table, alpha / len(rivals)) for rival in rivals]
    closest = min(plain, key=lambda lead: lead.interval.estimate)
    low = min(lead.interval.low for lead in plain)
    high = min(lead.interval.high for lead in shared)
    method = f"{closest.method}, against each rival, with the upper end corrected for their number"
    return replace(closest, interval=Interval(closest.interval.estimate, low, high), method=method)


def _ratio(left: Contrast, right: Contrast, table: Table, alpha: float) -> Estimate:
    paired = pair(table, left, right)
    top, bottom = paired.values
    if (bottom < 0).any() or not bottom.any():
        raise UnmeasurableError("a ratio needs a denominator above zero")
    interval = intervals.ratio(top, bottom, alpha, paired.clusters)
    return _estimate(interval, paired, alpha, "Bonett and Price's, with a continuity correction")


def _correlation(first: Contrast, second: Contrast, table: Table, alpha: float) -> Estimate:
    arms = [column.arm for column in first.columns]
    members = [[table.members(contrast.group, arm) for arm in arms] for contrast in (first, second)]
    values = [list(map(table.values, contrast.columns)) for contrast in (first, second)]
    x, y = np.where(members, values, np.nan)
    names = (first.columns[0].measure, second.columns[0].measure)
    correlation = across_arms(x, y, alpha, names, table.clusters)
    seen, low, high = correlation.of_other_arms
    notes = [
        f"The interval is about these {correlation.kept.sum()} arms, and allows for the noise in "
        f"their means. The means as measured have r = {seen:z.2f}. Taken as a sample of all such "
        f"arms, they give {low:z.2f} to {high:z.2f}."
    ]
    if (correlation.interval.low, correlation.interval.high) == (-1, 1):
        notes.insert(0, "Noise may be all that sets the arms apart, so r could be anything.")
    if few := [arm for arm, kept in zip(arms, correlation.kept, strict=True) if not kept]:
        notes.append(f"Arms left out because too few of their items count: {', '.join(few)}.")
    return Estimate(
        correlation.interval,
        wanted=np.all(members, axis=0).any(0),
        used=(~np.isnan(x + y))[correlation.kept].any(0),
        method="Fieller's interval for Pearson's r of the arms' true means, with jackknife errors",
        notes=tuple(notes),
    )
