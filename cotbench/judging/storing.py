"""Converting a table into the form that the results store, and back."""

from collections.abc import Iterable

import numpy as np

from cotbench.core.claim import Claim
from cotbench.core.details import Curves
from cotbench.core.expectation import Column
from cotbench.core.results import CaseResult
from cotbench.core.table import (
    CUT_OFF,
    UNREAD_GRADE,
    ColumnType,
    StoredColumn,
    StoredTable,
    rounded,
)
from cotbench.judging.table import Table, as_cells
from cotbench.measures.limits import column_type
from cotbench.measures.registry import MEASURES, SHARE

ALWAYS_MEASURED = ("accuracy", "answered")


def stored_table(table: Table, clusters: Iterable[str], claim: Claim | None = None) -> StoredTable:
    """Convert a table for the results.

    `clusters` has each item's own cluster, since the table's clusters are its draws where those are
    numbered.
    """
    columns: dict[str, StoredColumn] = {}
    for column in table.cells:
        measure, by_seed = column.measure, table.by_seed(column)
        is_free = measure in ALWAYS_MEASURED and np.isnan(by_seed).all()
        if not is_free and (kind := _type_of(measure, claim)):
            stored = columns.setdefault(measure, StoredColumn(**dict(kind), arms={}))
            stored.arms[column.arm] = [list(map(rounded, row)) for row in by_seed.tolist()]
    numbers: dict[str, int] = {}
    numbered = [numbers.setdefault(cluster, len(numbers)) for cluster in clusters]
    shared = numbered if len(numbers) < len(numbered) else None
    return StoredTable(columns=columns, clusters=shared, draws=table.draws)


def _type_of(measure: str, claim: Claim | None) -> ColumnType | None:
    """Return the type that a column is stored with, or None if only judging needs the column."""
    if measure in (CUT_OFF, UNREAD_GRADE):
        return ColumnType(range=SHARE, better="lower")
    return column_type(measure, claim) if measure in MEASURES else None


def table_of(case: CaseResult, curves: Curves | None = None) -> Table:
    """Read a result's table, with each item's mean over the seeds.

    With `curves`, a measure that gave several numbers for a reply has them again.
    """
    stored = case.table
    cells = {
        Column(arm, measure): np.array([stored.values(arm, measure)], float)
        for measure, column in stored.columns.items()
        for arm in column.arms
    }
    cells |= {
        Column(arm, measure): as_cells([[np.array(curve) if curve else np.nan for curve in items]])
        for measure, by_arm in (curves.measures.items() if curves else ())
        for arm, items in by_arm.items()
    }
    clusters = np.array(stored.draws or stored.clusters or range(len(case.items)), str)
    return Table(clusters, cells, draws=stored.draws, ids=case.items)
