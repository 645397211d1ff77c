"""What learningscape selected: its pools, its feature matrix and its sets."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np

from cotbench.core.results import file_name
from cotbench.report.exhibits.panels import save
from cotbench.report.markdown import Markdown, escape, table
from cotbench.report.section import Section, figure_files

_SIZES = ("drawn", "appropriate", "challenges", "corrected", "demonstrations")


def selection(section: Section) -> Iterator[Markdown]:
    """Learningscape's pools, feature matrix and sets."""
    for case in section.answered:
        for name, arm in case.arms.items():
            if not (found := arm.selection).get("features"):
                continue
            title = f"{name} on {case.task}, {case.model}"
            yield Markdown(f"**{escape(title)}**")
            yield table([[found[size] for size in _SIZES]], _SIZES)
            files, link = figure_files(section, title)
            save(files, title, [("", partial(_draw_matrix, found=found))])
            yield Markdown(f"![{escape(title)}]({link})")
            sets = [", ".join(str(row + 1) for row in rows) for rows in found["sets"]]
            yield table(
                [[str(i), rows] for i, rows in enumerate(sets, 1)], ["set", "demonstrations"]
            )
            saved = f"{case.folder}/{file_name(name)}"
            yield escape(f"The run saved these sets in {saved}, which --prompts reads.")


def _draw_matrix(axes: Any, found: dict[str, Any]) -> None:
    matrix = np.array([list(map(int, row)) for row in found["features"]]).T
    edges = [np.arange(size + 1) + 0.5 for size in matrix.shape[::-1]]
    axes.pcolormesh(*edges, matrix, cmap="Blues", vmin=-0.15, vmax=1.2, edgecolors="white")
    axes.set(xlabel="demonstration (dark: it corrects the challenge)", ylabel="challenge")
    axes.locator_params(integer=True)
