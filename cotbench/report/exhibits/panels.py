"""One picture for each model, with a panel for each task."""

import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial, wraps
from math import ceil
from pathlib import Path
from typing import Any

from cotbench.core.results import CaseResult
from cotbench.files.text import writing
from cotbench.report.markdown import Markdown, escape
from cotbench.report.section import Section, figure_files

_COLUMNS = 3
_LEGEND_INCHES = 2.2  # the width that every picture leaves for one
_STYLE: Any = {
    "text.parse_math": False,  # a `$` in a name is a dollar sign
    "axes.spines.top": False,
    "axes.spines.right": False,
    "font.size": 9,
    "pdf.fonttype": 42,  # publishers refuse Type 3 fonts
    "svg.hashsalt": "cotbench",  # or its ids are random
}
_UNDATED = {"png": {"Software": None}, "svg": {"Date": None}, "pdf": {"CreationDate": None}}

Draw = Callable[[Any, CaseResult, Section], None]


def panels(caption: str) -> Callable[[Draw], Callable[[Section], Iterator[Markdown]]]:
    """Makes an exhibit of `draw(axes, case, section)`. A panel that stays empty is left out."""

    def decorate(draw: Draw) -> Callable[[Section], Iterator[Markdown]]:
        @wraps(draw)
        def exhibit(section: Section) -> Iterator[Markdown]:
            for model in dict.fromkeys(case.model for case in section.answered):
                cases = [case for case in section.answered if case.model == model]
                files, link = figure_files(section, f"{draw.__name__}-{model}")
                drawings = [(c.task, partial(draw, case=c, section=section)) for c in cases]  # type: ignore[call-arg]
                if save(files, model, drawings):
                    yield Markdown(f"![{escape(model)}]({link})\n\n{escape(caption)}")

        exhibit.__doc__ = caption
        return exhibit

    return decorate


@contextmanager
def picture(files: Sequence[Path]) -> Iterator[Any]:
    """A figure in the report's style. It is saved if it ends up with any axes."""
    import matplotlib
    from matplotlib.figure import Figure

    with matplotlib.rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        yield (figure := Figure(layout="constrained"))
        for path in files if figure.axes else ():
            with writing(path) as target:
                form = path.suffix[1:]
                figure.savefig(target, format=form, dpi=100, metadata=_UNDATED[form])
            figure.set_layout_engine("none")  # the first file's layout serves the others


def save(
    files: Sequence[Path], title: str, drawings: Sequence[tuple[str, Callable[[Any], None]]]
) -> bool:
    with picture(files) as figure:
        drawn = []
        for name, draw in drawings:
            draw(axes := figure.add_subplot(title=name))
            if axes.has_data():
                drawn.append(axes)
            else:
                axes.remove()
        if not drawn:
            return False
        columns = min(len(drawn), _COLUMNS)
        rows = ceil(len(drawn) / columns)
        for axes, place in zip(drawn, figure.add_gridspec(rows, columns), strict=False):
            axes.set_subplotspec(place)
        width, height = 3.2 * columns + _LEGEND_INCHES, 2.7 * rows + 0.5
        figure.suptitle(title)
        if marks := {
            a.get_label(): a for axes in drawn for a in axes.get_legend_handles_labels()[0]
        }:
            legend = figure.legend(marks.values(), marks, loc="outside right center", frameon=False)
            legend_width, legend_height = legend.get_window_extent().size / figure.dpi
            height = max(height, legend_height + 0.8)
            if legend_width > _LEGEND_INCHES:
                width = max(width, 1.1 * height * columns / rows + legend_width)
        figure.set_size_inches(width, height)
    return True
