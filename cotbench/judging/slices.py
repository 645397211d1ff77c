"""Where a difference lies: the effect by the user's columns, the task and the question's length."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from cotbench.core.details import ItemColumns
from cotbench.core.expectation import Column
from cotbench.core.results import CaseResult
from cotbench.core.table import rounded
from cotbench.judging.changes import Pairs
from cotbench.judging.storing import table_of
from cotbench.judging.table import Mask
from cotbench.stats import intervals
from cotbench.stats.bands import band
from cotbench.stats.interval import Labels, Values
from cotbench.stats.slices import differing
from cotbench.stats.verdict import ALPHA

LENGTH, TASK = "question length", "task"
FEWEST_ITEMS, _MOST_VALUES = 10, 100
_FEW_NUMBERS = 12  # A column with more different numbers is cut into thirds.
_MANY_ITEMS = 500  # On more, resampling is slow, and gives what a t interval does.


class Effects(NamedTuple):
    """An effect as two sides, with a value for each of a case's items, or NaN."""

    name: str
    measure: str
    gate_arm: str | None  # It is set if the sides are that arm's two runs.
    ahead: Values
    behind: Values | None
    clusters: Labels

    @property
    def values(self) -> Values:
        return self.ahead if self.behind is None else self.ahead - self.behind


class Slice(NamedTuple):
    of: Effects
    column: str
    value: str
    members: Mask
    estimate: float
    low: float | None  # The interval is at 95%, and only describes the slice.
    high: float | None
    n: int
    differs: bool


def claims_effects(case: CaseResult) -> list[Effects]:
    """The verdict's own effect, if it is a mean over items."""
    terms = case.terms
    plain = all(term.scale in ("mean", "trend") and not term.per for term in terms)
    if not (case.side and case.form == "difference" and plain and len(terms) in (1, 2)):
        return []
    if terms[0].group != terms[-1].group or case.correction:
        return []
    table = table_of(case).only(np.isin(np.arange(len(case.items)), case.used))
    ahead, behind, *_ = (
        *(
            np.sum(
                [weight * table.values(Column(arm, name)) for arm, name, weight in term.weights], 0
            )
            for term in terms
        ),
        None,
    )
    return [Effects(case.statistic, case.measures[0], None, ahead, behind, table.clusters)]


def gates_effects(case: CaseResult, pairs: Pairs) -> Effects:
    place_of = {item: place for place, item in enumerate(pairs.items)}
    at = np.array([place_of.get(item, -1) for item in case.items])
    now, before = (np.where(at < 0, np.nan, side[at]) for side in (pairs.new, pairs.old))
    name = f"{pairs.arm} against the baseline"
    return Effects(name, pairs.measure, pairs.arm, now, before, np.array(pairs.draws)[at])


def slices_of(
    cases: Sequence[tuple[CaseResult, ItemColumns, Sequence[Effects]]],
) -> list[list[Slice]]:
    """Slice each case's effects. All the slices together name one by chance at most 5% of the time."""
    cut = [
        [(one, column, parts) for one in effects for column, parts in _columns(case, known, one)]
        for case, known, effects in cases
    ]
    alpha = ALPHA / max(sum(len(parts) for of_case in cut for *_, parts in of_case), 1)
    return [[found for column in of_case for found in _judged(*column, alpha)] for of_case in cut]


def _columns(
    case: CaseResult, known: ItemColumns, effects: Effects
) -> Iterator[tuple[str, dict[str, Mask]]]:
    present = np.isfinite(effects.values)
    tasks = [task.task for task in case.by_task for _ in range(task.size)]
    by_column = [(name, _values(cells)) for name, cells in known.columns.items()]
    by_column += [(TASK, _values(tasks)), (LENGTH, _thirds(np.array(known.lengths), " characters"))]
    for name, values in by_column:
        parts = {
            v: both for v, mask in values.items() if (both := mask & present).sum() >= FEWEST_ITEMS
        }
        if parts and max(mask.sum() for mask in parts.values()) <= present.sum() - FEWEST_ITEMS:
            yield name, parts


def _values(cells: Sequence[str]) -> dict[str, Mask]:
    """The items under each value. Spellings that differ only in case are one, as in `expect`."""
    spellings = {cell.casefold(): cell for cell in reversed(cells)}
    with suppress(ValueError):
        numbers = np.array([float(cell or "nan") for cell in cells])
        if len(spellings) > _FEW_NUMBERS:
            return _thirds(numbers, "")
    folded = np.array([cell.casefold() for cell in cells], object)
    ordered = sorted(spellings, key=lambda text: (len(text) * text.isdecimal(), text))
    few = ordered if len(ordered) <= _MOST_VALUES else ()
    return {spellings[text] or "(blank)": folded == text for text in few}


def _thirds(numbers: Values, unit: str) -> dict[str, Mask]:
    if not len(finite := numbers[np.isfinite(numbers)]):
        return {}
    edges = [-np.inf, *np.quantile(finite, [1 / 3, 2 / 3], method="lower"), finite.max()]
    masks = ((low < numbers) & (numbers <= high) for low, high in pairwise(edges))
    spans = ((np.unique([numbers[m].min(), numbers[m].max()]), m) for m in masks if m.any())
    return {" to ".join(f"{end:g}" for end in ends) + unit: mask for ends, mask in spans}


def _judged(effects: Effects, column: str, parts: dict[str, Mask], alpha: float) -> Iterator[Slice]:
    values = effects.values
    found = differing(values, effects.clusters, list(parts.values()), alpha)
    for place, (value, mask) in enumerate(parts.items()):
        clusters, ends = effects.clusters[mask], tuple[float | None, ...]()
        if mask.sum() > _MANY_ITEMS and values[mask].std() > 0.01:
            (ends,) = band([values[mask, None]], clusters)
        elif effects.behind is None:
            ends = intervals.mean(values[mask], ALPHA, clusters)
        else:
            ends = intervals.paired_difference(
                effects.ahead[mask], effects.behind[mask], ALPHA, clusters
            )
        mean, (low, high) = float(values[mask].mean()), map(rounded, ends[1:])
        yield Slice(effects, column, value, mask, mean, low, high, int(mask.sum()), place in found)
