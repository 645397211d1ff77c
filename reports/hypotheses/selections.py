"""Runs a case a few selections at a time, and judges the pieces as one.

The store quotes the dataset and cannot be committed, so a case resumes only on its own machine.
A selection depends on no other, though, and a piece's results can be kept. As a pytest plugin,
this file adds `--selections FIRST LAST`, counted from 1.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pytest

from cotbench.asking.trials import task_splits
from cotbench.core.expectation import Column
from cotbench.core.results import CaseResult
from cotbench.judging.finding import Finding, find
from cotbench.judging.storing import table_of
from cotbench.judging.table import Table
from cotbench.plugin.item import CaseItem
from cotbench.suite.case import Case


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addoption("--selections", nargs=2, type=int, required=True, metavar=("FIRST", "LAST"))


def pytest_runtest_setup(item: CaseItem) -> None:
    first, last = item.config.getoption("selections")
    case = item.as_asked(item.case)
    (split,) = task_splits(case)
    drawn = zip(split.test, map(int, split.draws), strict=True)
    item.case = replace(case, items={i.id: draw for i, draw in drawn if first <= draw + 1 <= last})


def pooled(case: Case, pieces: Sequence[CaseResult]) -> Finding | None:
    """What the whole case finds about accuracy. None until every selection is there."""
    if len({(each.suite_digest, each.model) for each in pieces}) > 1:
        raise ValueError("the pieces are of different suites or models")
    draws = [draw for each in pieces for draw in each.table.draws or ()]
    if sum(len(set(each.table.draws or ())) for each in pieces) > len(set(draws)):
        raise ValueError("a selection is in two pieces")
    if len(set(draws)) != case.draws:
        return None
    tables = list(map(table_of, pieces))
    columns = (Column(arm.name, "accuracy") for arm in case.arms)
    cells = {column: np.hstack([table.cells[column] for table in tables]) for column in columns}
    return find(case.claim, Table(np.array(draws), cells, draws=draws))
