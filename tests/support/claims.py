"""Judge numbers that no model gave, through the code that a run calls."""

import numpy as np

from cotbench.core.claim import Claim
from cotbench.core.expectation import Column
from cotbench.judging.finding import find
from cotbench.judging.table import Table
from cotbench.measures.registry import MEASURES
from cotbench.stats.verdict import ALPHA
from cotbench.suite.parsing import KnownNames, parse_expectation


def claim_of(expect, arms=("a", "b"), measure="accuracy", alpha=ALPHA):
    names = KnownNames(arms, MEASURES, ["open", "closed"], measure)
    return Claim("", measure, parse_expectation(expect, names), alpha)


def table_of(values, clusters=None, groups=None):
    """`values` has a row of numbers, or a row for each seed, under each (arm, measure)."""
    cells = {Column(*key): np.atleast_2d(np.asarray(rows, float)) for key, rows in values.items()}
    items = len(next(iter(cells.values()))[0])
    labels = np.arange(items) if clusters is None else np.asarray(clusters)
    return Table(labels.astype(str), cells, groups or {})


def finding_of(expect, measure="accuracy", clusters=None, **arms):
    values = {(arm, measure): rows for arm, rows in arms.items()}
    return find(claim_of(expect, list(arms), measure), table_of(values, clusters))
