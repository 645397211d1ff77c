"""A case's lines as charts: against their levels or k, and against their cost."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from cotbench.core.chart import Chart, Series, Spot, chart
from cotbench.core.details import Curves
from cotbench.core.evidence import Line
from cotbench.core.results import CaseResult

_CAPTION = "Each mean has its own 95% interval. Arms share their items, so bands that overlap can still differ."
_LEAST_COST_RATIO = 1.05  # Costs that are closer together than this make no curve.


@chart
def curve(case: CaseResult, curves: Curves) -> list[Chart]:
    """Each arm as a line with its band: against its sweep's levels or k, and against its cost."""
    caption = _CAPTION + (" Labels do not correct these." if case.correction else "")
    groups: dict[tuple[str, bool], list[Line]] = {}
    for line in case.lines:
        groups.setdefault(("k" if _is_by_k(line) else line.measure, line.is_difference), []).append(
            line
        )
    return [
        replace(panel, caption=caption)
        for lines in groups.values()
        for panel in _charts(lines, case)
    ]


def _is_by_k(line: Line) -> bool:
    return line.measure.endswith("_at_K")


def _view(line: Line, label: str, case: CaseResult) -> dict[str, str]:
    """The arm of a point, or the two arms of a difference."""
    names = line.name.split(" - ") if line.is_difference else [line.name]
    arms = (level if (level := f"{name}@{label}") in case.arms else name for name in names)
    return dict(zip(("right", "left"), arms, strict=False), measure=line.measure)


def _charts(lines: Sequence[Line], case: CaseResult) -> Iterator[Chart]:
    measures = list(dict.fromkeys(line.measure for line in lines))
    by_k, factor = _is_by_k(lines[0]), 100 if lines[0].share else 1
    is_difference = lines[0].is_difference
    unit = ["points" if is_difference else "%"] * (factor == 100)
    up, rules = (
        "difference in " * is_difference + ", ".join([*measures, *unit]),
        [0] * is_difference,
    )

    def series(line: Line, xs: Sequence[float | None]) -> Series:
        """Make a line's series. A plain arm has one point, which is repeated at each x."""
        points = line.points * (len(xs) // len(line.points))
        ends = ((point.estimate, point.low, point.high) for point in points)
        return Series(
            f"{line.name}, {line.measure}" if measures[1:] else line.name,
            [
                Spot(x, factor * y, low and factor * low, high and factor * high)
                for x, (y, low, high) in zip(xs, ends, strict=True)
                if x is not None
            ],
            views=[
                _view(line, p.label, case) for x, p in zip(xs, points, strict=True) if x is not None
            ],
        )

    if by_k:
        drawn = [series(line, [float(point.label) for point in line.points]) for line in lines]
        yield Chart(lines[0].along, up, drawn, log=True)
    for across, ticks in dict.fromkeys(_axis(line) for line in lines if line.along and not by_k):
        on_axis = (line for line in lines if not line.along or _axis(line) == (across, ticks))
        yield Chart(
            across, up, [series(line, range(len(ticks))) for line in on_axis], ticks, rules=rules
        )
    for cost, items, per in (("tokens", 1, "an item"), ("dollars", 1000, "for 1,000 items")):
        drawn = [
            series(line, [items * (getattr(point, cost) or 0) or None for point in line.points])
            for line in lines
        ]
        spans = [[x for x, *_ in plotted.points] for plotted in drawn if plotted.points[1:]]
        spans = spans or [[x for plotted in drawn for x, *_ in plotted.points]]
        if (
            any(xs and max(xs) > _LEAST_COST_RATIO * min(xs) for xs in spans)
            and cost not in measures
        ):
            yield Chart(f"{cost} {per}, log scale", up, drawn, log=True)


def _axis(line: Line) -> tuple[str, tuple[str, ...]]:
    return line.along, tuple(point.label for point in line.points)
