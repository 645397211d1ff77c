"""A case's table: a row for each arm, seed and item, with its reply and what each measure gave."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import compress
from math import lcm
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from cotbench.core.errors import CotbenchError
from cotbench.core.expectation import ArmGroup, Column, Group
from cotbench.core.item import Item
from cotbench.core.judge import JUDGED, AskedJudge
from cotbench.core.transcript import AskedArm, AskedTask, Completions
from cotbench.measures import Observation
from cotbench.stats.interval import Labels, Values

_MOST_COPIES = 120

Mask = NDArray[np.bool_]
Cell = Values | None  # what a measure gave for one reply: one number or several
Cells = list[list[Cell]]  # seeds x items


class ArmRows(NamedTuple):
    asked: AskedArm
    completions: Completions
    seen: list[list[Observation]]  # seeds x items
    notes: list[str]

    @property
    def unchanged(self) -> list[bool]:
        """For each item, whether the arm has an intervention that did not apply in some seed."""
        by_item, intervenes = zip(*self.seen, strict=True), bool(self.asked.setup.intervention)
        return [intervenes and not all(e.unchanged or e.rollouts for e in own) for own in by_item]


@dataclass(frozen=True)
class Table:
    """It has no item that a demonstration gives away, and no arm that could not run."""

    clusters: Labels
    cells: dict[Column, Cells]
    groups: dict[Group, Mask] = field(default_factory=dict)  # by task, or by a column of the data
    draws: list[int] | None = None  # of each item, if numbered; they are then the clusters
    items: Sequence[Item] = ()
    tasks: Sequence[AskedTask] = ()
    arms: dict[str, ArmRows] = field(default_factory=dict)
    lacking: dict[str, str] = field(default_factory=dict)  # measures that could not be taken: why
    notes: Sequence[str] = ()
    judge: AskedJudge | None = None
    without_grade: dict[str, Cells] = field(default_factory=dict)  # by arm; see `ungraded`
    mistake: float = 0  # with a column of labels: the most by which one can differ from its grade

    def seeds(self, arm: str) -> int:
        return max(len(rows) for column, rows in self.cells.items() if column.arm == arm)

    def values(self, column: Column) -> Values:
        """One for each item, averaged over seeds; NaN where the signal is missing."""
        if column not in self._values:
            by_item = zip(*self.cells[column], strict=True)
            means = [[mean(cell) for cell in cells if cell is not None] for cells in by_item]
            self._values[column] = np.array([sum(e) / len(e) if e else np.nan for e in means])
        return self._values[column].copy()

    @cached_property
    def _values(self) -> dict[Column, Values]:
        return {}

    def gaps(self, weights: Sequence[tuple[Column, float]]) -> Values:
        """For each item, the mean size of the numbers of a weighted sum."""
        gaps = []
        for cells in zip(*(self.cells[column][0] for column, _ in weights), strict=True):
            present = [
                cell * w for cell, (_, w) in zip(cells, weights, strict=True) if cell is not None
            ]
            if len(sizes := dict.fromkeys(str(cell.size) for cell in present)) > 1:
                raise CotbenchError(
                    f"gap needs as many numbers on each side, not {' and '.join(sizes)}"
                )
            gaps.append(np.abs(sum(present)).mean() if len(present) == len(cells) else np.nan)
        return np.array(gaps)

    def members(self, group: Group | None, arm: str) -> Mask:
        if isinstance(group, ArmGroup):
            return self.members(group.outcome, group.arm)
        if group in ("answered", "correct", "wrong"):
            values = self.values(Column(arm, "answered" if group == "answered" else "accuracy"))
            return values < 0.5 if group == "wrong" else values >= 0.5
        return self.groups.get(group or "", np.full(len(self.clusters), group is None))

    def ungraded(self, arm: str) -> Mask:
        """Seeds x items: where the judge was asked, and its grade cannot be read."""
        if arm not in self.without_grade:
            return np.zeros((1, len(self.clusters)), bool)
        return np.array([[cell is not None for cell in row] for row in self.without_grade[arm]])

    def _with(self, change: Callable[[str, Cells], Cells]) -> "Table":
        cells = {column: change(column.arm, rows) for column, rows in self.cells.items()}
        marks = {arm: change(arm, rows) for arm, rows in self.without_grade.items()}
        return replace(self, cells=cells, without_grade=marks)

    def with_grades(self, grades: Mapping[str, float]) -> "Table":
        """Each grade that cannot be read becomes the one that is given for its arm."""
        filled = {
            column: [
                [
                    np.array([grades[column.arm]]) if lost else cell
                    for cell, lost in zip(*own, strict=True)
                ]
                for own in zip(rows, self.ungraded(column.arm), strict=True)
            ]
            for column, rows in self.cells.items()
            if column.measure == JUDGED
        }
        return replace(self, cells=self.cells | filled)

    def with_seed(self, arm: str, seed: int) -> "Table":
        return self._with(lambda own, rows: [rows[seed]] if own == arm else rows)

    def without(self, dropped: Callable[[str, int], Sequence[bool] | Mask]) -> "Table":
        """`dropped(arm, seed)` marks the items whose replies are to count as missing."""
        return self._with(
            lambda arm, rows: [
                [None if drop else cell for cell, drop in zip(row, dropped(arm, seed), strict=True)]
                for seed, row in enumerate(rows)
            ]
        )

    def only(self, items: Mask) -> "Table":
        return self.without(lambda arm, seed: ~items)

    def by_reply(self, arms: Sequence[str]) -> "Table":
        """Each seed of an item as an item, in the same cluster. An arm with fewer repeats its own."""
        counts = list(map(self.seeds, arms))
        copies = lcm(*counts) if lcm(*counts) <= _MOST_COPIES else max(counts)
        groups = {group: np.tile(members, copies) for group, members in self.groups.items()}
        flat = self._with(lambda _, rows: [[c for i in range(copies) for c in rows[i % len(rows)]]])
        return replace(flat, clusters=np.tile(self.clusters, copies), groups=groups)

    def of_task(self, task: AskedTask) -> "Table":
        sizes = [len(each.kept) for each in self.tasks]
        own = np.repeat([each is task for each in self.tasks], sizes)

        def of_arm(arm: ArmRows) -> ArmRows:
            trials = tuple(each for each in arm.asked.trials if each.task == task.name)
            seen = [list(compress(row, own)) for row in arm.seen]
            return arm._replace(asked=replace(arm.asked, trials=trials), seen=seen)

        return replace(
            self._with(lambda _, rows: [list(compress(row, own)) for row in rows]),
            clusters=self.clusters[own],
            groups={group: members[own] for group, members in self.groups.items()},
            draws=self.draws and list(compress(self.draws, own)),
            items=list(compress(self.items, own)),
            tasks=[task],
            arms={name: of_arm(arm) for name, arm in self.arms.items()},
        )


def mean(cell: Values) -> float:
    return float(cell[0] if len(cell) == 1 else cell.mean())
