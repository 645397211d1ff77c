"""The cache and the steps, as the CPU kernel wants them."""

import threading
from math import prod

import numba
import numpy as np
import torch
from torch import Tensor

from cotbench.models.local.attention import cpu_kernel as kernel
from cotbench.models.local.attention.base import NO_WINDOW, Layout, PagedAttention

_ONE_AT_A_TIME = threading.Lock()  # numba's fallback for OpenMP aborts when two threads call it


def _unwritten(size: tuple[int, ...]) -> Tensor:
    """It takes memory only as it is written. numpy, unlike torch, asks for huge pages."""
    floats = np.empty(prod(size) + 16, np.float32)
    aligned = -floats.ctypes.data % 64 // 4
    return torch.from_numpy(floats[aligned : aligned + prod(size)]).view(size)


class CpuAttention(PagedAttention):
    page_size = kernel.PAGE

    def _new_pages(self, count: int) -> Tensor:
        self._lines = -(-self.shape.width // kernel.PAGE) * kernel.PAGE
        return _unwritten((count, self.shape.key_heads, 2, self._lines, kernel.PAGE))

    def _plan(self, layout: Layout) -> None:
        vectors = layout.counts * (self.shape.heads // self.shape.key_heads)
        self._step = (layout.table, layout.slots, layout.blocks(vectors, kernel.BLOCK))
        threads = torch.get_num_threads()
        numba.set_num_threads(min(threads, numba.config.NUMBA_NUM_THREADS))
        if torch.get_num_threads() != threads:  # numba's first use resets it
            torch.set_num_threads(threads)
        room = (kernel.BLOCK + 2) * max(layout.table.shape[1] * kernel.PAGE, self._lines)
        self._scratch = torch.empty(threads, 5, room).numpy()  # torch aligns it

    def attend(self, layer: int, projected: Tensor) -> Tensor:
        scale, window, softcap = self.shape.scorings[layer]
        output = torch.empty(len(projected), self.shape.heads, self.shape.width)
        with _ONE_AT_A_TIME:
            kernel.attend(
                projected.float().numpy(),
                self.states[layer].numpy(),
                *self._step,
                float(scale),
                window or NO_WINDOW,
                float(softcap or 0),
                output.numpy(),
                self._scratch,
            )
        return output.flatten(1).to(projected.dtype)
