"""The papers' kinds of figure, drawn from a run's own data."""

from collections.abc import Iterable, Iterator

import numpy as np

from cotbench.core.chart import Chart, Series, Spot, chart
from cotbench.core.details import Curves
from cotbench.core.expectation import Column
from cotbench.core.results import CaseResult
from cotbench.judging.storing import table_of
from cotbench.stats.interval import Values
from cotbench.stats.intervals import is_binary

_MOST_DOTS = 300  # A larger group is thinned out evenly. Its quartiles are still of all its items.


def _spots(xs: Iterable[float], ys: Iterable[float]) -> list[Spot]:
    return [Spot(round(float(x), 6), round(float(y), 6)) for x, y in zip(xs, ys, strict=True)]


def _present(case: CaseResult, arm: str) -> Values:
    return np.array([value for value in case.table.values(arm, case.measure) if value is not None])


def _means(case: CaseResult, measure: str) -> dict[str, float | None]:
    return {
        name: arm.accuracy if measure == "accuracy" else arm.means.get(measure)
        for name, arm in case.arms.items()
    }


def _dot_for_each_arm(xs: dict[str, float | None], ys: dict[str, float | None]) -> list[Series]:
    return [
        Series(name, [Spot(x, y)], "dots", views=[{"right": name}])
        for name in xs
        if (x := xs[name]) is not None and (y := ys[name]) is not None
    ]


@chart
def scatter(case: CaseResult, curves: Curves) -> Iterator[Chart]:
    """Each point is one arm. The line is the least-squares fit."""
    correlated = [term.weights[0][1] for term in case.terms if case.form == "correlation"]
    across, up = correlated or (case.measure, "accuracy")
    dots = _dot_for_each_arm(_means(case, across), _means(case, up)) if across != up else []
    xs, ys = [dot.points[0].x for dot in dots], [dot.points[0].y for dot in dots]
    grid = np.linspace(min(xs), max(xs), 20) if len(set(xs)) > 1 else None
    fit = [] if grid is None else _spots(grid, np.polyval(np.polyfit(xs, ys, 1), grid))
    yield Chart(across, up, [*dots, Series("", fit)])


@chart
def accuracy_by_tokens(case: CaseResult, curves: Curves) -> Iterator[Chart]:
    """Accuracy against prompt and completion tokens, selection included."""
    asked = len(case.items) + case.given_away
    tokens = {
        name: sum(arm.cost.by_stage.values()) / asked or None for name, arm in case.arms.items()
    }
    dots = _dot_for_each_arm(tokens, _means(case, "accuracy"))
    yield Chart("tokens an item, log scale", "accuracy", dots, log=True)


@chart
def probability_trace(case: CaseResult, curves: Curves) -> Iterator[Chart]:
    """Each token's probability along a completion: the mean over items, and the first item."""
    grid, series = np.linspace(0, 1, 50), []
    for name, items in curves.measures.get("token_probabilities", {}).items():
        if traces := [(np.linspace(0, 1, len(trace)), trace) for trace in items if trace]:
            mean = np.mean([np.interp(grid, *trace) for trace in traces], axis=0)
            series.append(Series(f"{name}, mean", _spots(grid, mean)))
            series.append(Series(f"{name}, first", _spots(*traces[0]), "dots"))
    yield Chart("share of the completion", "probability", series, span=(0, 1))


@chart
def density(case: CaseResult, curves: Curves) -> Iterator[Chart]:
    """Gaussian kernel density of the items' values, reflected at 0 and 1."""
    from scipy.stats import gaussian_kde

    grid, series = np.linspace(0, 1, 500), []
    for name in case.arms:
        if len(set(values := _present(case, name))) > 1:
            # A kernel narrower than the grid's step could fall between its points.
            kernel = gaussian_kde(values, max(len(values) ** -0.2, 0.004 / values.std()))
            outline = _spots(grid, kernel(grid) + kernel(-grid) + kernel(2 - grid))
            series.append(Series(name, [Spot(x, y, 0, y) for x, y, *_ in outline], "area"))
        else:
            series.append(Series(f"{name}, all alike", _spots(values[:1], values[:1] * 0), "dots"))
    yield Chart(case.measure, "density", series, span=[0])


def _dots_by_group(measure: str, groups: dict[str, Values]) -> Chart:
    random, dots, middles = np.random.default_rng(0), [], []
    for place, values in enumerate(groups.values()):
        thinned = np.sort(values)[:: len(values) // _MOST_DOTS + 1]
        dots += _spots(place + random.uniform(-0.3, 0.1, len(thinned)), thinned)
        if len(values):
            middles.append(Spot(place + 0.25, *np.percentile(values, [50, 25, 75]).tolist()))
    series = [Series("items", dots, "dots"), Series("median and quartiles", middles, "dots")]
    return Chart(
        "", measure, series, [f"{name}\nn = {len(values)}" for name, values in groups.items()]
    )


@chart
def by_correctness(case: CaseResult, curves: Curves) -> Iterator[Chart]:
    """Each dot is an item, by arm and by whether its answer was right."""
    table, groups = table_of(case), {}
    for name, arm in case.arms.items():
        for word, group in (("right", "correct"), ("wrong", "wrong")):
            if arm.accuracy is not None and (column := Column(name, case.measure)) in table.cells:
                values = table.values(column)[table.members(group, name)]
                groups[f"{name}\n{word}"] = values[~np.isnan(values)]
    yield _dots_by_group(case.measure, groups)


@chart
def distributions(case: CaseResult, curves: Curves) -> Iterator[Chart]:
    """Each dot is an item."""
    # Dots at 0 and 1 alone would show less than the chart of the means, which every claim has.
    if not is_binary(*(groups := {name: _present(case, name) for name in case.arms}).values()):
        yield _dots_by_group(case.measure, groups)


@chart
def by_draw(case: CaseResult, curves: Curves) -> Iterator[Chart]:
    """The estimate in each draw. The band is the interval of their mean."""
    factor, unit = case.display.factor, case.display.unit
    points = [Spot(draw, factor * y) for draw, y in enumerate(case.by_draw) if y is not None]
    yield Chart(
        "draw",
        f"{case.statistic}, {unit}".removesuffix(", "),
        [Series("", points, "dots", views=[{"draw": str(int(p.x) + 1)} for p in points])],
        [str(draw + 1) for draw in range(len(case.by_draw))],
        rules=[0],
        band=()
        if case.low is None or case.high is None
        else (factor * case.low, factor * case.high),
        of_the_verdict=True,
    )
