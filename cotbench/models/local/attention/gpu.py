"""The steps, as the Triton kernel wants them.

Within a step the host only issues operations. It reads nothing back, and builds nothing by layer.
"""

from contextlib import nullcontext
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from cotbench.models.local.attention import gpu_kernel
from cotbench.models.local.attention.base import (
    NO_WINDOW,
    AttentionShape,
    Indices,
    StepLayout,
)
from cotbench.models.local.attention.gathered import GatheredAttention

_SMALLEST_TILE = 16  # The tensor cores multiply nothing smaller.


class Tile(NamedTuple):
    vectors: int
    keys: int
    warps: int


def tiles_for(width: int, dtype: torch.dtype) -> tuple[Tile, Tile]:
    """The tiles for rows that decode and for rows that read. Both fit 99 KiB of shared memory."""
    head_bytes = width * dtype.itemsize
    keys = 64 if head_bytes <= 256 else 32 if head_bytes <= 512 else _SMALLEST_TILE
    return Tile(_SMALLEST_TILE, keys, 4), Tile(2 * keys, keys, 8)


def _blocks(layout: StepLayout, vectors: Indices, size: int) -> Indices:
    rows, firsts = layout.tiles(vectors, size)
    sizes = np.minimum(vectors[rows] - firsts, size)
    return np.stack([rows, layout.starts[rows], layout.cached[rows], firsts, sizes], axis=1)


class TritonAttention(GatheredAttention):
    """A step in which a request hides tokens takes the slow way, so the kernel needs no branch."""

    def __init__(self, shape: AttentionShape, device: torch.device, dtype: torch.dtype) -> None:
        super().__init__(shape, device, dtype)
        self._output_dtype = dtype  # The next product would round to it anyway.
        padded = max(_SMALLEST_TILE, 1 << (shape.width - 1).bit_length())
        self._tiles = tiles_for(padded, dtype)
        self._sizes = shape.heads, shape.key_heads, shape.width, padded, self.page_size

    def _plan(self, layout: StepLayout) -> None:
        self._layout = layout
        if layout.hides:
            super()._plan(layout)
            return
        vectors = layout.counts * (self.shape.heads // self.shape.key_heads)
        few = vectors <= self._tiles[0].vectors
        self._launches = [
            (
                tile,
                torch.from_numpy(_blocks(layout, counts, tile.vectors)).to(
                    self.device, torch.int32
                ),
            )
            for tile, counts in zip(self._tiles, (vectors * few, vectors * ~few), strict=True)
            if counts.any()
        ]
        self._table = torch.from_numpy(layout.table).to(self.device)
        self._slots = torch.from_numpy(layout.slots).to(self.device)

    def attend(self, layer: int, projected: Tensor) -> Tensor:
        if self._layout.hides:
            return super().attend(layer, projected)
        heads, key_heads, width, scorings = self.shape
        scale, window, softcap = scorings[layer]
        projected = projected.to(self.dtype)
        states, table = self.states[layer], self._table
        states.flatten(0, 1)[self._slots] = projected[:, heads:]
        output = projected.new_empty(len(projected), heads * width, dtype=self._output_dtype)
        # Triton launches on the current GPU, wherever its arguments are.
        with torch.cuda.device(self.device) if projected.is_cuda else nullcontext():
            for tile, blocks in self._launches:
                gpu_kernel.attend[len(blocks), key_heads](
                    *(projected, states, output, blocks, table, table.shape[1]),
                    *(float(scale), window or NO_WINDOW, float(softcap or 0), bool(softcap)),
                    *(*self._sizes, tile.vectors, tile.keys),
                    num_warps=tile.warps,
                    num_stages=2,
                )
        return output
