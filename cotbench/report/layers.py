"""Active neurons by layer, as the verdict has them: its own measure, arms and items."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from cotbench.core.details import Curves
from cotbench.core.evidence import Term
from cotbench.core.results import CaseResult
from cotbench.measures import MEASURES
from cotbench.measures.activation import later_layers
from cotbench.report.charts import Chart, Series
from cotbench.stats.bands import band
from cotbench.stats.interval import Values

_ALL_LAYERS = "layer_neurons"


class ByLayer(NamedTuple):
    """The numbers behind a measure of neurons."""

    values: dict[str, Values]  # by arm: items x layers, NaN for an item without them
    first: int | None  # the number of the first of those layers, if it is known
    counted: range  # the places among them that the measure takes


def counts_neurons(measure: str) -> bool:
    return measure in MEASURES and MEASURES[measure].needs == "neuron counts"


def by_layer(measure: str, arms: Sequence[str], curves: Curves) -> ByLayer | None:
    """All layers, where the measure is of the same tokens as those. Else its own."""
    own, whole = (_matrices(curves, name, arms) for name in (measure, _ALL_LAYERS))
    if not own:  # a total has no layers of its own
        is_total = whole and measure == "total_neurons"
        return ByLayer(whole, 0, range(whole[arms[0]].shape[1])) if is_total else None
    size = own[arms[0]].shape[1]
    layers = curves.layers.get(arms[0]) or (whole[arms[0]].shape[1] if whole else 0)
    first = layers - size if measure.startswith("later") else 0
    parts = ((whole[arm][:, first : first + size], own[arm]) for arm in arms if whole)
    if whole and all(np.allclose(*pair, atol=1e-3, equal_nan=True) for pair in parts):
        return ByLayer(whole, 0, range(first, first + size))
    return ByLayer(own, first if first >= 0 else None, range(size))


def _matrices(curves: Curves, measure: str, arms: Sequence[str]) -> dict[str, Values]:
    """Empty unless all the arms have it, with as many layers."""
    lists = [curves.measures.get(measure, {}).get(arm, []) for arm in arms]
    if len(sizes := {len(each) for own in lists for each in own if each}) != 1 or not all(lists):
        return {}
    blank = [np.nan] * min(sizes)
    return {
        arm: np.array([each or blank for each in own]) for arm, own in zip(arms, lists, strict=True)
    }


def layer_charts(case: CaseResult, curves: Curves, any_measure: bool = False) -> list[Chart]:
    """With `any_measure`, a case about something else gets the layers of its arms all the same."""
    terms = case.terms if case.form == "difference" else []
    if any(term.group and term.places is None for term in terms) or not terms:
        return []
    if not all(map(counts_neurons, case.measures)):
        if not any_measure:
            return []
        terms = [
            t.model_copy(update={"weights": [(a, _ALL_LAYERS, w) for a, _, w in t.weights]})
            for t in terms
        ]
    if len(terms) > 2 or any(term.scale not in ("mean", "trend") or term.per for term in terms):
        return [chart for term in terms for chart in _chart(case, curves, [term])]
    return _chart(case, curves, terms)


def _chart(case: CaseResult, curves: Curves, terms: Sequence[Term]) -> list[Chart]:
    """The first term less any second. Over two groups of items, each is drawn too."""
    measures = {measure for term in terms for _, measure, _ in term.weights}
    arms = list(dict.fromkeys(arm for term in terms for arm, _, _ in term.weights))
    if len(measures) > 1 or (found := by_layer(min(measures), arms, curves)) is None:
        return []
    sides = [_summed(case, term, found) for term in terms]
    lines = {" less ".join(map(_label, terms)): [sides[0], *(-each for each in sides[1:])]}
    if len({term.group for term in terms}) > 1:
        lines |= {_label(term): [side] for term, side in zip(terms, sides, strict=True)}
    else:
        lines = {name: [np.sum(parts, axis=0)] for name, parts in lines.items()}
    if any(np.isfinite(part[:, 0]).sum() < 2 for parts in lines.values() for part in parts):
        return []
    clusters, size = (
        case.draw_of_items or case.clusters or range(len(case.items)),
        sides[0].shape[1],
    )
    series = [
        Series(name, [(place, *own) for place, own in enumerate(band(parts, np.array(clusters)))])
        for name, parts in lines.items()
    ]
    marked, said = found.counted, "the layers that the verdict counts"
    if len(marked) == size:
        marked, said = (
            range(size - later_layers(size), size) if found.first == 0 else range(0),
            "the last third",
        )
    numbers = range(-size, 0) if found.first is None else range(found.first, found.first + size)
    across = "layer, from 0" if found.first is not None else "layer, back from the end"
    mark = (marked.start, marked.stop - 1, said) if marked else None
    up = "active neurons" + (' on "answer is"' if min(measures).endswith("answer_is") else "")
    return [Chart(across, up, series, list(map(str, numbers)), mark, zero=len(arms) > 1)]


def _summed(case: CaseResult, term: Term, found: ByLayer) -> Values:
    summed = np.sum([weight * found.values[arm] for arm, _, weight in term.weights], axis=0)
    kept = np.full(len(case.items), term.places is None)
    kept[term.places or []] = True
    kept[[place for places in case.left_out.values() for place in places]] = False
    return np.where(kept[:, None], np.abs(summed) if term.scale == "gap" else summed, np.nan)


def _label(term: Term) -> str:
    arms = " - ".join(arm for arm, _, _ in term.weights)
    arms = {"trend": "the trend", "gap": f"the size of {arms}"}.get(term.scale, arms)
    return f"{arms} ({term.group})" if term.group else arms
