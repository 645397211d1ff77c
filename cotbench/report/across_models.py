"""Figures of many cases at once: each claim's effect across models, and every verdict."""

from collections.abc import Iterable, Sequence
from textwrap import fill, shorten

from cotbench.core.chart import Chart, Series, Spot
from cotbench.core.results import CaseResult
from cotbench.measures.activation import counts_neurons
from cotbench.report.drawing import Output
from cotbench.report.flags import short_flags
from cotbench.report.markdown import Markdown

_MOST_PANELS = 24
_MOST_LINES = 100  # More rows or columns than this could not be read.
_CAPTION = "Each effect with its interval. The dashed line is the claim's bound, and a hollow mark has a flag."
_NEURONS = " Neuron counts of different architectures are not comparable in size."


def across_models(
    cases: Sequence[CaseResult], models: Sequence[str], output: Output, name: str
) -> Markdown:
    """Draw a panel for each suite and task that several models have, unless there are too many."""
    groups: dict[tuple[str, str], list[CaseResult]] = {}
    for case in (case for case in cases if case.estimate is not None):
        groups.setdefault((case.suite, case.task), []).append(case)
    panels = [group for group in groups.values() if len(group) > 1]
    drawn = [case for panel in panels for case in panel if len(panels) <= _MOST_PANELS]
    shown = [model for model in models if any(case.model == model for case in drawn)]
    caption = _CAPTION + _NEURONS * any(counts_neurons(case.measure) for case in drawn)
    charts = [_effects(panel, shown, caption) for panel in panels if drawn]
    return output.figure(name, "Effects across models", charts)


def _effects(cases: Sequence[CaseResult], models: list[str], caption: str) -> Chart:
    first, factor = cases[0], cases[0].display.factor
    spots = (
        Spot(
            models.index(case.model),
            factor * (case.estimate or 0),
            case.low and factor * case.low,
            case.high and factor * case.high,
        )
        for case in cases
    )
    statistic = shorten(f"{first.task}: {first.statistic}", 42)
    return Chart(
        "",
        first.display.unit or first.measure,
        _by_verdict(cases, spots),
        models,
        rules=[factor * first.bound, *([-factor * first.bound] if first.absolute else [])],
        title=f"{fill(first.claim or first.suite, 38)}\n{statistic}",
        caption=caption,
    )


def overview(cases: Sequence[CaseResult], output: Output) -> Markdown:
    """Draw a panel for each model, with a row for each suite and a column for each task."""
    models = list(dict.fromkeys(case.model for case in cases))
    suites = list(dict.fromkeys(case.suite for case in cases))
    tasks = list(dict.fromkeys(case.task for case in cases))
    charts = []
    for model in models if max(len(suites), len(models) * len(tasks)) <= _MOST_LINES else ():
        of_model = [case for case in cases if case.model == model]
        spots = (Spot(tasks.index(case.task), suites.index(case.suite)) for case in of_model)
        charts.append(Chart("", "", _by_verdict(of_model, spots), tasks, suites, title=model))
    return output.figure("verdicts", "Verdicts by suite, task and model", charts)


def _by_verdict(cases: Sequence[CaseResult], spots: Iterable[Spot]) -> list[Series]:
    groups: dict[tuple[str, bool, bool], list[Spot]] = {}
    for case, spot in zip(cases, spots, strict=True):
        unbounded = case.estimate is not None and None in case.ends
        groups.setdefault((case.verdict, bool(short_flags(case)), unbounded), []).append(spot)
    return [
        Series(
            verdict + ", flagged" * flagged + ", unbounded" * unbounded,
            points,
            "dots",
            verdict,
            flagged,
        )
        for (verdict, flagged, unbounded), points in sorted(groups.items())
    ]
