import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from cotbench.methods.independent_sets import build_sets

SHAPES = st.tuples(st.integers(0, 9), st.integers(0, 6))
MATRICES = arrays(np.int64, SHAPES, elements=st.integers(0, 1), fill=st.nothing())
WANTED = st.integers(1, 12)


def rank(rows):
    return np.linalg.matrix_rank(rows) if rows.size else 0


def test_a_worked_example():
    features = np.array([[1, 1, 0], [1, 0, 0], [0, 1, 0], [0, 0, 1], [0, 0, 0]])
    # Build 1: row 0 covers most; row 3 covers the rest; row 1 precedes row 2 and raises the rank.
    # Build 2: unused row 2; then rows 0, 1 and 3 each cover one more, and row 0 has most ones;
    # then row 3. Build 3 starts from row 1, used once, and takes row 2, used once, and row 3.
    assert build_sets(features, 3) == [[0, 3, 1], [2, 0, 3], [1, 2, 3]]
    assert build_sets(features, 2, "coverage") == [[0, 3], [1, 2, 3]]


@given(MATRICES, WANTED)
def test_every_set_is_independent_and_reaches_the_pools_rank(features, wanted):
    sets = build_sets(features, wanted)
    assert all(len(rows) == rank(features[rows]) == rank(features) for rows in sets)
    assert len({frozenset(rows) for rows in sets}) == len(sets)
    ones = [features[rows].sum() for rows in sets]
    assert ones == sorted(ones, reverse=True)


@given(MATRICES, WANTED, st.sampled_from(["rank", "coverage"]))
def test_every_useful_row_is_used_and_every_set_covers_all(features, wanted, contribution):
    sets = build_sets(features, wanted, contribution)
    assert {row for rows in sets for row in rows} == set(np.flatnonzero(features.any(1)))
    assert all((features[rows].any(0) == features.any(0)).all() for rows in sets)


@given(st.integers(1, 4), st.integers(1, 5))
def test_interchangeable_rows_are_used_equally_often(skills, copies):
    sets = build_sets(np.repeat(np.eye(skills, dtype=np.int64), copies, axis=0), copies)
    assert sorted(row for rows in sets for row in rows) == list(range(skills * copies))
