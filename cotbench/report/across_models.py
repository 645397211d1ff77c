"""Figures of many cases at once: each claim's effect across models, and every verdict."""

from collections.abc import Iterable, Mapping, Sequence
from textwrap import fill, shorten
from typing import Any

import numpy as np

from cotbench.core.chart import Chart, Series, Spot
from cotbench.core.results import CaseResult
from cotbench.core.table import rounded
from cotbench.judging.slices import claims_effects
from cotbench.measures import MEASURES
from cotbench.measures.activation import counts_neurons
from cotbench.report.compared import bounds, effect_spot
from cotbench.report.drawing import Output
from cotbench.report.flags import short_flags
from cotbench.report.markdown import Markdown
from cotbench.report.wording import effect_and_interval, in_words
from cotbench.stats import intervals
from cotbench.stats.verdict import ALPHA

_MOST_PANELS = 24
_MOST_LINES = 100  # More rows or columns than this could not be read.
MEAN = "mean of these"
_WORST_FIRST = ("refuted", "error", "inconclusive", "unmeasurable", "supported")
_CAPTION = "Each effect with its interval. The dashed line is the claim's bound, and a hollow mark has a flag."
_NEURONS = " Neuron counts of different architectures are not comparable in size."


def across_models(
    cases: Sequence[CaseResult], sizes: Mapping[str, int], output: Output, name: str
) -> Markdown:
    """Draw a forest plot for each suite and task that several models have, unless there are too many.

    With the models' `sizes`, a second figure sets the effects against them.
    """
    panels = by_task(cases)
    panels = panels if len(panels) <= _MOST_PANELS else []
    caption = _CAPTION + _NEURONS * any(counts_neurons(panel[0].measure) for panel in panels)
    forests = [_forest(panel, caption) for panel in panels]
    sized = [chart for panel in panels if (chart := against_size(panel, sizes))]
    figures = [
        output.figure(name, "Effects across models", forests),
        output.figure(f"{name}-by-size", "Effects against the models' sizes", sized),
    ]
    return Markdown("\n\n".join(filter(None, figures)))


def by_task(cases: Sequence[CaseResult]) -> list[list[CaseResult]]:
    """Group the cases that have an estimate, where several models share a suite and a task."""
    groups: dict[tuple[str, str], list[CaseResult]] = {}
    for case in (case for case in cases if case.estimate is not None):
        groups.setdefault((case.suite, case.task), []).append(case)
    return [group for group in groups.values() if group[1:]]


def holds_on(cases: Sequence[CaseResult]) -> str:
    """Say on which models one suite's claim holds. It must hold on every task that was measured."""
    outcomes: dict[str, list[str]] = {}
    for model in (models := dict.fromkeys(case.model for case in cases)):
        of_model = [case for case in cases if case.model == model and case.verdict != "measured"]
        judged = [case for case in of_model if case.verdict != "unmeasurable"] or of_model
        worst = min((case.verdict for case in judged), key=_WORST_FIRST.index, default="")
        tasks = [case.task for case in judged if case.verdict == worst]
        where = f" ({', '.join(tasks)})" if len(tasks) < len(judged) else ""
        outcomes.setdefault(worst, []).append(model + where)
    if len(models) < 2 or "" in outcomes:
        return ""
    rest = (f"{w} on {', '.join(outcomes[w])}" for w in _WORST_FIRST[:-1] if w in outcomes)
    held = len(outcomes.get("supported", ()))
    return "; ".join([f"It holds on {held} of {len(models)} models", *rest]) + "."


def over_the_models(cases: Sequence[CaseResult]) -> CaseResult | None:
    """One task's mean effect over its models, if the unit means the same on each.

    The models share their items, so the interval is over those, and is about these models alone.
    """
    first, effects = cases[0], [found for case in cases for found in claims_effects(case)]
    needs = {MEASURES[name].needs if name in MEASURES else None for name in first.measures}
    claims = {(c.statistic, *c.measures, c.judge and c.judge.digest, *c.items) for c in cases}
    is_one_unit = first.display.factor == 100 and needs <= {None, "forced probabilities"}
    has_seeds = any(case.table.rows(arm, case.measure)[1:] for case in cases for arm in case.arms)
    if not is_one_unit or len(claims) > 1 or len(effects) < len(cases) or has_seeds:
        return None
    values = np.mean([found.values for found in effects], axis=0)
    if (kept := np.isfinite(values)).sum() < 2:
        return None
    ends = intervals.mean(values[kept], ALPHA, effects[0].clusters[kept], binary=False)
    least = -1 if first.display.signed else 0
    found = dict(zip(("estimate", "low", "high"), map(rounded, ends.within(least, 1)), strict=True))
    return first.model_copy(
        update=found | {"model": MEAN, "verdict": "measured", "n": int(kept.sum()), "arms": {}}
    )


def pooled_sentence(mean: CaseResult, models: int) -> str:
    return (
        f"On {mean.task}, the mean over these {models} models is {effect_and_interval(mean)}, "
        f"on {mean.n:,} shared items. That 95% interval is about these models, and not about others."
    )


def pooled_in_words(cases: Sequence[CaseResult]) -> str:
    return " ".join(
        pooled_sentence(mean, len(panel))
        for panel in by_task(cases)
        if (mean := over_the_models(panel))
    )


def _chart(cases: Sequence[CaseResult], xs: Iterable[float], **keys: Any) -> Chart:
    first = cases[0]
    statistic = shorten(f"{first.task}: {first.statistic}", 42)
    return Chart(
        up=first.display.unit or in_words(first.measure),
        series=_by_verdict(cases, map(effect_spot, xs, cases)),
        rules=bounds(first),
        title=f"{fill(first.claim or first.suite, 38)}\n{statistic}",
        **keys,
    )


def _forest(cases: Sequence[CaseResult], caption: str) -> Chart:
    cases = [*cases, *filter(None, [over_the_models(cases)])]
    models = [case.model for case in cases]
    return _chart(cases, range(len(cases)), across="", ticks=models, sideways=True, caption=caption)


def against_size(cases: Sequence[CaseResult], sizes: Mapping[str, int]) -> Chart | None:
    sized = [case for case in cases if case.model in sizes]
    if len({sizes[case.model] for case in sized}) < 2:
        return None
    millions = (round(sizes[case.model] / 1e6, 3) for case in sized)
    caption = "Each point is one model. Models differ in more than their size."
    return _chart(
        sized, millions, across="million parameters, log scale", log=True, caption=caption
    )


def overview(cases: Sequence[CaseResult], output: Output) -> Markdown:
    """Draw a panel for each model, with a row for each suite and a column for each task."""
    models = list(dict.fromkeys(case.model for case in cases))
    suites = list(dict.fromkeys(case.suite for case in cases))
    tasks = list(dict.fromkeys(case.task for case in cases))
    charts = []
    for model in models if max(len(suites), len(models) * len(tasks)) <= _MOST_LINES else ():
        of_model = [case for case in cases if case.model == model]
        spots = (Spot(tasks.index(case.task), suites.index(case.suite)) for case in of_model)
        charts.append(Chart("", "", _by_verdict(of_model, spots), tasks, suites, title=model))
    return output.figure("verdicts", "Verdicts by suite, task and model", charts)


def _by_verdict(cases: Sequence[CaseResult], spots: Iterable[Spot]) -> list[Series]:
    groups: dict[tuple[str, bool, bool], list[tuple[Spot, CaseResult]]] = {}
    for case, spot in zip(cases, spots, strict=True):
        unbounded = case.estimate is not None and None in case.ends
        flagged = case.model != MEAN and bool(short_flags(case))
        groups.setdefault((case.verdict, flagged, unbounded), []).append((spot, case))
    return [
        Series(
            (MEAN if points[0][1].model == MEAN else verdict)
            + ", flagged" * flagged
            + ", unbounded" * unbounded,
            [spot for spot, _ in points],
            "dots",
            verdict,
            flagged,
            [{"model": case.model} for _, case in points],
        )
        for (verdict, flagged, unbounded), points in sorted(
            groups.items(), key=lambda pair: pair[0]
        )
    ]
