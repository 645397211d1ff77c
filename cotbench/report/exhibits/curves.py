"""Each arm as a line with its band."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np

from cotbench.report.charts import Chart, caption, charts
from cotbench.report.exhibits.panels import save
from cotbench.report.markdown import Markdown, escape
from cotbench.report.section import Section, figure_files

_MARKERS = "osD^vP*"
_MOST_MARKED = 12  # points of a line
_MOST_TICKS = 8
_LEVEL_CHARACTERS = 28  # that fit under a panel without turning


def curve(section: Section) -> Iterator[Markdown]:
    """Each arm as a line with its band: against its sweep's levels or k, and against its cost."""
    for case in section.answered:
        own, title = charts(case), f"{case.task}, {case.model}"
        names = list(dict.fromkeys(each.name for chart in own for each in chart.series))
        files, link = figure_files(section, f"curve-{case.task}-{case.model}")
        if save(files, title, [("", partial(draw, chart=each, names=names)) for each in own]):
            yield Markdown(f"![{escape(title)}]({link})\n\n{escape(caption(case))}")


def draw(axes: Any, chart: Chart, names: list[str]) -> None:
    if chart.mark:
        axes.axvspan(chart.mark[0] - 0.5, chart.mark[1] + 0.5, color="0.92", label=chart.mark[2])
    if chart.zero:
        axes.axhline(0, color="grey", linewidth=0.7)
    for series in chart.series:
        place, (x, y, low, high) = names.index(series.name), np.array(series.points, float).T
        marker = _MARKERS[place % len(_MARKERS)] if len(x) <= _MOST_MARKED else None
        axes.plot(x, y, marker=marker, markersize=4, color=f"C{place}", label=series.name)
        if len(x) > 1:
            axes.fill_between(x, low, high, color=f"C{place}", alpha=0.15, linewidth=0)
        else:
            axes.vlines(x, low, high, color=f"C{place}")
    axes.set(xlabel=chart.across, ylabel=chart.up)
    if chart.ticks:
        shown = range(0, len(chart.ticks), -(-len(chart.ticks) // _MOST_TICKS))
        labels = [chart.ticks[place] for place in shown]
        turned = sum(map(len, labels)) > _LEVEL_CHARACTERS
        axes.set_xticks(shown, labels, **({"rotation": 30, "ha": "right"} if turned else {}))
    else:
        xs = [x for series in chart.series for x, *_ in series.points]
        axes.set_xscale("log")
        axes.minorticks_off()
        ticks = [
            float(f"{x:.{2 + (max(xs) < 2 * min(xs))}g}") for x in np.geomspace(min(xs), max(xs), 4)
        ]
        ticks = sorted(set(xs)) if chart.counts else ticks
        axes.set_xticks(ticks, [f"{x:,.0f}" if x >= 1000 else f"{x:g}" for x in ticks])
