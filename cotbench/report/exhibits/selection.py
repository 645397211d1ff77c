"""What learningscape selected: its pools, its feature matrix and its sets."""

from collections.abc import Iterator

from cotbench.core.chart import Chart, Series, Spot, chart
from cotbench.core.details import Curves
from cotbench.core.results import CaseResult, file_name
from cotbench.report.markdown import Markdown, escape, table
from cotbench.report.section import Section

_SIZES = ("drawn", "appropriate", "challenges", "corrected", "demonstrations")


@chart
def selection(case: CaseResult, curves: Curves) -> Iterator[Chart]:
    """Learningscape's feature matrix. A dot marks a demonstration that corrects a challenge."""
    for name, arm in case.arms.items():
        points = [
            Spot(demonstration, challenge)
            for demonstration, row in enumerate(arm.selection.get("features") or (), 1)
            for challenge, corrects in enumerate(row, 1)
            if int(corrects)
        ]
        yield Chart("demonstration", "challenge", [Series("", points, "dots")], title=name)


def pools_and_sets(section: Section) -> Iterator[Markdown]:
    arms = ((case, name, arm) for case in section.answered for name, arm in case.arms.items())
    for case, name, arm in arms:
        if arm.selection.get("features"):
            yield Markdown(f"**{escape(f'{name} on {case.task}, {case.model}')}**")
            yield table([[arm.selection[size] for size in _SIZES]], _SIZES)
            sets = (", ".join(str(row + 1) for row in rows) for rows in arm.selection["sets"])
            yield table(enumerate(sets, 1), ["set", "demonstrations"])
            saved = f"{case.folder}/{file_name(name)}"
            yield escape(f"The run saved these sets in {saved}, which --prompts reads.")
