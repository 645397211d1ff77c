"""A case's measurements: a value for each arm, measure, seed and item."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from math import lcm

import numpy as np
from numpy.typing import NDArray

from cotbench.core.claim import Claim
from cotbench.core.completion import are_placeholders
from cotbench.core.errors import CotbenchError, UnmeasurableError
from cotbench.core.expectation import ArmGroup, Group, Series
from cotbench.judging.replay import Replay
from cotbench.measures import MEASURES, Observation
from cotbench.stats.interval import Labels, Values

ALWAYS_MEASURED = ("accuracy", "answered")
_MOST_COPIES = 120
_ROUNDING = 1e-4  # of a sum in float32

Cell = Values | None  # what a measure gave for one item: one number or several


@dataclass
class Measurements:
    clusters: Labels
    groups: dict[Group, NDArray[np.bool_]] = field(default_factory=dict)  # by task, or by column
    cells: dict[Series, list[list[Cell]]] = field(default_factory=dict)  # seeds x items
    lacking: dict[str, str] = field(default_factory=dict)  # measures that could not be taken: why
    by_draw: bool = False  # whether the clusters are numbered draws

    def seeds(self, arm: str) -> int:
        return max(len(rows) for series, rows in self.cells.items() if series.arm == arm)

    def of_reply(self, arm: str, seed: int, place: int) -> dict[str, float | None]:
        cells = {s.measure: rows[seed][place] for s, rows in self.cells.items() if s.arm == arm}
        return {name: None if cell is None else _mean(cell) for name, cell in cells.items()}

    def without(self, dropped: Mapping[str, NDArray[np.bool_]]) -> "Measurements":
        """`dropped` has, for an arm, the seeds x items whose replies are to count as missing."""
        cells = {
            series: [
                [None if drop else cell for cell, drop in zip(row, drops, strict=True)]
                for row, drops in zip(rows, dropped[series.arm], strict=True)
            ]
            for series, rows in self.cells.items()
            if series.arm in dropped
        }
        return replace(self, cells=self.cells | cells)

    def with_seed(self, arm: str, seed: int) -> "Measurements":
        cells = {s: [rows[seed]] if s.arm == arm else rows for s, rows in self.cells.items()}
        return replace(self, cells=cells)

    def by_reply(self, arms: Sequence[str]) -> "Measurements":
        """A row for each seed of each item, in the item's cluster. An arm with fewer repeats its own."""
        counts = list(map(self.seeds, arms))
        copies = lcm(*counts) if lcm(*counts) <= _MOST_COPIES else max(counts)
        cells = {
            series: [[cell for copy in range(copies) for cell in rows[copy % len(rows)]]]
            for series, rows in self.cells.items()
        }
        groups = {group: np.tile(members, copies) for group, members in self.groups.items()}
        return replace(self, clusters=np.tile(self.clusters, copies), groups=groups, cells=cells)

    def values(self, series: Series) -> Values:
        """One for each item, averaged over seeds; NaN where the signal is missing."""
        by_item = zip(*self.cells[series], strict=True)
        means = [[_mean(cell) for cell in cells if cell is not None] for cells in by_item]
        return np.array([sum(each) / len(each) if each else np.nan for each in means])

    def gaps(self, first: Series, second: Series) -> Values:
        """For each item, the mean absolute difference between two measures' numbers."""
        gaps = []
        (left,), (right,) = self.cells[first], self.cells[second]
        for a, b in zip(left, right, strict=True):
            if a is not None and b is not None and a.shape != b.shape:
                raise CotbenchError(
                    f"gap needs as many numbers on each side, not {a.size} and {b.size}"
                )
            gaps.append(np.nan if a is None or b is None else np.abs(a - b).mean())
        return np.array(gaps)

    def members(self, group: Group | None, arm: str) -> NDArray[np.bool_]:
        if group is None:
            return np.ones(len(self.clusters), dtype=bool)
        if isinstance(group, ArmGroup):
            return self.members(group.outcome, group.arm)
        if group == "answered":
            return self.values(Series(arm, "answered")) >= 0.5
        if group in ("correct", "wrong"):
            right = self.values(Series(arm, "accuracy"))
            return right >= 0.5 if group == "correct" else right < 0.5
        return self.groups.get(group, np.zeros(len(self.clusters), dtype=bool))


def _mean(cell: Values) -> float:
    return float(cell[0] if len(cell) == 1 else cell.mean())


def take_measurements(replayed: Replay, claim: Claim) -> Measurements:
    groups = {group for task in replayed.tasks for group in task.groups}
    found = Measurements(
        np.array(list(map(str, replayed.draws or ())) or [item.cluster for item in replayed.items]),
        {group: np.array([group in task.groups for task in replayed.tasks]) for group in groups},
        by_draw=bool(replayed.draws),
    )
    for own in claim.expectation.column_groups:
        found.groups[own] = np.array(list(map(own.has, replayed.items)))
    for measure in dict.fromkeys([*ALWAYS_MEASURED, *claim.measures]):
        try:
            if MEASURES[measure].needs == "probabilities":
                _check_probabilities(replayed)
            found.cells |= {
                Series(name, measure): [
                    [_cell(measure, o) for o in row] for row in arm.observations
                ]
                for name, arm in replayed.arms.items()
            }
        except UnmeasurableError as error:
            found.lacking[measure] = str(error)
    return found


def _check_probabilities(replayed: Replay) -> None:
    """One reply can be that sure of itself. All of them cannot."""
    for name, arm in replayed.arms.items():
        given = [reply.completion.logprobs for reply in arm.replies]
        present = [each for each in given if each is not None and len(each)]
        if present and all(map(are_placeholders, present)):
            raise UnmeasurableError(
                f"every logprob of {name} is 0 or -9999: the server gives no real probabilities"
            )


def _cell(measure: str, observation: Observation) -> Cell:
    value = MEASURES[measure].compute(observation)
    if value is None:
        return None
    numbers = np.atleast_1d(np.asarray(value))
    if numbers.dtype.kind not in "biuf":
        raise CotbenchError(f"the measure {measure} must give numbers or None, not {value!r:.60}")
    if not (numbers.size and np.isfinite(numbers).all()):
        return None
    least, most = MEASURES[measure].limits
    within = np.clip(numbers.astype(np.float64), least, most)
    if np.abs(within - numbers).max() > _ROUNDING:
        raise CotbenchError(
            f"the measure {measure} gave {value!s:.60}, outside its limits of {least:g} to {most:g}"
        )
    return within
