"""Paged attention on a GPU: torch's own where it exists, and plain operations elsewhere.

Within a step the host only issues operations. It reads nothing back, and builds nothing by layer.
"""

from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn.attention import varlen

from cotbench.models.local.attention.base import Feed, Layout, PagedAttention, Shape

_FEW_TOKENS = 8
_TILE = 128


class _OnDevice(PagedAttention):
    def __init__(self, shape: Shape, pages: int, device: torch.device, dtype: torch.dtype) -> None:
        self._shape = shape
        size = (len(shape.scorings), pages, self.page_size, 2 * shape.key_heads, shape.width)
        self.states = torch.zeros(size, device=device, dtype=dtype)  # a NaN would survive a mask
        self._by_slot = self.states.flatten(1, 2).unbind()

    def prepare(self, layout: Layout) -> None:
        self._slots = self._tensor(layout.slots)

    def _tensor(self, array: NDArray[Any]) -> Tensor:
        return torch.from_numpy(array).to(self.states.device)

    def _stored(self, layer: int, projected: Tensor) -> Tensor:
        """Gives the queries."""
        self._by_slot[layer][self._slots] = projected[:, self._shape.heads :]
        return projected[:, : self._shape.heads]


class FlashAttention(_OnDevice):
    """Sizes are rounded up, so that a run has few shapes, as CUDA graphs need."""

    page_size = 256  # the least that FlashAttention 2 takes

    def __init__(self, shape: Shape, pages: int, device: torch.device, dtype: torch.dtype) -> None:
        super().__init__(shape, pages, device, dtype)
        self._keys_and_values = [layer.chunk(2, dim=2) for layer in self.states]

    @classmethod
    def works(cls, shape: Shape, device: torch.device, dtype: torch.dtype) -> bool:
        """It depends on the GPU, the dtype and torch's build, so it is tried against the plain kind."""
        if any(each.softcap for each in shape.scorings):
            return False
        small = shape._replace(scorings=[shape.scorings[0], shape.scorings[0]._replace(window=5)])
        try:
            ours, plain = (
                _trial(kind(small, 16, device, dtype), small) for kind in (cls, GatheredAttention)
            )
        except (RuntimeError, TypeError, ValueError):
            return False
        return torch.allclose(ours, plain, rtol=0.02, atol=0.02)

    def padded(self, size: int) -> int:
        return _power_of_two(size) if size <= _TILE else -(-size // _TILE) * _TILE

    def prepare(self, layout: Layout) -> None:
        super().prepare(layout)
        rows, pages = layout.table.shape
        more_rows, most_pages = self.padded(rows) - rows, _power_of_two(pages)
        lengths = np.pad(layout.lengths, (0, more_rows))
        tables = {
            "cu_seq_q": np.pad(layout.starts, (0, more_rows), mode="edge"),
            "cu_seq_k": np.concatenate([[0], lengths.cumsum()]),
            "seqused_k": lengths,
            "block_table": np.pad(layout.table, ((0, more_rows), (0, most_pages - pages))),
        }
        self._step: dict[str, Any] = {
            **{name: self._tensor(table.astype(np.int32)) for name, table in tables.items()},
            "max_q": _power_of_two(int(layout.counts.max())),
            "max_k": most_pages * self.page_size,
        }

    def attend(self, layer: int, projected: Tensor) -> Tensor:
        scale, window, _ = self._shape.scorings[layer]
        keys, values = self._keys_and_values[layer]
        output = varlen.varlen_attn(
            self._stored(layer, projected).contiguous(),
            keys,
            values,
            scale=scale,
            window_size=(window - 1 if window else -1, 0),
            enable_gqa=True,
            **self._step,
        )
        assert isinstance(output, Tensor)
        return output.flatten(1)


class _Tiles(NamedTuple):
    tokens: Tensor  # tiles, tokens; a short tile repeats its last
    pages: Tensor
    hidden: dict[int | None, Tensor]  # the keys that a token must not see, by window


class GatheredAttention(_OnDevice):
    """It copies each row's pages out, so it is slower, and it runs on any device and dtype."""

    page_size = 32

    def prepare(self, layout: Layout) -> None:
        super().prepare(layout)
        few = layout.counts <= _FEW_TOKENS
        groups = (layout.counts * few, layout.counts * ~few)
        self._groups = [self._tiles(layout, counts) for counts in groups if counts.any()]

    def _tiles(self, layout: Layout, counts: NDArray[np.int64]) -> _Tiles:
        tile = min(int(counts.max()), _TILE)
        rows, firsts = layout.tiles(counts, tile)
        tokens = layout.starts[rows, None] + np.minimum(
            firsts[:, None] + np.arange(tile), counts[rows, None] - 1
        )
        positions = layout.positions[tokens]
        pages = self._tensor(layout.table[rows, : positions.max() // self.page_size + 1])
        keys = torch.arange(pages.shape[1] * self.page_size, device=pages.device)
        behind = self._tensor(positions)[:, None, None, :, None] - keys
        windows = {each.window for each in self._shape.scorings}
        hidden = {w: (behind < 0) | (behind >= w) if w else behind < 0 for w in windows}
        return _Tiles(self._tensor(tokens), pages, hidden)

    def attend(self, layer: int, projected: Tensor) -> Tensor:
        scale, window, softcap = self._shape.scorings[layer]
        queries = self._stored(layer, projected).unflatten(1, (self._shape.key_heads, -1)).float()
        output = torch.empty_like(queries)
        for tokens, pages, hidden in self._groups:
            keys, values = self.states[layer][pages].flatten(1, 2).float().chunk(2, dim=2)
            scores = torch.einsum("nqhgw,nkhw->nhgqk", queries[tokens], keys).mul_(scale)
            if softcap:
                scores = torch.tanh(scores / softcap) * softcap
            weights = scores.masked_fill_(hidden[window], -torch.inf).softmax(-1)
            output[tokens] = torch.einsum("nhgqk,nkhw->nqhgw", weights, values)
        return output.flatten(1).to(projected.dtype)


def _power_of_two(size: int) -> int:
    return 1 << (size - 1).bit_length()


def _trial(attention: PagedAttention, shape: Shape) -> Tensor:
    """A prompt over scattered pages, and then three rows that go on."""
    random = torch.Generator().manual_seed(0)
    pages = [list(range(12, 2, -1))[: -(-310 // attention.page_size)], [1], [2]]
    outputs = []
    for cached, counts in [((0, 0, 0), (300, 9, 1)), ((300, 9, 1), (3, 1, 2))]:
        feeds = list(map(Feed, pages, cached, map(range, counts)))
        attention.prepare(Layout(feeds, attention.page_size))
        size = (sum(counts), shape.heads + 2 * shape.key_heads, shape.width)
        projected = torch.randn(size, generator=random).to(attention.states)
        outputs += [attention.attend(layer, projected) for layer in range(len(shape.scorings))]
    return torch.cat(outputs).float()
