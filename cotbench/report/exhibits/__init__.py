"""The charts and tables that a suite can name under `show`. One name may have both."""

from collections import ChainMap
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from typing import Any

from cotbench.core.chart import CHARTS, Chart
from cotbench.core.claim import CURVE
from cotbench.core.details import Curves
from cotbench.core.errors import CotbenchError
from cotbench.core.results import CaseResult
from cotbench.report.compared import comparison_charts

# Importing a module registers its charts.
from cotbench.report.exhibits import (  # noqa: F401
    across_tasks,
    curves,
    early_answering,
    figures,
    layers,
    selection,
)
from cotbench.report.markdown import Markdown, escape
from cotbench.report.section import Section, figure_of

TABLES: dict[str, Callable[[Section], Iterable[Markdown]]] = {
    "early_answering": early_answering.areas,
    "relative_improvement": across_tasks.relative_improvement,
    "model_sizes": across_tasks.model_sizes,
    "accuracy_table": across_tasks.accuracy_table,
    "tokens_by_stage": across_tasks.tokens_by_stage,
    "selection": selection.pools_and_sets,
}
EXHIBITS = ChainMap[str, Any](CHARTS, TABLES)
_NOT_THE_VERDICTS = " It is not limited to the items that the verdict rests on."
_NEEDED_CURVES = {
    "probability_trace": "token_probabilities",
    "layer_differences": "layer_neurons",
    "model_sizes": "layer_neurons",
}


def shown(case: CaseResult) -> list[str]:
    """Name the case's exhibits. A measure's profile makes a curve that the suite need not name."""
    return list(dict.fromkeys([*case.show, *[CURVE] * bool(case.lines)]))


def charts_of(name: str, case: CaseResult, case_curves: Curves) -> list[Chart]:
    """Return the charts of that name which have anything to draw, each with its caption."""
    function = CHARTS.get(name)
    try:
        drawn = list(function(case, case_curves)) if function and case.arms else []
    except Exception as error:
        raise CotbenchError(f"the chart {name} failed on {case.id}: {error!r}") from error
    charts = (
        replace(
            chart,
            series=[series for series in chart.series if series.points],
            caption=(chart.caption or " ".join((function.__doc__ or "").split()))
            + _NOT_THE_VERDICTS * bool(case.left_out and not chart.of_the_verdict),
        )
        for chart in drawn
    )
    return [chart for chart in charts if chart.series]


def exhibits(section: Section) -> list[Markdown]:
    names = dict.fromkeys(name for case in section.answered for name in shown(case))
    models = dict.fromkeys(case.model for case in section.answered)
    of_models = ([case for case in section.answered if case.model == model] for model in models)
    arms = [
        figure_of(section, f"arms-{cases[0].model}", cases[0].model, comparison_charts(cases))
        for cases in of_models
    ]
    return list(
        filter(None, [*arms, *(block for name in names for block in _blocks(name, section))])
    )


def _blocks(name: str, section: Section) -> Iterator[Markdown]:
    if name not in EXHIBITS:
        yield escape(f"{name} is left out, as the code that draws it is not loaded here.")
    if name in CHARTS:
        yield from _figures(name, section)
    if name in TABLES:
        yield from TABLES[name](section)
    if measure := _NEEDED_CURVES.get(name):
        lacking = (
            case.model for case in section.answered if measure not in section.curves(case).measures
        )
        if models := ", ".join(dict.fromkeys(lacking)):
            yield escape(
                f"{name} leaves out cases of {models}: "
                f"the cases folder beside their results has no {measure}."
            )


def _figures(name: str, section: Section) -> Iterator[Markdown]:
    """Yield a figure for each model's tasks, or one for each case if a case has several charts."""
    by_case = [(case, charts_of(name, case, section.curves(case))) for case in section.answered]
    apart = name == CURVE or any(len(charts) > 1 for _, charts in by_case)
    grouped: dict[tuple[str, ...], list[Chart]] = {}
    for case, charts in by_case:
        titled = (
            charts
            if apart
            else [replace(chart, title=f"{case.task} {chart.title}".strip()) for chart in charts]
        )
        grouped.setdefault((case.task, case.model) if apart else (case.model,), []).extend(titled)
    for names, charts in grouped.items():
        yield figure_of(section, "-".join([name, *names]), ", ".join(names), charts)
