"""A case's table: for each arm and measure, what every reply gave, by seed and item.

Judging reads it from a transcript. The gate and the report read it back from the results.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import compress
from math import lcm
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from cotbench.core.errors import CotbenchError
from cotbench.core.expectation import ArmGroup, Column, Group, Weights
from cotbench.core.item import Item
from cotbench.core.transcript import AskedArm, AskedTask, Completions
from cotbench.measures import Observation
from cotbench.stats.interval import Labels, Values

_MOST_COPIES = 120
FEWEST_ITEMS = 2

Mask = NDArray[np.bool_]
Cell = float | Values  # What a measure gave for one reply: a number, several, or NaN for none.
Cells = NDArray[Any]  # Seeds x items. They are floats, unless some cell has several numbers.


class ArmRows(NamedTuple):
    """The replies behind an arm's cells."""

    asked: AskedArm
    completions: Completions
    by_seed: list[list[Observation]]  # Seeds x items.
    notes: list[str]

    @property
    def observations(self) -> list[Observation]:
        return [observation for row in self.by_seed for observation in row]

    def where(self, holds: Callable[[Observation], object]) -> Mask:
        return np.array(
            [[bool(holds(observation)) for observation in row] for row in self.by_seed], bool
        )

    @property
    def unchanged(self) -> Mask:
        """For each item, whether the arm's intervention did not apply in some seed."""
        applied = self.where(lambda observation: observation.unchanged or observation.rollouts)
        return np.asarray(~applied.all(axis=0)) & bool(self.asked.setup.intervention)


@dataclass(frozen=True)
class Table:
    """A case's table, without items that a demonstration gives away or arms that could not run."""

    clusters: Labels
    cells: dict[Column, Cells]
    # The members of each group of tasks, and of each group by a column of the data.
    groups: dict[Group, Mask] = field(default_factory=dict)
    # Each item's draw, if the draws are numbered. They are then the clusters.
    draws: list[int] | None = None
    ids: Sequence[str] = ()
    fewest_items: int = FEWEST_ITEMS  # With fewer, nothing is estimated.
    mistake: float = 0  # With a column of labels, the most by which one can differ from its grade.
    # Only a table that was read from a transcript has the rest.
    items: Sequence[Item] = ()
    tasks: Sequence[AskedTask] = ()
    arms: dict[str, ArmRows] = field(default_factory=dict)
    lacking: dict[str, str] = field(default_factory=dict)  # Why a measure could not be taken.
    notes: Sequence[str] = ()

    def seeds(self, arm: str) -> int:
        return max(len(cells) for column, cells in self.cells.items() if column.arm == arm)

    def by_seed(self, column: Column) -> Values:
        """Return seeds x items, where a cell of several numbers counts as their mean."""
        cells = self.cells[column]
        return np.vectorize(np.mean, [float])(cells) if cells.dtype == object else cells

    def values(self, column: Column) -> Values:
        """Return each item's mean over the seeds, or NaN where it has no value."""
        if column not in self._means:
            by_seed = self.by_seed(column)
            with np.errstate(invalid="ignore"):
                self._means[column] = np.nansum(by_seed, 0) / np.isfinite(by_seed).sum(0)
        return self._means[column].copy()

    @cached_property
    def _means(self) -> dict[Column, Values]:
        return {}

    def sums(self, weights: Weights) -> list[Values]:
        """Return each item's weighted sum of the first seed's cells, number by number."""
        sums = []
        for cells in zip(
            *(self.cells[column][0] * weight for column, weight in weights), strict=True
        ):
            sizes = dict.fromkeys(str(np.size(cell)) for cell in cells if not np.isnan(cell).any())
            if len(sizes) > 1:
                raise CotbenchError(
                    f"gap needs as many numbers on each side, not {' and '.join(sizes)}"
                )
            sums.append(np.atleast_1d(sum(cells)))
        return sums

    def members(self, group: Group | None, arm: str) -> Mask:
        if isinstance(group, ArmGroup):
            return self.members(group.outcome, group.arm)
        if group in ("answered", "correct", "wrong"):
            values = self.values(Column(arm, "answered" if group == "answered" else "accuracy"))
            return values < 0.5 if group == "wrong" else values >= 0.5
        return self.groups.get(group or "", np.full(len(self.clusters), group is None))

    def with_cells(self, cells: dict[Column, Cells]) -> "Table":
        return replace(self, cells=self.cells | cells)

    def changed(self, change: Callable[[str, Cells], Cells]) -> "Table":
        """Apply `change(arm, cells)` to every column."""
        return self.with_cells(
            {column: change(column.arm, cells) for column, cells in self.cells.items()}
        )

    def with_seed(self, arm: str, seed: int) -> "Table":
        return self.changed(lambda name, cells: cells[[seed]] if name == arm else cells)

    def only(self, kept: Mask) -> "Table":
        """Blank all other items' cells. Every item keeps its place."""
        return self.changed(lambda _, cells: np.where(kept, cells, np.nan))

    def by_reply(self, arms: Sequence[str]) -> "Table":
        """Make each seed of an item an item of its own, in the same cluster.

        An arm with fewer seeds than the others repeats them.
        """
        counts = list(map(self.seeds, arms))
        copies = lcm(*counts) if lcm(*counts) <= _MOST_COPIES else max(counts)
        groups = {group: np.tile(members, copies) for group, members in self.groups.items()}
        flat = self.changed(lambda _, cells: cells[np.arange(copies) % len(cells)].reshape(1, -1))
        return replace(flat, clusters=np.tile(self.clusters, copies), groups=groups)

    def on_items(self, ids: Sequence[str]) -> "Table":
        """Line the cells up with another run's items, by content.

        Items not found here are blank.
        """
        known = {item: place for place, item in enumerate(self.ids)}
        places = np.array([known.get(item, -1) for item in ids], int)
        moved = self.changed(lambda _, cells: np.where(places < 0, np.nan, cells[:, places]))
        return Table(np.array(ids), moved.cells, ids=ids)

    def select(self, kept: Mask) -> "Table":
        """Drop all other items."""
        return replace(
            self.changed(lambda _, cells: cells[:, kept]),
            clusters=self.clusters[kept],
            groups={group: members[kept] for group, members in self.groups.items()},
            draws=self.draws and list(compress(self.draws, kept)),
            ids=list(compress(self.ids, kept)),
            items=list(compress(self.items, kept)),
        )

    def of_task(self, task: AskedTask) -> "Table":
        kept = np.repeat(
            [other is task for other in self.tasks], [len(other.kept) for other in self.tasks]
        )

        def of_arm(arm: ArmRows) -> ArmRows:
            trials = tuple(trial for trial in arm.asked.trials if trial.task == task.name)
            by_seed = [list(compress(row, kept)) for row in arm.by_seed]
            return arm._replace(asked=replace(arm.asked, trials=trials), by_seed=by_seed)

        arms = {name: of_arm(arm) for name, arm in self.arms.items()}
        return replace(self.select(kept), tasks=[task], arms=arms)


def as_cells(rows: Sequence[Sequence[Cell]]) -> Cells:
    if any(isinstance(cell, np.ndarray) for row in rows for cell in row):
        return np.stack([np.fromiter(row, object) for row in rows])
    return np.array(rows, float)
