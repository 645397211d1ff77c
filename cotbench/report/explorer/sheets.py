"""What the explorer can set side by side for a case: its arms, and the baseline's."""

from dataclasses import dataclass
from functools import cached_property
from itertools import compress
from typing import NamedTuple

import numpy as np

from cotbench.core.expectation import Column
from cotbench.core.results import CaseResult
from cotbench.core.table import mean_present
from cotbench.judging.gate import CaseChange
from cotbench.judging.storing import table_of
from cotbench.judging.table import Table
from cotbench.report.gating import Gated
from cotbench.report.runs import StoredRun, key
from cotbench.stats.interval import Values


class Side(NamedTuple):
    """The case itself or the baseline's, with its table lined up on the case's items."""

    case: CaseResult
    run: StoredRun
    table: Table
    arms: dict[str, str]  # The names of the arms that are shown, under their labels on the page.

    def values(self, arm: str, measure: str) -> Values:
        if (column := Column(arm, measure)) in self.table.cells:
            return self.table.values(column)
        return np.full(len(self.table.ids), np.nan)


@dataclass(frozen=True)
class Sheet:
    case: CaseResult
    sides: list[Side]
    pairs: list[tuple[str, str]]  # The labels of arms that are worth comparing, the best first.
    change: CaseChange | None = None  # What the gate found.

    @cached_property
    def flipped(self) -> set[str]:
        """The items on which one of `pairs` differs in its score, or in a measure's yes or no."""
        score, *_ = *self.case.table.scores, ""
        measures = {
            *self.case.measures,
            *(arm.measure for arm in (self.change.arms if self.change else ())),
        }
        outcomes = {}
        for side in self.sides:
            for label, arm in side.arms.items():
                values = np.array([side.values(arm, measure) for measure in measures])
                yes_or_no = np.where(np.isin(values, (0, 1)), values, -1)
                outcomes[label] = np.vstack([side.values(arm, score), yes_or_no])
        differences = (
            np.abs(outcomes[left] - outcomes[right]).sum(0) for left, right in self.pairs
        )
        return {item for gaps in differences for item in compress(self.case.items, gaps > 0)}


def _compared_arms(case: CaseResult) -> list[str]:
    """Name the arms that the page opens on. What is subtracted stands left, as a baseline does."""
    weights = [
        (arm, weight if term is case.terms[0] else -weight)
        for term in case.terms
        for arm, _, weight in term.weights
    ]
    score, *_ = *case.table.scores, ""
    ranked = sorted(case.arms, key=lambda arm: mean_present(case.table.values(arm, score)) or 0)
    if case.form == "correlation":
        return [ranked[len(ranked) // 2], ranked[-1]]
    if len(arms := list(dict.fromkeys(arm for arm, _ in weights))) < 2:
        return arms if case.side and arms else list(case.arms)[:2]
    if len({arm for arm, _, _ in case.terms[0].weights}) > 1:  # That side is a comparison itself.
        weights = weights[: len(case.terms[0].weights)]
    added = max(weights, key=lambda weighted: weighted[1])[0]
    others = ((weight, -ranked.index(arm), arm) for arm, weight in weights if arm != added)
    return [min(others)[2], added]


def sheet(case: CaseResult, run: StoredRun, gated: Gated | None) -> Sheet:
    changes = gated.comparison.cases if gated and gated.baseline else []
    change = next((change for change in changes if key(change.case) == key(case)), None)
    if not case.arms:
        return Sheet(case, [], [], change)
    compared = _compared_arms(case)
    sides = [Side(case, run, table_of(case), {name: name for name in case.arms})]
    pairs = [(compared[0], compared[-1])]
    if gated and gated.baseline and change and change.old:
        shared = [name for name in case.arms if name in change.old_names]
        arms = {baseline_of(name): change.old_names[name] for name in shared}
        old = Side(change.old, gated.baseline, table_of(change.old).on_items(case.items), arms)
        sides += [old] if shared else []
        pairs += [(baseline_of(name), name) for name in shared]
    return Sheet(case, sides, pairs, change)


def baseline_of(arm: str) -> str:
    return f"{arm} (baseline)"
