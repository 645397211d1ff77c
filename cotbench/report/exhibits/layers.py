"""Active neurons by layer, as the verdict has them: its own measure, arms and items."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from cotbench.core.chart import Chart, Series, Spot, chart
from cotbench.core.details import Curves
from cotbench.core.evidence import Term
from cotbench.core.expectation import Column
from cotbench.core.results import CaseResult
from cotbench.judging.storing import table_of
from cotbench.judging.table import Table
from cotbench.measures.activation import counts_neurons, later_layers
from cotbench.stats.bands import band
from cotbench.stats.interval import Values

ALL_LAYERS = "layer_neurons"


class Layers(NamedTuple):
    """The layers that are drawn for a measure of neurons."""

    measure: str  # The measure whose curves they are.
    size: int
    first: int | None  # The number of the first of them, if that is known.
    counted: range  # The places among them that the verdict's measure takes.

    def of(self, table: Table, weights: Sequence[tuple[str, float]]) -> Values:
        """Return items x layers of a weighted sum of arms, with NaN for an item that one lacks."""
        sums = table.sums(tuple((Column(arm, self.measure), weight) for arm, weight in weights))
        return np.array([np.broadcast_to(numbers, self.size) for numbers in sums])


def layers_of(measure: str, arms: Sequence[str], table: Table, curves: Curves) -> Layers | None:
    """Choose the layers to draw for a measure.

    They are all the layers if the measure is of the same tokens as those, and otherwise its own.
    """
    size, depth = (_shared_size(curves, name, arms) for name in (measure, ALL_LAYERS))
    whole = Layers(ALL_LAYERS, depth, 0, range(depth))
    if not size:
        return whole if depth and measure == "total_neurons" else None
    first = (curves.layers.get(arms[0]) or depth) - size if measure.startswith("later") else 0
    part = Layers(measure, size, first if first >= 0 else None, range(size))
    pairs = (
        (whole.of(table, [(arm, 1)])[:, first : first + size], part.of(table, [(arm, 1)]))
        for arm in arms
    )
    if depth and all(np.allclose(*pair, atol=1e-3, equal_nan=True) for pair in pairs):
        return whole._replace(counted=range(first, first + size))
    return part


def _shared_size(curves: Curves, measure: str, arms: Sequence[str]) -> int:
    """Count the layers of a measure's curves. It is 0 unless all the arms have as many."""
    by_arm = [curves.measures.get(measure, {}).get(arm, []) for arm in arms]
    sizes = {len(curve) for items in by_arm for curve in items if curve}
    return min(sizes) if len(sizes) == 1 and all(by_arm) else 0


@chart
def layer_differences(case: CaseResult, curves: Curves) -> Iterator[Chart]:
    """Active neurons by layer, on the verdict's own arms, items and tokens, with a pointwise 95% t band."""
    terms, table = case.terms if case.form == "difference" else [], table_of(case, curves)
    if any(term.group and term.places is None for term in terms) or not terms:
        return
    apart = len(terms) > 2 or any(term.scale not in ("mean", "trend") or term.per for term in terms)
    for together in [[term] for term in terms] if apart else [terms]:
        measures = {measure for term in together for _, measure, _ in term.weights}
        # A claim about something else gets all the layers of its arms.
        measure, *others = measures if all(map(counts_neurons, case.measures)) else [ALL_LAYERS]
        arms = list(dict.fromkeys(arm for term in together for arm, _, _ in term.weights))
        if not others and (layers := layers_of(measure, arms, table, curves)):
            series = _series(case, table, together, layers)
            yield _chart(series, layers, measure, rules=[0] if arms[1:] else [])


def _series(case: CaseResult, table: Table, terms: Sequence[Term], layers: Layers) -> list[Series]:
    """Make the series of the first term less any second.

    If they are over two groups of items, each term gets a series too.
    """
    sides = [_summed(case, table, term, layers) for term in terms]
    signed, name = [sides[0], *(-side for side in sides[1:])], " minus ".join(map(_label, terms))
    lines = {name: [np.sum(signed, axis=0)]}
    if len({term.group for term in terms}) > 1:
        lines = {name: signed} | {
            _label(term): [side] for term, side in zip(terms, sides, strict=True)
        }
    if any(np.isfinite(part[:, 0]).sum() < 2 for parts in lines.values() for part in parts):
        return []
    return [
        Series(name, [Spot(place, *ends) for place, ends in enumerate(band(parts, table.clusters))])
        for name, parts in lines.items()
    ]


def _summed(case: CaseResult, table: Table, term: Term, layers: Layers) -> Values:
    kept = np.full(len(case.items), term.places is None)
    kept[term.places or []] = True
    kept[[place for places in case.left_out.values() for place in places]] = False
    summed = layers.of(table.only(kept), [(arm, weight) for arm, _, weight in term.weights])
    return np.abs(summed) if term.scale == "gap" else summed


def _chart(series: list[Series], layers: Layers, measure: str, rules: list[float]) -> Chart:
    _, size, first, marked = layers
    words = "the layers that the verdict counts"
    if len(marked) == size:
        marked, words = (
            range(size - later_layers(size), size if first == 0 else 0),
            "the last third",
        )
    return Chart(
        "layer, back from the end" if first is None else "layer, from 0",
        "active neurons" + (' on "answer is"' if measure.endswith("answer_is") else ""),
        series,
        list(map(str, range(-size, 0) if first is None else range(first, first + size))),
        rules=rules,
        mark=(marked.start, marked.stop - 1, words) if marked else None,
        of_the_verdict=True,
    )


def _label(term: Term) -> str:
    arms = " - ".join(arm for arm, _, _ in term.weights)
    arms = {"trend": "the trend", "gap": f"the size of {arms}"}.get(term.scale, arms)
    return f"{arms} ({term.group})" if term.group else arms
