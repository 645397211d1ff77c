"""The arms that a verdict compares, on the verdict's own items."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from math import isfinite
from typing import NamedTuple

import numpy as np

from cotbench.core.chart import Chart, Series, Spot
from cotbench.core.errors import UnmeasurableError
from cotbench.core.expectation import Column
from cotbench.core.results import CaseResult
from cotbench.judging.estimation import mean_of
from cotbench.judging.storing import table_of
from cotbench.measures import MEASURES
from cotbench.report.markdown import Linked
from cotbench.report.wording import in_words, mean_and_ends
from cotbench.stats.intervals import is_binary

UNCORRECTED = "before the labels' correction"


class ArmMean(NamedTuple):
    arm: str
    measure: str
    group: str | None
    n: int
    mean: float
    low: float | None  # The interval is at 95%.
    high: float | None

    def in_words(self, case: CaseResult) -> str:
        kind = case.table.type_of(self.measure)
        return "{} ({})".format(*mean_and_ends(kind, self.mean, (self.low, self.high)))

    @property
    def view(self) -> dict[str, str]:
        show = f"group {self.group}" if self.group else "used"
        return {"right": self.arm, "measure": self.measure, "show": show}


def arm_means(case: CaseResult) -> list[ArmMean]:
    """The mean of each column in the verdict's terms. Without a claim, every arm has one."""
    if case.estimate is None:
        return []
    wanted = {
        (arm, measure, term.group if term.places else None): term.places or case.used
        for term in case.terms
        for arm, measure in [*(weight[:2] for weight in term.weights), *filter(None, [term.per])]
    }
    if not case.side:
        wanted = {(arm, case.measure, None): case.used for arm in case.arms} | wanted
    table, means = table_of(case), []
    for (arm, measure, group), places in wanted.items():
        kept, column = np.isin(np.arange(len(case.items)), places), Column(arm, measure)
        values = table.values(column)[kept] if column in table.cells else np.empty(0)
        if not len(values := values[~np.isnan(values)]):
            continue
        ends = case.arms[arm].intervals.get(measure, (None, None))
        if not kept.all() or measure not in case.arms[arm].intervals:
            ends, scale = (None, None), case.judge.scale if case.judge else None
            with suppress(UnmeasurableError):
                _, low, high = mean_of(((column, 1),), table.only(kept), scale)
                ends = (low, high) if isfinite(high - low) else ends
        means.append(ArmMean(arm, measure, group, len(values), float(values.mean()), *ends))
    order = list(case.arms)
    return sorted(means, key=lambda mean: order.index(mean.arm))


def table_of_means(case: CaseResult) -> tuple[list[list[str]], list[str]]:
    means = arm_means(case)
    measures = dict.fromkeys(mean.measure for mean in means)
    title = in_words(next(iter(measures))) if len(measures) == 1 else "mean"
    rows = [
        [
            ", ".join(
                filter(None, [mean.arm, mean.group, in_words(mean.measure) * (title == "mean")])
            ),
            Linked(mean.in_words(case), **mean.view),
            f"{mean.n:,}",
        ]
        for mean in means
    ]
    return rows, [
        "arm",
        f"{title} (95% interval){f', {UNCORRECTED}' * bool(case.correction)}",
        "items",
    ]


def gained_and_lost(case: CaseResult) -> list[Linked]:
    """Count the verdict's items on which one of two arms is ahead."""
    if not case.contrast or case.measures[1:] or len({term.group for term in case.terms}) != 1:
        return []
    (first, second), (measure,) = case.contrast, case.measures
    ahead, behind = (
        np.array(case.table.values(a, measure), float)[case.used] for a in case.contrast
    )
    view = {"left": second, "right": first, "measure": measure, "among": "used"}
    counts = {"gained": int((ahead > behind).sum()), "lost": int((ahead < behind).sum())}
    words = {
        "gained": f"{first} is higher than {second}",
        "lost": f"{second} is higher than {first}",
    }
    if measure == "accuracy" and is_binary(ahead, behind):
        words = {"gained": f"only {first} is right", "lost": f"only {second} is right"}
    return [
        Linked(f"{words[show]} on {count:,} item{'s' * (count != 1)}", **view, show=show)
        for show, count in counts.items()
    ]


def definitions(case: CaseResult) -> Iterator[tuple[str, str]]:
    for name in filter(None, case.measures):
        # The first releases did not store it.
        known = MEASURES[name].definition if name in MEASURES else ""
        if text := case.table.type_of(name).definition or known:
            yield name, text


def comparison_charts(cases: Sequence[CaseResult]) -> list[Chart]:
    """Draw the arms of one suite's cases on one model, and beside them the claim's statistic."""
    cases = [case for case in cases if case.terms and case.form != "correlation"]
    if not cases or not all(by_case := list(map(arm_means, cases))):
        return []
    first = cases[0]
    caption = "Each arm's mean on the items that the verdict rests on, with its 95% interval"
    caption += f", {UNCORRECTED}." if first.correction else "."
    charts = [_arms(cases, by_case, caption)]
    if first.terms[1:] or first.terms[0].weights[1:] or first.correction:
        charts.append(_effects(cases))
    return charts


def _arms(cases: Sequence[CaseResult], by_case: list[list[ArmMean]], caption: str) -> Chart:
    measures = dict.fromkeys(mean.measure for means in by_case for mean in means)
    is_share = all(cases[0].table.type_of(measure).is_share for measure in measures)

    def name(mean: ArmMean) -> str:
        return "\n".join(
            filter(None, [mean.arm, mean.group, in_words(mean.measure) * (len(measures) > 1)])
        )

    names = list(dict.fromkeys(name(mean) for means in by_case for mean in means))
    points: dict[str, list[tuple[Spot, dict[str, str]]]] = {}
    for place, means in enumerate(by_case):
        for mean in means:
            at = names.index(name(mean))
            x = place + 0.6 * ((at + 0.5) / len(names) - 0.5) if cases[1:] else at
            y, low, high = (end and end * (100 if is_share else 1) for end in mean[4:])
            label = name(mean).replace("\n", ", ") if cases[1:] else ""
            points.setdefault(label, []).append((Spot(x, y or 0, low, high), mean.view))
    series = [
        Series(label, [spot for spot, _ in drawn], "dots", views=[view for _, view in drawn])
        for label, drawn in points.items()
    ]
    up = in_words(next(iter(measures))) if len(measures) == 1 else "mean"
    ticks = [case.task for case in cases] if cases[1:] else names
    return Chart("", up + ", %" * is_share, series, ticks, caption=caption, of_the_verdict=True)


def _effects(cases: Sequence[CaseResult]) -> Chart:
    first = cases[0]
    spots = [effect_spot(place, case) for place, case in enumerate(cases)]
    ticks = [case.task for case in cases] if cases[1:] else [first.statistic]
    up = ", ".join(filter(None, [first.statistic * bool(cases[1:]), first.display.unit]))
    caption = (
        f"The effect has its {100 * first.level:.4g}% interval, and the dashed line is the bound."
    )
    series = [Series("", spots, "dots", "measured")]
    return Chart("", up or "effect", series, ticks, rules=bounds(first), caption=caption)


def effect_spot(x: float, case: CaseResult) -> Spot:
    estimate, low, high = (end and case.display.factor * end for end in case.ends)
    return Spot(x, estimate or 0, low, high)


def bounds(case: CaseResult) -> list[float]:
    bound = case.display.factor * case.bound
    return [bound, -bound] if case.absolute else [bound] if case.side or case.display.signed else []
