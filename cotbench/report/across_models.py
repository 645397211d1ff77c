"""Each claim's effect and interval across models or checkpoints, in the order given."""

from collections.abc import Sequence
from math import ceil
from textwrap import fill, shorten
from typing import Any

from cotbench.core.results import CaseResult
from cotbench.measures.registry import MEASURES
from cotbench.report.exhibits.panels import picture
from cotbench.report.markdown import Markdown, escape
from cotbench.report.overview import LOOKS, mark
from cotbench.report.section import Output
from cotbench.report.units import scale

_COLUMNS = 4
_MOST_PANELS = 24
_CAPTION = "Each effect with its interval. The dashed line is the claim's bound, and a hollow mark has a flag."
_NEURONS = " Neuron counts of different architectures are not comparable in size."


def across_models(
    cases: Sequence[CaseResult], models: Sequence[str], output: Output, name: str
) -> Markdown:
    """A panel for each suite and task that several models have. Empty for none, or too many."""
    groups: dict[tuple[str, str], list[CaseResult]] = {}
    for case in (case for case in cases if case.estimate is not None):
        groups.setdefault((case.suite, case.task), []).append(case)
    panels = [own for own in groups.values() if len(own) > 1]
    if not 0 < len(panels) <= _MOST_PANELS:
        return Markdown("")
    shown = [model for model in models if any(c.model == model for own in panels for c in own)]
    files, link = output.figure(name)
    with picture(files) as figure:
        columns = min(len(panels), _COLUMNS)
        rows = ceil(len(panels) / columns)
        figure.set_size_inches(max(2.9, 0.35 * len(shown)) * columns + 1.4, 2.9 * rows)
        legend: dict[str, Any] = {}
        for place, own in enumerate(panels, 1):
            legend |= _draw(figure.add_subplot(rows, columns, place), own, shown)
        figure.legend(legend.values(), legend, loc="outside right center", frameon=False)
    measures = (MEASURES.get(own[0].measure) for own in panels)
    neurons = any(each and each.needs == "neuron counts" for each in measures)
    caption = escape(_CAPTION + _NEURONS if neurons else _CAPTION)
    return Markdown(f"![Effects across models]({link})\n\n{caption}")


def _draw(axes: Any, cases: Sequence[CaseResult], models: list[str]) -> dict[str, Any]:
    """Returns a mark of each verdict, for the legend."""
    first, marks = cases[0], dict[str, Any]()
    factor, unit = scale(first)
    for case in cases:
        place, (_, colour) = models.index(case.model), LOOKS[case.verdict]
        if case.low is None or case.high is None:
            axes.axvline(place, color=colour, linestyle=":")
        else:
            axes.vlines(place, factor * case.low, factor * case.high, color=colour, linewidth=2)
        marks |= mark(axes, case, place, factor * (case.estimate or 0))
    for bound in {first.bound, -first.bound if first.absolute else first.bound}:
        axes.axhline(factor * bound, color="0.5", linestyle="--", linewidth=0.8)
    axes.set_title(
        f"{fill(first.claim or first.suite, 42)}\n{shorten(f'{first.task}: {first.statistic}', 48)}",
        fontsize=8,
    )
    axes.set(xlim=(-0.6, len(models) - 0.4), ylabel=unit or first.measure)
    axes.set_xticks(range(len(models)), models, rotation=25, ha="right")
    return marks
