"""The cache and the steps, as the CPU kernel wants them."""

import numpy as np
import torch
from torch import Tensor

from cotbench.models.local.attention.base import NO_WINDOW, PagedAttention, StepLayout
from cotbench.models.local.cpu import attention as kernel
from cotbench.models.local.cpu.memory import unwritten
from cotbench.models.local.cpu.threads import ONE_AT_A_TIME, thread_count
from cotbench.models.local.cpu.tile import PANEL, READS_FLOAT16


class CpuAttention(PagedAttention):
    page_size = kernel.PAGE
    first_bytes = 2 << 30  # A page takes memory only once it is written, and growing means copying.

    def _new_pages(self, count: int) -> Tensor:
        self._padded = -(-self.shape.width // PANEL) * PANEL
        sides, size = (count, self.shape.key_heads, 2), self._padded * kernel.PAGE
        # Reading the cache bounds a step's speed, so the cache is not widened.
        if self.dtype == torch.float16 and READS_FLOAT16:
            return unwritten(*sides, size // 2).view(torch.int16)
        return unwritten(*sides, size)

    def _plan(self, layout: StepLayout) -> None:
        heads, key_heads, _, scorings = self.shape
        group, threads = heads // key_heads, thread_count()
        rows, seen = (
            np.repeat(by_token, group) for by_token in (layout.rows, layout.positions + 1)
        )
        blocks = -(-len(rows) // kernel.BLOCK)
        # With uneven shares, a thread would wait.
        while blocks * key_heads % threads and blocks < len(layout.rows):
            blocks += 1
        bounds = np.arange(blocks + 1) * len(rows) // blocks
        self._layout, self._by_window = layout, {}
        for window in {scoring.window for scoring in scorings}:
            vectors = np.stack([rows, np.maximum(seen - (window or NO_WINDOW), 0), seen], axis=1)
            runs = kernel.find_runs(layout.table, vectors, bounds)
            self._by_window[window] = vectors, bounds, *runs
        room = kernel.BLOCK * (max(layout.table.shape[1] * kernel.PAGE, self._padded) + kernel.PAGE)
        self._scratch = unwritten(threads, 4, room).numpy()

    def attend(self, layer: int, projected: Tensor) -> Tensor:
        scale, window, softcap = self.shape.scorings[layer]
        output = unwritten(projected.shape[0], self.shape.heads, self.shape.width)
        states = self.states[layer]
        to_store = projected.half().view(torch.int16) if states.dtype == torch.int16 else projected
        with ONE_AT_A_TIME:
            kernel.attend(
                projected.numpy(),
                to_store.numpy(),
                states.numpy(),
                self._layout.slots,
                self._layout.unseen(layer, window),
                *self._by_window[window],
                float(scale),
                float(softcap or 0),
                output.numpy(),
                self._scratch,
            )
        return output.flatten(1)
