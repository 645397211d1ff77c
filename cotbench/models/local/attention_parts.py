"""The parts that a step's attention is cut into. Each gives outputs and their log-sum-exp.

Query vectors are numbered token * heads + head throughout. Heads that share a key head are
folded into the queries, so no key is repeated in memory. All arithmetic is in float32: with keys
as large as Qwen 2's, a score in half precision is off by more than 1.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn.functional import embedding_bag

from cotbench.models.local.cache import PAGE, PagedCache, Row

Indices = NDArray[np.int64]


class Scoring(NamedTuple):
    scale: float
    window: int | None
    softcap: float | None


@dataclass(frozen=True)
class Layout:
    cache: PagedCache
    heads: int
    positions: Indices  # of each packed token in its own sequence

    def tensor(self, array: NDArray[Any]) -> Tensor:
        return torch.from_numpy(array).to(self.cache.states.device)


class Part:
    def __init__(self, layout: Layout, vectors: Indices, queries: Indices, keys: Indices) -> None:
        """`queries` and `keys` are positions, which broadcast to the shape of the scores."""
        self.vectors = vectors.ravel()
        self._layout = layout
        self._vector_indices = layout.tensor(self.vectors)
        self._positions = (queries, keys)
        self._masks: dict[int | None, Tensor | None] = {}

    def attend(self, layer: int, vectors: Tensor, scoring: Scoring) -> tuple[Tensor, Tensor]:
        raise NotImplementedError

    def _mask(self, window: int | None) -> Tensor | None:
        if window not in self._masks:
            queries, keys = self._positions
            self._masks[window] = None
            if window or keys.max() > queries.min():
                hidden = (keys > queries) | (keys <= queries - (window or np.inf))
                # Finite, so that a part with every key hidden gets no weight instead of NaN.
                lowest = torch.finfo(torch.float32).min / 2
                self._masks[window] = self._layout.tensor(hidden).float() * lowest
        return self._masks[window]

    def _weigh(self, scores: Tensor, scoring: Scoring) -> tuple[Tensor, Tensor]:
        """Softmax over the last dimension, and its log-sum-exp."""
        logits = scores.mul_(scoring.scale)
        if scoring.softcap:
            logits = torch.tanh(logits / scoring.softcap) * scoring.softcap
        if (mask := self._mask(scoring.window)) is not None:
            logits += mask
        weights = logits.softmax(-1)
        return weights, logits.amax(-1) - weights.amax(-1).log()


class PagesPart(Part):
    """Rows with few new tokens, each against its own pages.

    These are thousands of tiny products, which cost BLAS more in overhead than in arithmetic.
    Written as weighted sums of a page's lines, they are one embedding_bag, with no padding.
    """

    def __init__(self, layout: Layout, spans: Sequence[tuple[Row, Indices]]) -> None:
        cache, heads = layout.cache, layout.heads
        _, key_heads, width = cache.shape
        tokens, pages, starts = np.array(
            [
                (token, page, row.shared + PAGE * place)
                for row, span in spans
                for place, page in enumerate(row.pages)
                for token in span
            ]
        ).T
        super().__init__(
            layout,
            vectors=tokens[:, None] * heads + np.arange(heads),
            queries=layout.positions[tokens][:, None, None],
            keys=starts[:, None, None] + np.arange(PAGE),
        )
        self._copied: Tensor | None = None  # the pages to read as float32, if the cache is not
        count = cache.allocated
        if cache.states.dtype != torch.float32:
            used, pages = np.unique(pages, return_inverse=True)
            self._copied, count = layout.tensor(used), len(used)
        blocks = np.arange(heads) // (heads // key_heads) * count + pages[:, None]
        self._key_lines = layout.tensor(blocks.reshape(-1, 1) * width + np.arange(width))
        self._value_lines = layout.tensor(blocks.reshape(-1, 1) * PAGE + np.arange(PAGE))

    def attend(self, layer: int, vectors: Tensor, scoring: Scoring) -> tuple[Tensor, Tensor]:
        states = self._layout.cache.states[layer]
        keys, values = (
            states if self._copied is None else states.index_select(2, self._copied).float()
        )
        queries = vectors.index_select(0, self._vector_indices)
        scores = weighted_sums(self._key_lines, keys.view(-1, PAGE), queries)
        weights, normalisers = self._weigh(scores.view(-1, self._layout.heads, PAGE), scoring)
        lines = values.view(-1, vectors.shape[1])
        return weighted_sums(self._value_lines, lines, weights.view(-1, PAGE)), normalisers


class StretchPart(Part):
    """Many tokens against one stretch of keys: a prefix, or all of one row's pages."""

    def __init__(
        self, layout: Layout, tokens: Indices, keys: Indices, source: Tensor | Row
    ) -> None:
        heads, key_heads = layout.heads, layout.cache.shape[1]
        super().__init__(
            layout,
            vectors=tokens[:, None] * heads + np.arange(heads).reshape(key_heads, 1, -1),
            queries=np.repeat(layout.positions[tokens], heads // key_heads)[:, None],
            keys=keys,
        )
        self._source = source

    def attend(self, layer: int, vectors: Tensor, scoring: Scoring) -> tuple[Tensor, Tensor]:
        source = self._source
        keys, values = (
            self._layout.cache.read(source, layer) if isinstance(source, Row) else source[layer]
        )
        keys, values = keys.float(), values.float()
        queries = vectors.index_select(0, self._vector_indices).view(len(keys), -1, keys.shape[2])
        if queries.is_cpu and not scoring.softcap:
            return torch._scaled_dot_product_flash_attention_for_cpu(
                queries[None],
                keys[None],
                values[None],
                attn_mask=self._mask(scoring.window),
                scale=scoring.scale,
            )
        weights, normalisers = self._weigh(queries @ keys.transpose(1, 2), scoring)
        return weights @ values, normalisers


def weighted_sums(indices: Tensor, lines: Tensor, weights: Tensor) -> Tensor:
    return embedding_bag(indices, lines, mode="sum", per_sample_weights=weights)
