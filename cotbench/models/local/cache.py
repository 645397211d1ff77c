"""The key-value cache, in pages, and the rows that occupy it."""

from dataclasses import dataclass, field

import torch
from torch import Tensor

from cotbench.models.local.drafting import Drafter
from cotbench.models.local.generation import Generation

PAGE = 64
_FEWEST_PAGES = 8  # to add at a time


def pages_for(tokens: int) -> int:
    return -(-tokens // PAGE)


@dataclass(eq=False)
class Prefix:
    """Tokens that several prompts start with: computed once, and held once."""

    tokens: tuple[int, ...]
    users: int = 0  # rows, running or waiting
    started: bool = False
    states: Tensor | None = None  # layers, key or value, heads, tokens, width


@dataclass(eq=False)
class Row:
    """A sequence in the batch: a generation, or else a prefix that is being computed."""

    tokens: list[int]
    generation: Generation | None = None
    prefix: Prefix | None = None  # what it starts with; with no generation, what it computes
    drafter: Drafter | None = None
    cached: int = 0  # own tokens in `pages`
    pages: list[int] = field(default_factory=list)

    @property
    def shared(self) -> int:
        """How many of its tokens the prefix holds."""
        return len(self.prefix.tokens) if self.prefix and self.generation else 0

    @property
    def pages_needed(self) -> int:
        """At its longest."""
        longest = self.generation.longest if self.generation else len(self.tokens)
        return pages_for(longest - self.shared)


class PagedCache:
    """A page of keys is held as width x tokens and one of values as tokens x width."""

    def __init__(self, shape: tuple[int, int, int], capacity: int, like: Tensor) -> None:
        """It takes memory as pages are needed, up to `capacity` of them."""
        self.shape = shape
        self.capacity = capacity
        layers, heads, width = shape
        self._hold(like.new_empty(layers, 2, heads, 0, PAGE * width))
        self._free: list[int] = []

    @property
    def allocated(self) -> int:
        return self.states.shape[3]

    def _hold(self, states: Tensor) -> None:
        width = self.shape[2]
        self.states = states
        self._keys = states[:, 0].unflatten(3, (width, PAGE)).transpose(3, 4)
        self._values = states[:, 1].unflatten(3, (PAGE, width))

    def grow(self, row: Row, tokens: int) -> None:
        while len(row.pages) < pages_for(tokens):
            if not self._free:
                self._enlarge()
            row.pages.append(self._free.pop())
            self.states[:, :, :, row.pages[-1]] = 0  # a NaN would survive the mask

    def _enlarge(self) -> None:
        old = self.allocated
        new = min(old + max(old // 2, _FEWEST_PAGES), self.capacity)
        larger = self.states.new_empty(*self.states.shape[:3], new, self.states.shape[4])
        larger[:, :, :, :old] = self.states
        self._hold(larger)
        self._free = list(reversed(range(old, new)))

    def release(self, row: Row) -> None:
        self._free += row.pages
        row.pages, row.cached = [], 0

    def write(
        self, layer: int, pages: Tensor, offsets: Tensor, keys: Tensor, values: Tensor
    ) -> None:
        self._keys[layer][:, pages, offsets] = keys
        self._values[layer][:, pages, offsets] = values

    def read(self, row: Row, layer: int) -> tuple[Tensor, Tensor]:
        """Its keys and values, each as heads x tokens x width, to the end of its last page."""
        keys, values = (
            torch.cat([side[layer, :, page] for page in row.pages], dim=1)
            for side in (self._keys, self._values)
        )
        return keys.contiguous(), values

    def copy_out(self, row: Row) -> Tensor:
        layers = range(len(self.states))
        return torch.stack([torch.stack(self.read(row, i))[:, :, : row.cached] for i in layers])
