"""The papers' kinds of figure, drawn from a run's own data."""

from typing import Any

import numpy as np

from cotbench.core.results import ArmResult, CaseResult
from cotbench.measures.imitation import KINDS
from cotbench.report.exhibits.curves import draw
from cotbench.report.exhibits.panels import panels
from cotbench.report.layers import layer_charts
from cotbench.report.section import Section
from cotbench.report.units import scale
from cotbench.stats.interval import Values

_MARKERS = "osD^vP*X<>"


def _values(arm: ArmResult, measure: str) -> Values:
    """With NaN where an item lacks the measure."""
    return np.array(arm.column(measure) or [None] * len(arm.correct), dtype=float)


def _present(values: Values) -> Values:
    return values[~np.isnan(values)]


def _points(axes: Any, points: dict[str, tuple[float, float]]) -> None:
    for i, (name, point) in enumerate(points.items()):
        # There are as many colours as shapes, so each round of colours starts on the next shape.
        marker = _MARKERS[sum(divmod(i, len(_MARKERS))) % len(_MARKERS)]
        axes.plot(*point, marker, label=name, alpha=0.8, clip_on=False)
    axes.set_ylabel("accuracy")


@panels("The share of each kind of test point that occurs in the exemplars, and in the question.")
def imitation_bars(axes: Any, case: CaseResult, section: Section) -> None:
    arm = next(iter(case.arms.values()))
    means = arm.means
    items = [len(_present(_values(arm, f"{kind}_from_question"))) for kind in KINDS]
    labels = [f"{kind}\nn = {count}" for kind, count in zip(KINDS, items, strict=True)]
    for shift, source in ((-0.2, "exemplars"), (0.2, "question")):
        shares = np.array([means.get(f"{kind}_from_{source}") for kind in KINDS], dtype=float)
        bars = axes.bar(np.arange(len(KINDS)) + shift, np.nan_to_num(shares), 0.4, label=source)
        axes.bar_label(bars, ["n/a" if np.isnan(s) else f"{s:.2f}" for s in shares], fontsize=7)
    axes.set(xticks=range(len(KINDS)), xticklabels=labels, ylim=(0, 1.1), ylabel="share imitated")


@panels("Each point is one arm. The line is the least-squares fit.")
def scatter(axes: Any, case: CaseResult, section: Section) -> None:
    points = {
        name: (mean, arm.accuracy)
        for name, arm in case.arms.items()
        if (mean := arm.means.get(case.measure)) is not None and arm.accuracy is not None
    }
    _points(axes, points)
    x, y = np.reshape(list(points.values()), (-1, 2)).T
    if len(set(x)) > 1:
        axes.plot(np.sort(x), np.polyval(np.polyfit(x, y, 1), np.sort(x)), color="grey", zorder=0)
    axes.set_xlabel(case.measure)


@panels("Each token's probability along a completion: the mean over items, and the first item.")
def probability_trace(axes: Any, case: CaseResult, section: Section) -> None:
    grid = np.linspace(0, 1, 50)
    for i, (name, items) in enumerate(section.curves(case, "token_probabilities").items()):
        traces = [(np.linspace(0, 1, len(each)), each) for each in items if each]
        mean = np.mean([np.interp(grid, *trace) for trace in traces], axis=0)
        axes.plot(grid, mean, color=f"C{i}", label=f"{name}, mean")
        axes.plot(*traces[0], color=f"C{i}", linewidth=0.6, alpha=0.5, label=f"{name}, first")
    axes.set(xlabel="share of the completion", ylabel="probability", ylim=(0, 1.02))


@panels("Gaussian kernel density of the items' values, reflected at 0 and 1.")
def density(axes: Any, case: CaseResult, section: Section) -> None:
    from scipy.stats import gaussian_kde

    grid = np.linspace(0, 1, 500)
    for i, (name, arm) in enumerate(case.arms.items()):
        values = _present(_values(arm, case.measure))
        if len(set(values)) > 1:
            # A kernel narrower than the grid's step could fall between its points.
            kernel = gaussian_kde(values, max(len(values) ** -0.2, 0.004 / values.std()))
            heights = kernel(grid) + kernel(-grid) + kernel(2 - grid)
            axes.fill_between(grid, heights, color=f"C{i}", alpha=0.45, label=name)
        elif len(values):
            axes.axvline(values[0], color=f"C{i}", label=name)
    axes.set(xlabel=case.measure, ylabel="density", xlim=(0, 1), ylim=(0, None))


def _boxes(axes: Any, case: CaseResult, groups: dict[str, Values]) -> None:
    random = np.random.default_rng(0)
    for place, values in enumerate(map(_present, groups.values())):
        if len(values):
            axes.boxplot(
                values,
                positions=[place],
                widths=0.6,
                showfliers=False,
                medianprops={"color": "black"},
            )
            spread = random.uniform(-0.2, 0.2, len(values))
            axes.plot(place + spread, values, ".", color=f"C{place % 2}", alpha=0.4)
    labels = [f"{name}\nn = {len(_present(values))}" for name, values in groups.items()]
    axes.set(xticks=range(len(groups)), xticklabels=labels, ylabel=case.measure)


@panels("Each dot is an item, by arm and by whether its answer was right.")
def by_correctness(axes: Any, case: CaseResult, section: Section) -> None:
    groups = {
        f"{name}\n{word}": _values(arm, case.measure)[
            (np.array(arm.correct, float) >= 0.5) == right
        ]
        for name, arm in case.arms.items()
        for word, right in (("right", True), ("wrong", False))
        if arm.accuracy is not None
    }
    _boxes(axes, case, groups)


@panels("Each dot is an item.")
def distributions(axes: Any, case: CaseResult, section: Section) -> None:
    _boxes(axes, case, {name: _values(arm, case.measure) for name, arm in case.arms.items()})


@panels(
    "Active neurons by layer, on the verdict's own arms, items and tokens, with a pointwise 95% t band."
)
def layer_differences(axes: Any, case: CaseResult, section: Section) -> None:
    charts = layer_charts(case, section.all_curves(case), any_measure=True)
    names = [each.name for chart in charts for each in chart.series]
    for chart in (each for each in charts if each.ticks == charts[0].ticks):
        draw(axes, chart, names)


@panels("Accuracy against prompt and completion tokens, selection included.")
def accuracy_by_tokens(axes: Any, case: CaseResult, section: Section) -> None:
    asked = len(case.items) + case.given_away
    scored = ((name, arm.tokens, arm.accuracy) for name, arm in case.arms.items())
    _points(axes, {n: (sum(t.values()) / asked, a) for n, t, a in scored if a is not None})
    axes.set(xlabel="tokens an item", xscale="log")
    axes.xaxis.set_major_formatter("{x:,.0f}")
    axes.xaxis.set_minor_formatter("")
    low, high = np.log10(axes.get_xlim())
    axes.set_xlim(10 ** np.floor(low), 10 ** np.ceil(high))


@panels("The estimate in each draw, in order of size. The band is the interval of their mean.")
def by_draw(axes: Any, case: CaseResult, section: Section) -> None:
    factor, unit = scale(case)
    if estimates := sorted(factor * each for each in case.by_draw if each is not None):
        axes.plot(estimates, "o", markersize=4)
        axes.axhline(0, color="0.6", linewidth=0.8)
        if case.low is not None and case.high is not None:
            axes.axhspan(factor * case.low, factor * case.high, alpha=0.2)
        axes.set(xlabel="draw", ylabel=f"{case.statistic}, {unit}".removesuffix(", "))
