"""A case's table as `results.json` stores it: a typed column of numbers for each measure."""

from collections.abc import Sequence
from math import isfinite
from statistics import fmean
from typing import Literal

from cotbench.core.evidence import Frozen, Number

# This column is 1 where a reply hit the token limit. No measure can have a space in its name.
CUT_OFF = "cut off"
# This column is 1 where the judge's grade cannot be read. It is stored only where the judge's
# `only` may rightly pass fewer replies of a better model, so that a blank grade is no loss.
UNREAD_GRADE = "unread grade"

Direction = Literal["higher", "lower"]
Row = list[Number | None]  # One value for each of the case's items, or None where it has none.


class ColumnType(Frozen):
    """What a column's numbers are, so that a reader of the file needs no measure's code."""

    unit: str = ""
    range: tuple[Number | None, Number | None] = (None, None)  # None is no limit.
    better: Direction | None = None  # None is for not known.
    watched: bool = False  # Whether a gate compares it without being asked to.
    describes: bool = False  # Whether it only describes a model, and is no quality of it.
    graded: bool = False  # Whether the values are a judge's grades.
    definition: str = ""  # It is the first paragraph of the measure's docstring.

    @property
    def is_share(self) -> bool:
        return self.range == (0, 1)


class StoredColumn(ColumnType):
    arms: dict[str, list[Row]]  # Each arm has a row for each of its seeds.
    # Format 1 stored one row of means over the seeds, and each seed's mean over the items.
    seed_means: dict[str, list[float]] = {}


class StoredTable(Frozen):
    columns: dict[str, StoredColumn] = {}
    clusters: list[int] | None = None  # Each item's cluster, or None if every item stands alone.
    draws: list[int] | None = None  # Each item's draw, where the suite has a number of draws.

    @property
    def measures(self) -> list[str]:
        return [name for name in self.columns if name not in (CUT_OFF, UNREAD_GRADE)]

    @property
    def scores(self) -> list[str]:
        """The measures that say how good a reply is: accuracy, and any grades."""
        return [
            name for name, column in self.columns.items() if name == "accuracy" or column.graded
        ]

    def type_of(self, measure: str) -> ColumnType:
        return self.columns.get(measure) or ColumnType()

    def rows(self, arm: str, measure: str) -> list[Row]:
        """Return a row for each seed, or none if the arm lacks the measure."""
        return self.columns[measure].arms.get(arm, []) if measure in self.columns else []

    def values(self, arm: str, measure: str) -> Row:
        """Return each item's mean over the seeds. It is empty if the arm lacks the measure."""
        rows = self.rows(arm, measure)
        return rows[0] if len(rows) == 1 else [mean_present(row) for row in zip(*rows, strict=True)]

    def count(self, arm: str, measure: str) -> int:
        """Count the items for which the arm has a value."""
        return sum(value is not None for value in self.values(arm, measure))

    def at(self, arm: str, seed: int, place: int) -> dict[str, Number | None]:
        """Return what each measure gave for one reply."""
        by_measure = {measure: self.rows(arm, measure) for measure in self.measures}
        return {measure: rows[seed][place] for measure, rows in by_measure.items() if rows[seed:]}

    def seed_means(self, arm: str, measure: str, places: slice = slice(None)) -> list[float]:
        """Return each seed's mean over the items. It is empty if the arm has one seed."""
        if len(rows := self.rows(arm, measure)) > 1:
            means = (mean_present(row[places]) for row in rows)
            return [mean for mean in means if mean is not None]
        return self.columns[measure].seed_means.get(arm, [])


def mean_present(values: Sequence[float | None]) -> Number | None:
    present = [value for value in values if value is not None]
    return rounded(fmean(present)) if present else None


def rounded(value: float | None) -> Number | None:
    """Keep six digits of a fraction, so that files are small and the same from run to run."""
    if value is None or not isfinite(value):
        return None
    short = float(value if value % 1 == 0 else f"{value:.6g}")
    return int(short) if short.is_integer() else short
