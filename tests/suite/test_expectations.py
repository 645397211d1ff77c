"""Each form of `expect`, on numbers small enough to check in the head."""

import numpy as np
import pytest

from cotbench.core.expectation import Column
from cotbench.judging.estimation import estimate
from cotbench.judging.table import Table, as_cells
from cotbench.suite.parsing import KnownNames, parse_expectation

COLUMNS = {
    ("a", "x"): [1, 2, 3, 10],
    ("b-2", "x"): [2, 2, 2, 2],
    ("c", "x"): [3, 3, 3, np.nan],
    ("a", "y"): [[0, 4], [1, 1], [2, 2], [3, 3]],
    ("b-2", "y"): [[2, 2], [1, 1], [2, 2], [3, 3]],
    ("a", "accuracy"): [1, 1, 0, 0],
}


@pytest.mark.parametrize(
    ("text", "value", "n"),
    [
        ("a > b-2", 2, 4),
        ("a > c", -1, 3),
        ("a > 3", 4, 4),
        ("3 < a", 4, 4),
        ("a > b-2 - 0.5", 2, 4),
        ("c[a.correct] > 1", 3, 2),
        ("(c - a)[a.correct] > 0", 1.5, 2),
        ("a - b-2 > 1", 2, 4),
        ("a / b-2 < 0.5", 2, 4),
        ("a.x > a.y", 2, 4),
        ("spread(a) < spread(b-2)", 2.5, 4),
        ("a[correct] < a[wrong]", -5, 4),
        ("a[open] < a[closed]", -4, 4),
        ("(a - b-2)[open] < (a - b-2)[closed]", -4, 4),
        ("gap(a.y, b-2.y) > 0", 0.5, 4),
        ("a > max(b-2, c)", -1, 3),
    ],
)
def test_the_estimate(text, value, n):
    is_open = np.array([True, False, True, False])
    cells = {
        Column(*key): as_cells(
            [[np.array(cell, float) if type(cell) is list else cell for cell in column]]
        )
        for key, column in COLUMNS.items()
    }
    table = Table(np.array(list("pqrs")), cells, {"open": is_open, "closed": ~is_open})
    names = KnownNames(["a", "b-2", "c"], ["x", "y"], ["open", "closed"], "x")
    found = estimate(parse_expectation(text, names), table, 0.05)
    assert (found.interval.estimate, found.n) == (value, n)


def test_the_interval_includes_the_variation_among_seeds():
    def width(*accuracies):
        rows = as_cells([[i < 200 * share for i in range(200)] for share in accuracies])
        table = Table(np.arange(200).astype(str), {Column("a", "x"): rows})
        _, low, high = estimate(
            parse_expectation("a > 0", KnownNames("a", "x", [], "x")), table, 0.05
        ).interval
        return high - low

    assert width(0.3, 0.5, 0.7) > 3 * width(0.5, 0.5, 0.5)
