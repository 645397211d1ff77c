"""Float32 products on a CPU with weights held as they were published, compiled by numba.

It fetches the next weights while it multiplies, so a step of a few rows is not first bound by
memory and then by arithmetic. A row's result does not depend on the other rows.
"""

from functools import lru_cache
from typing import Any

import numpy as np
import torch
from numba import njit, prange
from torch import Tensor
from torch.nn.functional import pad

from cotbench.models.local.cpu.memory import unwritten
from cotbench.models.local.cpu.threads import ONE_AT_A_TIME, thread_count
from cotbench.models.local.cpu.tile import PANEL, READS_FLOAT16, ROWS, multiply_tile

_DEPTH = 512  # This many inputs go at a time, so that a panel's lines fit the first cache.
_HEIGHT = 96  # This many rows go at a time, so that their inputs fit the second cache.

# numba has no 16-bit floats, so the type of an array of words tells the tile what they hold.
_WORD_TYPES = {torch.bfloat16: np.int32, torch.float16: np.uint32, torch.float32: np.float32}


class PackedWeights:
    """Weights laid out for the kernel: one matrix, or one for each group of rows."""

    def __init__(self, weights: Tensor, bias: Tensor | None = None) -> None:
        """`weights` is groups x outputs x inputs."""
        groups, self._outputs, self._inputs = weights.shape
        self._padded, self._bias = -(-self._outputs // PANEL) * PANEL, bias
        dtype = held_as(weights)
        if self._padded != self._outputs or self._inputs % 2:
            weights = pad(weights, (0, self._inputs % 2, 0, self._padded - self._outputs))
        memory = unwritten(weights.numel() * dtype.itemsize // 4)
        self._words = memory.numpy().view(_WORD_TYPES[dtype])
        # A line holds one input's weights for a panel. In bfloat16, two outputs share a word.
        self._halves = 2 if dtype == torch.bfloat16 else 1
        self._blocks = []
        targets = memory.view(dtype).view(groups, -1, self._padded).split(_DEPTH, 1)
        for target, part in zip(targets, weights.split(_DEPTH, 2), strict=True):
            by_line = part.unflatten(1, (-1, self._halves, PANEL // self._halves)).permute(
                0, 1, 4, 3, 2
            )
            self._blocks.append(target.view(by_line.shape).copy_(by_line)[0].permute(0, 3, 2, 1))

    def rows(self, outputs: Tensor) -> Tensor:
        """The weights of these outputs, in float32."""
        width = PANEL // self._halves
        place = outputs // PANEL, outputs % PANEL // width, outputs % width
        return (
            torch.cat([block[place] for block in self._blocks], 1)[:, : self._inputs]
            .float()
            .contiguous()
        )

    def __call__(self, rows: Tensor, ends: Tensor | None = None) -> Tensor:
        """Multiply the rows by the weights. `ends` says where each group's rows end."""
        count = rows.shape[0]
        output = unwritten(count, self._padded)
        limits = _one_group(count) if ends is None else ends.numpy()
        rows = pad(rows, (0, 1)) if self._inputs % 2 else rows.contiguous()
        with ONE_AT_A_TIME:
            _multiply(output.numpy(), rows.numpy(), self._words, limits, thread_count())
        if self._padded != self._outputs:
            output = output[:, : self._outputs].contiguous()
        return output if self._bias is None else output.add_(self._bias)


@lru_cache(64)
def _one_group(rows: int) -> Any:
    return np.array([rows])


def held_as(weights: Tensor) -> torch.dtype:
    """The narrowest type that the kernel reads, and in which the weights lose nothing."""
    for dtype in (torch.bfloat16, torch.float16) if READS_FLOAT16 else (torch.bfloat16,):
        if weights.dtype == dtype or all(
            torch.equal(part.to(dtype).float(), part.float())
            for part in weights.flatten(0, -2).split(256)
        ):
            return dtype
    return torch.float32


@njit(_nrt=False, error_model="numpy")
def _multiply_block(output: Any, rows: Any, words: Any, span: Any, panels: Any, group: Any) -> None:
    (top, bottom), (first, last), (current, following, line) = span, panels, group
    inputs, outputs = rows.shape[1], output.shape[1]
    tiles, panel_count = -(-(bottom - top) // ROWS), outputs // PANEL
    for start in range(0, inputs, _DEPTH):
        depth = min(_DEPTH, inputs - start)
        for panel in range(first, last):
            at = current + (start * panel_count + panel * depth) * line
            ahead = at + depth * line
            if panel + 1 == last:
                later = start + depth if start + depth < inputs else 0
                ahead = (current if later else following) + later * panel_count * line
                ahead += first * min(_DEPTH, inputs - later) * line
            row = top
            for tile in range(tiles):
                height = -(-(bottom - row) // (tiles - tile))
                multiply_tile(
                    (output, row * outputs + panel * PANEL, outputs),
                    (rows, row * inputs + start, inputs),
                    (words, at, line),
                    (words, ahead + tile * depth * line // tiles, -(-line // tiles)),
                    height,
                    depth,
                    start > 0,
                )
                row += height


@njit(parallel=True, nogil=True, cache=True)
def _multiply(output: Any, rows: Any, words: Any, ends: Any, threads: int) -> None:
    panels, size = output.shape[1] // PANEL, len(words) // len(ends)
    line = size // panels // rows.shape[1]
    for index in prange(threads):
        thread, top = np.int64(index), 0
        panel_span = panels * thread // threads, panels * (thread + 1) // threads
        for group in range(len(ends)):
            while top < ends[group]:
                left = ends[group] - top
                bottom = top - (-left // -(-left // _HEIGHT))
                following = group if bottom < ends[group] else group + 1
                _multiply_block(
                    output,
                    rows,
                    words,
                    (top, bottom),
                    panel_span,
                    (group * size, following * size, line),
                )
                top = bottom
