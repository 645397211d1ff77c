"""Float32 products on a CPU with weights held in bfloat16, compiled by numba.

It fetches the next weights while it multiplies, so a step of a few rows is not first bound by
memory and then by arithmetic. A row's result does not depend on the other rows.
"""

from typing import Any

import numpy as np
import torch
from numba import njit, prange
from torch import Tensor

from cotbench.models.local.cpu.memory import unwritten
from cotbench.models.local.cpu.threads import ONE_AT_A_TIME, thread_count
from cotbench.models.local.cpu.tile import PANEL, ROWS, WORDS, multiply_tile

_DEPTH = 512  # This many inputs go at a time, so that a panel's lines fit the first cache.
_HEIGHT = 96  # This many rows go at a time, so that their inputs fit the second cache.


class PackedWeights:
    """Weights laid out for the kernel: one matrix, or one for each group of rows."""

    def __init__(self, weights: Tensor, bias: Tensor | None = None) -> None:
        """`weights` is groups x outputs x inputs, with an even number of inputs."""
        groups, self._outputs, inputs = weights.shape
        self._padded, self._bias = -(-self._outputs // PANEL) * PANEL, bias
        panels = torch.nn.functional.pad(
            weights.bfloat16(), (0, 0, 0, self._padded - self._outputs)
        )
        memory = unwritten(panels.numel() // 2)
        self._words = memory.view(torch.int32).numpy()
        halves = memory.view(torch.bfloat16).view(groups, inputs, -1)
        for target, part in zip(halves.split(_DEPTH, 1), panels.split(_DEPTH, 2), strict=True):
            by_line = part.unflatten(1, (-1, 2, WORDS)).permute(0, 1, 4, 3, 2)
            target.view(by_line.shape).copy_(by_line)

    def __call__(self, rows: Tensor, ends: Tensor | None = None) -> Tensor:
        """Multiply the rows by the weights.

        `ends` says where each group's rows end. The sums are rounded once, to the rows' dtype.
        """
        count = rows.shape[0]
        output = unwritten(count, self._padded)
        limits = np.array([count]) if ends is None else ends.numpy()
        floats = rows.float().contiguous()
        with ONE_AT_A_TIME:
            _multiply(output.numpy(), floats.numpy(), self._words, limits, thread_count())
        if self._padded != self._outputs:
            output = output[:, : self._outputs].contiguous()
        return (output if self._bias is None else output.add_(self._bias)).to(rows.dtype)


@njit(_nrt=False, error_model="numpy")
def _multiply_block(output: Any, rows: Any, words: Any, span: Any, panels: Any, group: Any) -> None:
    (top, bottom), (first, last), (current, following) = span, panels, group
    inputs, outputs = rows.shape[1], output.shape[1]
    tiles = -(-(bottom - top) // ROWS)
    for start in range(0, inputs, _DEPTH):
        depth = min(_DEPTH, inputs - start)
        for panel in range(first, last):
            at = current + start * outputs // 2 + panel * depth * WORDS
            ahead = at + depth * WORDS
            if panel + 1 == last:
                later = start + depth if start + depth < inputs else 0
                ahead = (current if later else following) + later * outputs // 2
                ahead += first * min(_DEPTH, inputs - later) * WORDS
            row = top
            for tile in range(tiles):
                height = -(-(bottom - row) // (tiles - tile))
                multiply_tile(
                    (output, row * outputs + panel * PANEL, outputs),
                    (rows, row * inputs + start, inputs),
                    (words, at, WORDS),
                    (words, ahead + tile * depth * WORDS // tiles, -(-WORDS // tiles)),
                    height,
                    depth,
                    start > 0,
                )
                row += height


@njit(parallel=True, nogil=True, cache=True)
def _multiply(output: Any, rows: Any, words: Any, ends: Any, threads: int) -> None:
    panels, size = output.shape[1] // PANEL, len(words) // len(ends)
    for index in prange(threads):
        thread, top = np.int64(index), 0
        panel_span = panels * thread // threads, panels * (thread + 1) // threads
        for group in range(len(ends)):
            while top < ends[group]:
                left = ends[group] - top
                bottom = top - (-left // -(-left // _HEIGHT))
                following = group if bottom < ends[group] else group + 1
                _multiply_block(
                    output, rows, words, (top, bottom), panel_span, (group * size, following * size)
                )
                top = bottom
