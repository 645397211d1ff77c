"""Charts as picture files, with one panel for each. Nothing else here knows matplotlib."""

import warnings
from collections.abc import Mapping, Sequence
from math import ceil
from pathlib import Path
from types import MappingProxyType
from typing import Any, NamedTuple

import numpy as np

from cotbench.core.chart import Chart, Series
from cotbench.core.results import file_name
from cotbench.files.text import writing
from cotbench.report.markdown import Markdown, escape

_COLUMNS = 3
_LEGEND_INCHES = 2.2  # Every picture leaves this much of its width for the legend.
_INCHES_A_LABEL = 0.23
_MARKERS = "osD^vP*X<>"
_MOST_MARKED = 12  # A line with more points has no markers.
_MOST_TICKS = 8
_LEVEL_CHARACTERS = 28  # This many characters fit under a panel without being turned.
_VERDICTS = {  # Their shapes differ too, for readers who cannot tell the colours apart.
    "supported": ("o", "#0072b2"),
    "refuted": ("X", "#d55e00"),
    "inconclusive": ("s", "#8a8a8a"),
    "measured": (".", "#555555"),
    "unmeasurable": ("_", "#555555"),
    "error": ("*", "#000000"),
}
_STYLE: Any = {
    "text.parse_math": False,  # A `$` in a name is a dollar sign.
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.titlesize": 9,
    "font.size": 9,
    "pdf.fonttype": 42,  # Publishers refuse Type 3 fonts.
    "svg.hashsalt": "cotbench",  # Without it, the ids in the file are random.
}
_UNDATED = {"png": {"Software": None}, "svg": {"Date": None}, "pdf": {"CreationDate": None}}


class Output(NamedTuple):
    """Where a page's figures go, and what the page may hold."""

    folder: Path  # The report's folder.
    formats: Sequence[str] = ()  # The formats of the figures, besides PNG.
    with_text: bool = True
    up: str = ""  # The path from the page to the folder.
    # In a published folder, each suite has the path of its file.
    suite_files: Mapping[str, str] = MappingProxyType({})

    def figure(self, name: str, title: str, charts: Sequence[Chart]) -> Markdown:
        """Save the charts as one figure, if there are any, and return its link and caption."""
        if not charts:
            return Markdown("")
        stem = f"figures/{file_name(name)}"
        save([self.folder / f"{stem}.{form}" for form in ("png", *self.formats)], title, charts)
        captions = dict.fromkeys(chart.caption for chart in charts)
        link = f"![{escape(title)}]({self.up}{stem}.png)"
        return Markdown(f"{link}\n\n{escape(' '.join(captions))}".rstrip())


def save(files: Sequence[Path], title: str, charts: Sequence[Chart]) -> None:
    import matplotlib
    from matplotlib.figure import Figure

    with matplotlib.rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure = Figure(layout="constrained")
        figure.suptitle(title)
        _lay_out(figure, charts)
        for path in files:
            with writing(path) as target:
                form = path.suffix[1:]
                figure.savefig(target, format=form, dpi=100, metadata=_UNDATED[form])
            figure.set_layout_engine("none")  # The first file's layout serves the others.


def _lay_out(figure: Any, charts: Sequence[Chart]) -> None:
    first = charts[0]
    columns = len(charts) if first.rows else min(len(charts), _COLUMNS)
    rows = ceil(len(charts) / columns)
    names = list(dict.fromkeys(series.name for chart in charts for series in chart.series))
    for place, chart in enumerate(charts):
        axes = figure.add_subplot(rows, columns, place + 1)
        (_draw_sideways if chart.sideways else _draw)(axes, chart, names)
        if chart.rows:
            axes.set_yticks(range(len(chart.rows)), [] if place else chart.rows)
            axes.set_ylim(len(chart.rows) - 0.3, -0.7)
            axes.grid(color="0.93")
    listed = len(first.rows or first.ticks) * bool(first.rows or first.sideways)
    across = len(first.ticks) * (first.series[0].look != "line" and not first.sideways)
    panel = max(
        4.5 if first.sideways else 3.2, 2 * _INCHES_A_LABEL * across / (1 + bool(first.rows))
    )
    width = panel * columns + _LEGEND_INCHES * (2 if first.rows else 1)
    title_lines = max(chart.title.count("\n") for chart in charts)
    height = (
        max(1.8 if first.sideways else 2.7, _INCHES_A_LABEL * listed + 1.5) + 0.3 * title_lines
    ) * rows + 0.5
    handles = {
        handle.get_label(): handle
        for axes in figure.axes
        for handle in axes.get_legend_handles_labels()[0]
    }
    if handles:
        legend = figure.legend(handles.values(), handles, loc="outside right center", frameon=False)
        legend_width, legend_height = legend.get_window_extent().size / figure.dpi
        height = max(height, legend_height + 0.8)
        if legend_width > _LEGEND_INCHES:
            width = max(width, 1.1 * height * columns / rows + legend_width)
    figure.set_size_inches(width, height)


def _draw_sideways(axes: Any, chart: Chart, names: list[str]) -> None:
    for value in chart.rules:
        axes.axvline(value, color="0.5", linestyle="--", linewidth=0.8)
    for series in chart.series:
        _draw_series(axes, series, names.index(series.name), sideways=True)
    axes.set(xlabel=chart.up, title=chart.title, ylim=(len(chart.ticks) - 0.4, -0.6))
    axes.set_yticks(range(len(chart.ticks)), chart.ticks)


def _draw(axes: Any, chart: Chart, names: list[str]) -> None:
    if chart.mark:
        axes.axvspan(chart.mark[0] - 0.5, chart.mark[1] + 0.5, color="0.92", label=chart.mark[2])
    if chart.band:
        axes.axhspan(*chart.band, alpha=0.2)
    for height in chart.rules:
        axes.axhline(height, color="0.5", linestyle="--", linewidth=0.8)
    for series in chart.series:
        _draw_series(axes, series, names.index(series.name))
    axes.set(xlabel=chart.across, ylabel=chart.up, title=chart.title)
    axes.update_datalim([(1, height) for height in chart.span], updatex=False)
    whole = all(point.y % 1 == 0 for series in chart.series for point in series.points)
    axes.locator_params(axis="y", integer=whole)
    are_lines = chart.series[0].look == "line"
    if chart.ticks:
        shown = range(
            0,
            len(chart.ticks),
            ceil(len(chart.ticks) / _MOST_TICKS) if are_lines or chart.band else 1,
        )
        labels = [chart.ticks[place] for place in shown]
        turned = sum(max(map(len, label.split("\n"))) for label in labels) > _LEVEL_CHARACTERS
        axes.set_xticks(shown, labels, **({"rotation": 30, "ha": "right"} if turned else {}))
        axes.set_xlim((None, None) if are_lines else (-0.6, len(chart.ticks) - 0.4))
    elif chart.log:
        xs = sorted({point.x for series in chart.series for point in series.points})
        digits = 3 if xs[-1] < 2 * xs[0] else 2
        spaced = [float(f"{x:.{digits}g}") for x in np.geomspace(xs[0], xs[-1], 4)]
        are_counts = len(xs) <= _MOST_MARKED and all(x % 1 == 0 for x in xs) and xs[0] == 1
        ticks = xs if are_counts else spaced
        axes.set_xscale("log")
        axes.minorticks_off()
        axes.set_xticks(ticks, [f"{x:,.0f}" if x >= 1000 else f"{x:g}" for x in ticks])


def _draw_series(axes: Any, series: Series, place: int, sideways: bool = False) -> None:
    x, y, low, high = np.array(series.points, float).T
    # There are as many colours as shapes, so each round of colours starts on the next shape.
    by_place = _MARKERS[sum(divmod(place, len(_MARKERS))) % len(_MARKERS)], f"C{place}"
    marker, colour = _VERDICTS.get(series.verdict, by_place)
    style = {"color": colour, "label": series.name}
    is_joined = series.look != "dots" and len(x) > 1
    if series.look == "bars":
        axes.bar_label(axes.bar(x, y, 0.4, **style), fmt="{:.2f}", fontsize=7)
    elif is_joined:
        axes.plot(x, y, marker=marker if len(x) <= _MOST_MARKED else None, markersize=4, **style)
        axes.fill_between(x, low, high, color=colour, alpha=0.15, linewidth=0)
    else:
        size = 8 if series.verdict else 5 if len(x) <= _MOST_MARKED else 3
        (axes.hlines if sideways else axes.vlines)(
            x, low, high, color=colour, linewidth=2, zorder=2
        )
        face = "white" if series.hollow else colour
        axes.plot(*((y, x) if sideways else (x, y)), marker, markersize=size, mfc=face, **style)
