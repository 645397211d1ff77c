"""What every kind of paged attention is given, and the cache that each keeps."""

from abc import ABC, abstractmethod
from array import array
from collections.abc import Sequence
from math import prod
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from cotbench.core.errors import CotbenchError

Indices = NDArray[np.int64]
NO_WINDOW = 1 << 30


class Scoring(NamedTuple):
    scale: float
    window: int | None = None
    softcap: float | None = None


class AttentionShape(NamedTuple):
    heads: int
    key_heads: int
    width: int
    scorings: Sequence[Scoring]  # one for each layer


def heads_of(config: Any) -> tuple[int, int, int]:
    """The heads, key heads and head width of an `AttentionShape`, from transformers' config."""
    heads = config.num_attention_heads
    key_heads = getattr(config, "num_key_value_heads", None) or heads
    if heads % key_heads:
        raise CotbenchError(
            f"config.json's num_attention_heads ({heads}) is no multiple of its "
            f"num_key_value_heads ({key_heads})."
        )
    return heads, key_heads, getattr(config, "head_dim", None) or config.hidden_size // heads


class HiddenTokens(NamedTuple):
    """From position `since` on, and in these layers, none attends to `start` up to `end`."""

    start: int
    end: int
    since: int
    first_layer: int
    last_layer: int


_NONE_HIDDEN = HiddenTokens(0, 0, 0, 0, 0)


class StepLayout:
    """Where a step's tokens lie. Its size goes by tokens and pages, not by heads or layers."""

    def __init__(
        self,
        pages: Sequence["array[int]"],
        cached: Sequence[int],
        counts: Sequence[int],
        page_size: int,
        hidden: Sequence[HiddenTokens | None] = (),
    ) -> None:
        """Each row gives its pages as C ints, and its counts of cached and of new tokens."""
        self.cached, self.counts = np.array(cached), np.array(counts)
        self.starts = self.counts.cumsum() - self.counts
        page_counts = np.fromiter(map(len, pages), np.int64)
        self.table = np.zeros((len(pages), page_counts.max()), np.int32)  # No row owns page 0.
        self.table[np.arange(page_counts.max()) < page_counts[:, None]] = np.frombuffer(
            b"".join(pages), np.intc
        )
        self.rows = rows = np.repeat(np.arange(len(pages)), self.counts)
        self.positions = np.arange(len(rows)) + (self.cached - self.starts)[rows]
        page, offset = np.divmod(self.positions, page_size)
        self.slots = self.table[rows, page].astype(np.int64) * page_size + offset
        self.hides = any(hidden)
        if self.hides:
            self._hidden = np.array([tokens or _NONE_HIDDEN for tokens in hidden])[rows]

    def unseen(self, layer: int, window: int | None) -> Indices:
        """For each token, the bounds of the keys that are hidden from it in a layer."""
        if not self.hides:
            return np.zeros((len(self.rows), 2), np.int64)
        start, end, since, first, last = self._hidden.T
        applies = (self.positions >= since) & (first <= layer) & (layer <= last)
        # A token whose whole window is hidden still attends to itself.
        is_blind = start <= self.positions + 1 - (window or NO_WINDOW)
        end = np.where(is_blind, np.minimum(end, self.positions), end)
        return np.stack([start, end], axis=1) * applies[:, None]

    def tiles(self, sizes: Indices, tile: int) -> tuple[Indices, Indices]:
        """Cut each row's `sizes` things into tiles, and give every tile's row and start in it."""
        counts = -(-sizes // tile)
        rows = np.repeat(np.arange(len(sizes)), counts)
        return rows, tile * (np.arange(len(rows)) - (counts.cumsum() - counts)[rows])


class PagedAttention(ABC):
    """Attention over a cache of pages.

    Scores are in float32, because with keys as large as Qwen 2's, half precision is off by more
    than 1. Any 16-bit run has its cache in float16, which is eight times as fine as bfloat16, and
    whose range keys and values do not leave.
    """

    page_size = 32
    first_bytes = 1 << 28  # The cache starts at this size.

    def __init__(self, shape: AttentionShape, device: torch.device, dtype: torch.dtype) -> None:
        self.shape, self.device = shape, device
        self.dtype = dtype if dtype == torch.float32 else torch.float16
        self.clear()

    def clear(self) -> None:
        self.states = [self._new_pages(1) for _ in self.shape.scorings]
        self._copies: list[tuple[int, int]] = []

    def _new_pages(self, count: int) -> Tensor:
        size = count, self.page_size, 2 * self.shape.key_heads, self.shape.width
        # The pages are zeroed, since a NaN would survive a mask.
        return torch.zeros(size, device=self.device, dtype=self.dtype)

    @property
    def page_bytes(self) -> int:
        first = self.states[0]
        return len(self.states) * prod(first.shape[1:]) * first.element_size()

    def reserve(self, last: int, most: int) -> None:
        """Grow the cache to hold page `last`.

        It doubles, a layer at a time, and never goes past page `most`.
        """
        if last < (capacity := len(self.states[0])):
            return
        count = 1 + min(most, max(last, 2 * capacity, self.first_bytes // self.page_bytes))
        for layer in range(len(self.states)):
            grown = self._new_pages(count)
            grown[:capacity] = self.states[layer]
            self.states[layer] = grown

    def copy_page(self, source: int, target: int) -> None:
        """Queue a copy, which is made as the next step is prepared, before any page is written."""
        if source != target:
            self._copies.append((source, target))

    def prepare(self, layout: StepLayout) -> None:
        """Make the queued copies and plan a step. Call it once for each step."""
        if self._copies:
            sources, targets = torch.tensor(self._copies, device=self.device).unbind(1)
            for pages in self.states:
                pages.index_copy_(0, targets, pages.index_select(0, sources))
            self._copies = []
        self._plan(layout)

    @abstractmethod
    def _plan(self, layout: StepLayout) -> None: ...

    @abstractmethod
    def attend(self, layer: int, projected: Tensor) -> Tensor:
        """Store the new keys and values, and give tokens x (heads * width) to a product.

        `projected` is in float32, and is tokens x (query heads, then key heads, then value heads) x width.
        """
