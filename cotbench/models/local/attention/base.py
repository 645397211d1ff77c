"""What every kind of paged attention is given."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

Indices = NDArray[np.int64]
SPARE_PAGE = 0  # belongs to no row: padding writes to it


class Scoring(NamedTuple):
    scale: float
    window: int | None = None
    softcap: float | None = None


class Shape(NamedTuple):
    heads: int
    key_heads: int
    width: int
    scorings: Sequence[Scoring]  # one for each layer


class Feed(NamedTuple):
    """One row's part in a step."""

    pages: Sequence[int]
    cached: int
    tokens: Sequence[int]


class Layout:
    """Where a step's tokens lie. Its size goes by tokens and pages, not by heads or layers."""

    def __init__(self, feeds: Sequence[Feed], page_size: int) -> None:
        self.counts = np.array([len(each.tokens) for each in feeds])
        self.lengths = self.counts + [each.cached for each in feeds]
        self.starts = np.concatenate([[0], self.counts.cumsum()])
        self.table = np.full((len(feeds), max(len(each.pages) for each in feeds)), SPARE_PAGE)
        for row, each in enumerate(feeds):
            self.table[row, : len(each.pages)] = each.pages
        rows = np.repeat(np.arange(len(feeds)), self.counts)
        self.positions = np.arange(len(rows)) + (self.lengths - self.starts[1:])[rows]
        page, offset = np.divmod(self.positions, page_size)
        self.slots = self.table[rows, page] * page_size + offset

    def tiles(self, sizes: Indices, tile: int) -> tuple[Indices, Indices]:
        """Each row's `sizes` things cut into tiles: every tile's row, and where in that it starts."""
        counts = -(-sizes // tile)
        rows = np.repeat(np.arange(len(sizes)), counts)
        return rows, tile * (np.arange(len(rows)) - (counts.cumsum() - counts)[rows])


class PagedAttention(ABC):
    """Scores are in float32: with keys as large as Qwen 2's, half precision is off by more than 1."""

    page_size: int
    states: Tensor  # by layer and page

    @abstractmethod
    def __init__(
        self, shape: Shape, pages: int, device: torch.device, dtype: torch.dtype
    ) -> None: ...

    @classmethod
    def page_bytes(cls, shape: Shape, dtype: torch.dtype) -> int:
        return cls(shape, 1, torch.device("meta"), dtype).states.nbytes

    def padded(self, size: int) -> int:
        """How many tokens, rows or choices a step has, where it needs `size`."""
        return size

    def copy_page(self, source: int, target: int) -> None:
        if source != target:
            self.states[:, target] = self.states[:, source]

    @abstractmethod
    def prepare(self, layout: Layout) -> None:
        """Once for each step."""

    @abstractmethod
    def attend(self, layer: int, projected: Tensor) -> Tensor:
        """Store the new keys and values, and give tokens x (heads * width).

        `projected` is tokens x (query heads, then key heads, then value heads) x width.
        """
