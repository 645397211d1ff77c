"""Attention for a batch packed into one sequence, computed in parts and merged by log-sum-exp.

A token attends to its row's own pages and to its row's prefix. Each prefix is read once for all
the rows that share it (Hydragen, Juravsky et al. 2024).
"""

from collections.abc import Sequence
from itertools import accumulate
from typing import Any

import numpy as np
import torch
from torch import Tensor
from transformers import AttentionInterface

from cotbench.models.local.attention_parts import (
    Indices,
    Layout,
    PagesPart,
    Part,
    Scoring,
    StretchPart,
    weighted_sums,
)
from cotbench.models.local.cache import PAGE, PagedCache, Prefix, Row

NAME = "cotbench_packed"
_FEW_TOKENS = 32  # with more, copying a row's pages out for one matrix product pays


class Step:
    """The layout of one forward pass: worked out once, and used by every layer."""

    def __init__(
        self, cache: PagedCache, heads: int, feeds: Sequence[tuple[Row, list[int]]]
    ) -> None:
        self._cache = cache
        starts = list(accumulate((len(tokens) for _, tokens in feeds), initial=0))
        spans = {row: np.arange(starts[i], starts[i + 1]) for i, (row, _) in enumerate(feeds)}
        own = {row: row.cached + np.arange(len(span)) for row, span in spans.items()}
        layout = Layout(cache, heads, np.concatenate([row.shared + own[row] for row in spans]))
        self.positions = layout.tensor(layout.positions)
        pages = np.concatenate([np.array(row.pages)[at // PAGE] for row, at in own.items()])
        self._slots = (layout.tensor(pages), layout.tensor(np.concatenate([*own.values()]) % PAGE))
        self._parts = [*_own_parts(layout, spans), *_prefix_parts(layout, spans)]
        self._results = layout.tensor(_results_by_vector(self._parts))

    def attend(
        self, layer: int, query: Tensor, key: Tensor, value: Tensor, scoring: Scoring
    ) -> Tensor:
        _, heads, tokens, width = query.shape
        self._cache.write(layer, *self._slots, key[0], value[0])
        vectors = query.transpose(1, 2).reshape(-1, width).float()
        results = [part.attend(layer, vectors, scoring) for part in self._parts]
        outputs = torch.cat([output.reshape(-1, width) for output, _ in results])
        normalisers = [normaliser.reshape(-1) for _, normaliser in results]
        normalisers.append(outputs.new_full((1,), -torch.inf))
        weights = torch.cat(normalisers)[self._results].softmax(1)
        merged = weighted_sums(self._results.clamp(min=0), outputs, weights)
        return merged.to(query.dtype).view(1, tokens, heads, width)


def _own_parts(layout: Layout, spans: dict[Row, Indices]) -> list[Part]:
    parts: list[Part] = []
    short = []
    for row, span in spans.items():
        if len(span) <= _FEW_TOKENS:
            short.append((row, span))
        else:
            keys = row.shared + np.arange(len(row.pages) * PAGE)
            parts.append(StretchPart(layout, span, keys, row))
    return [*parts, PagesPart(layout, short)] if short else parts


def _prefix_parts(layout: Layout, spans: dict[Row, Indices]) -> list[Part]:
    sharing: dict[Prefix, list[Indices]] = {}
    for row, span in spans.items():
        if row.prefix and row.shared:
            sharing.setdefault(row.prefix, []).append(span)
    return [
        StretchPart(layout, np.concatenate(tokens), np.arange(len(prefix.tokens)), prefix.states)
        for prefix, tokens in sharing.items()
        if prefix.states is not None
    ]


def _results_by_vector(parts: Sequence[Part]) -> Indices:
    """For each query vector, where its results are among all the parts', padded with -1."""
    vectors = np.concatenate([part.vectors for part in parts])
    results = np.argsort(vectors, kind="stable")
    counts = np.bincount(vectors)
    ranks = np.arange(len(results)) - np.repeat(np.cumsum(counts) - counts, counts)
    table = np.full((len(counts), counts.max()), -1)
    table[vectors[results], ranks] = results
    return table


def _packed_attention(
    module: Any,
    query: Tensor,  # 1, heads, tokens, width
    key: Tensor,
    value: Tensor,
    attention_mask: None,
    *,
    packed_step: Step,
    scaling: float,
    sliding_window: int | None = None,
    softcap: float | None = None,
    **unused: object,
) -> tuple[Tensor, None]:
    scoring = Scoring(scaling, sliding_window, softcap)
    return packed_step.attend(module.layer_idx, query, key, value, scoring), None


AttentionInterface.register(NAME, _packed_attention)
