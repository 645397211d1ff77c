"""A chart as a value. Any package can give one, and the report and the explorer both draw it."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from cotbench.core.details import Curves
from cotbench.core.results import CaseResult


class Spot(NamedTuple):
    """A point of a chart, with the ends of any interval around its height."""

    x: float
    y: float
    low: float | None = None
    high: float | None = None


@dataclass(frozen=True)
class Series:
    name: str  # Series of one name look alike. One with no name is left out of the legend.
    points: Sequence[Spot]
    # A line has a band for its intervals. An area's band only shades it, and is no interval.
    look: Literal["line", "area", "dots", "bars"] = "line"
    verdict: str = ""  # A series that stands for a verdict has that verdict's colour and shape.
    hollow: bool = False
    # In the explorer, each point leads to the replies that its view selects.
    views: Sequence[Mapping[str, str]] = ()


@dataclass(frozen=True)
class Chart:
    across: str
    up: str
    series: Sequence[Series]
    ticks: Sequence[str] = ()  # The labels of x = 0, 1, 2 and so on, where x is no quantity.
    rows: Sequence[str] = ()  # The labels of y = 0, 1, 2 and so on, from the top down.
    log: bool = False  # Whether x is on a log scale.
    span: Sequence[float] = ()  # Heights that the chart must reach, whatever its points are.
    rules: Sequence[float] = ()  # Heights that have a line across the chart.
    band: Sequence[float] = ()  # The two ends of an interval that is shaded across the chart.
    mark: tuple[int, int, str] | None = None  # A stretch of the ticks, and what it is.
    title: str = ""
    caption: str = ""
    sideways: bool = False  # Whether the ticks run down the side, as in a forest plot.
    of_the_verdict: bool = False  # Whether it has just the items that the verdict rests on.


ChartFunction = Callable[[CaseResult, Curves], Iterable[Chart]]
CHARTS: dict[str, ChartFunction] = {}


def chart(function: ChartFunction) -> ChartFunction:
    """Let a suite name `function(case, curves)` under `show`. Its docstring is the caption."""
    CHARTS[function.__name__] = function
    return function
