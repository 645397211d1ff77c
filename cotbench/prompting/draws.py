"""Seeded draws of exemplars and wordings. Arms that draw from like pools draw alike."""

from collections.abc import Sequence
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from cotbench.core.claim import Draws
from cotbench.core.errors import CotbenchError
from cotbench.core.hashing import digest, seed_from
from cotbench.core.item import Item
from cotbench.core.reply import Exemplar

T = TypeVar("T")
DEFAULT_SHOTS = 4


class Pool:
    def __init__(self, exemplars: Sequence[Exemplar]) -> None:
        self.exemplars = exemplars
        # The key is of the question alone, so that a Standard and a CoT pool give the same ones.
        digests = (
            digest(exemplar.asked.stem, exemplar.asked.columns)[:16] for exemplar in exemplars
        )
        self._keys = np.array([int(hexadecimal, 16) for hexadecimal in digests], dtype=np.uint64)

    def draw(self, shots: int, seed: int, draw: str) -> tuple[Exemplar, ...]:
        """Draw `shots` exemplars. A draw of fewer shots is the start of a draw of more."""
        if shots > len(self.exemplars):
            raise CotbenchError(
                f"shots is {shots}, and the pool has {len(self.exemplars)} exemplars"
            )
        ranks = _mixed(self._keys ^ np.uint64(int(digest(seed, "exemplars", draw)[:16], 16)))
        lowest = np.flatnonzero(ranks <= np.partition(ranks, shots - 1)[shots - 1])
        return tuple(
            self.exemplars[i] for i in lowest[ranks[lowest].argsort(kind="stable")[:shots]]
        )


def _mixed(keys: NDArray[np.uint64]) -> NDArray[np.uint64]:
    """Scramble keys with SplitMix64's finaliser.

    A digest for each exemplar in each draw would take too long.
    """
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        keys = (keys ^ (keys >> np.uint64(shift))) * np.uint64(factor)
    return keys ^ (keys >> np.uint64(31))


def pick(wordings: Sequence[T], key: str, seed: int, draw: str) -> T:
    return wordings[seed_from(seed, key, draw) * len(wordings) >> 31]


def assign_draws(items: Sequence[Item], draws: Draws) -> dict[str, str]:
    """Give each item a draw, by item id.

    Clusters take the draws in turn, so that any first part of the items has them evenly.
    """
    if draws == "each":
        return {item.id: item.cluster for item in items}
    places: dict[str, int] = {}
    return {item.id: str(places.setdefault(item.cluster, len(places)) % draws) for item in items}
