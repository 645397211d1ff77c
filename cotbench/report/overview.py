"""Every verdict of several models in one picture."""

from collections.abc import Sequence
from typing import Any

from cotbench.core.results import CaseResult
from cotbench.report.exhibits.panels import picture
from cotbench.report.flags import short_flags
from cotbench.report.markdown import Markdown
from cotbench.report.section import Output

_MOST_LINES = 100  # rows or columns: more could not be read
_INCHES_A_CELL = 0.23
LOOKS = {  # shapes differ too, for readers who cannot tell the colours apart
    "supported": ("o", "#0072b2"),
    "refuted": ("X", "#d55e00"),
    "inconclusive": ("s", "#c4c4c4"),
    "measured": (".", "#555555"),
    "unmeasurable": ("_", "#555555"),
    "error": ("*", "#000000"),
}


def mark(axes: Any, case: CaseResult, x: float, y: float) -> dict[str, Any]:
    """A verdict, hollow where it has a flag. Gives its entry for the legend."""
    (marker, colour), flagged = LOOKS[case.verdict], short_flags(case)
    (drawn,) = axes.plot(x, y, marker, color=colour, ms=9, mfc="white" if flagged else colour)
    return {f"{case.verdict}, flagged" if flagged else case.verdict: drawn}


def overview(cases: Sequence[CaseResult], output: Output) -> Markdown:
    """A panel for each model, with a row for each suite and a column for each task."""
    models = list(dict.fromkeys(case.model for case in cases))
    suites = list(dict.fromkeys(case.suite for case in cases))
    tasks = list(dict.fromkeys(case.task for case in cases))
    columns = len(models) * len(tasks)
    if not 0 < max(len(suites), columns) <= _MOST_LINES:
        return Markdown("")
    files, link = output.figure("verdicts")
    with picture(files) as figure:
        width = max(_INCHES_A_CELL * columns, 1.8 * len(models))
        figure.set_size_inches(width + 4.5, _INCHES_A_CELL * len(suites) + 2)
        panels = figure.subplots(1, len(models), sharey=True, squeeze=False)[0]
        legend: dict[str, Any] = {}
        for verdict in LOOKS:
            for case in (case for case in cases if case.verdict == verdict):
                place = tasks.index(case.task), suites.index(case.suite)
                axes = panels[models.index(case.model)]
                legend |= mark(axes, case, *place)
        for axes, model in zip(panels, models, strict=True):
            axes.set(title=model, xlim=(-0.7, len(tasks) - 0.3), ylim=(len(suites) - 0.3, -0.7))
            axes.set_xticks(range(len(tasks)), tasks, rotation=90)
            axes.set_yticks(range(len(suites)), suites)
            axes.grid(color="0.93")
        figure.legend(legend.values(), legend, loc="outside right center", frameon=False)
    return Markdown(f"![Verdicts by suite, task and model]({link})")
