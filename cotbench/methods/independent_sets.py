"""Learningscape's stage 3: sets of demonstrations with linearly independent features."""

from typing import Literal

import numpy as np
from numpy.typing import NDArray

Features = NDArray[np.int64]  # demonstrations x challenges, of 0 and 1
Contribution = Literal["rank", "coverage"]


def build_sets(
    features: Features, wanted: int, contribution: Contribution = "rank"
) -> list[list[int]]:
    """Build distinct sets of row numbers, with the most ones first.

    There may be fewer than wanted.
    """
    useful = np.flatnonzero(features.any(axis=1))
    uses = np.zeros(len(features), dtype=np.int64)
    sets: dict[frozenset[int], list[int]] = {}
    repeats = 0
    # Each build starts with a least-used row, so every row is used in the end.
    while len(useful) and not (uses[useful].all() and (len(sets) >= wanted or repeats >= wanted)):
        chosen = _build_one(features, uses, contribution)
        uses[chosen] += 1
        repeats = repeats + 1 if frozenset(chosen) in sets else 0
        sets.setdefault(frozenset(chosen), chosen)
    return sorted(sets.values(), key=lambda rows: -features[rows].sum())


def _build_one(
    features: Features, uses: NDArray[np.int64], contribution: Contribution
) -> list[int]:
    chosen: list[int] = []
    while True:
        newly_covered = features[:, ~features[chosen].any(axis=0)].sum(axis=1)
        by_priority = np.lexsort((-features.sum(axis=1), -newly_covered, uses)).tolist()
        contributing = (
            row
            for row in by_priority
            if newly_covered[row]
            or (contribution == "rank" and _raises_rank(features, chosen, row))
        )
        if (row := next(contributing, None)) is None:
            return chosen
        chosen.append(row)


def _raises_rank(features: Features, chosen: list[int], row: int) -> bool:
    return int(np.linalg.matrix_rank(features[[*chosen, row]])) > len(chosen)
