"""Paged attention in plain operations. It copies each row's pages out, and runs on any device."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from cotbench.models.local.attention.base import Indices, PagedAttention, StepLayout

_FEW_TOKENS = 8
_TILE = 128


class _Tiles(NamedTuple):
    tokens: Tensor  # tiles, tokens; a short tile repeats its last
    pages: Tensor
    hidden: dict[int | None, Tensor]  # the keys that a token must not see, by window


class GatheredAttention(PagedAttention):
    def _plan(self, layout: StepLayout) -> None:
        self._layout, self._slots = layout, self._tensor(layout.slots)
        few = layout.counts <= _FEW_TOKENS
        groups = (layout.counts * few, layout.counts * ~few)
        self._groups = [self._group(layout, counts) for counts in groups if counts.any()]

    def _tensor(self, indices: Indices) -> Tensor:
        return torch.from_numpy(indices).to(self.device, torch.int64)

    def _group(self, layout: StepLayout, counts: Indices) -> _Tiles:
        tile = min(int(counts.max()), _TILE)
        rows, firsts = layout.tiles(counts, tile)
        tokens = layout.starts[rows, None] + np.minimum(
            firsts[:, None] + np.arange(tile), counts[rows, None] - 1
        )
        positions = layout.positions[tokens]
        pages = self._tensor(layout.table[rows, : positions.max() // self.page_size + 1])
        keys = torch.arange(pages.shape[1] * self.page_size, device=pages.device)
        behind = self._tensor(positions)[:, None, None, :, None] - keys
        windows = {scoring.window for scoring in self.shape.scorings}
        hidden = {w: (behind < 0) | (behind >= w) if w else behind < 0 for w in windows}
        return _Tiles(self._tensor(tokens), pages, hidden)

    def attend(self, layer: int, projected: Tensor) -> Tensor:
        heads, key_heads, _, scorings = self.shape
        scale, window, softcap = scorings[layer]
        self.states[layer].flatten(0, 1)[self._slots] = projected[:, heads:].to(self.dtype)
        queries = projected[:, :heads].unflatten(1, (key_heads, -1))
        output = torch.empty_like(queries)
        for tokens, pages, hidden in self._groups:
            keys, values = self.states[layer][pages].flatten(1, 2).float().chunk(2, dim=2)
            scores = torch.einsum("nqhgw,nkhw->nhgqk", queries[tokens], keys).mul_(scale)
            if softcap:
                scores = torch.tanh(scores / softcap) * softcap
            if self._layout.hides:
                start, end = self._tensor(self._layout.unseen(layer, window))[tokens].unbind(-1)
                at = torch.arange(keys.shape[1], device=keys.device)
                unseen = (at >= start[..., None]) & (at < end[..., None])
                scores.masked_fill_(unseen[:, None, None], -torch.inf)
            weights = scores.masked_fill_(hidden[window], -torch.inf).softmax(-1)
            output[tokens] = torch.einsum("nhgqk,nkhw->nqhgw", weights, values)
        return output.flatten(1)
