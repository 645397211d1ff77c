"""The plain path: left-padded batches with transformers' own attention and cache."""

from collections import deque
from collections.abc import Sequence
from typing import Any

import torch

from cotbench.models.local.choosing import choose
from cotbench.models.local.generation import Generation
from cotbench.models.local.neurons import NeuronCounter

DEFAULT_BATCH = 16


class PlainEngine:
    def __init__(self, model: Any, neurons: NeuronCounter, max_batch: int | None) -> None:
        self._model = model
        self._neurons = neurons
        self._max_rows = max_batch or DEFAULT_BATCH
        self._waiting: deque[Generation] = deque()
        self._batch: list[Generation] = []
        self._cache: Any = None
        self._mask = torch.empty(0)

    @property
    def busy(self) -> bool:
        return bool(self._batch or self._waiting)

    def add(self, generations: Sequence[Generation]) -> None:
        self._waiting.extend(sorted(generations, key=lambda each: each.prompt_length))

    def step(self) -> None:
        tokens = self._continue_batch() if self._batch else self._start_batch()
        rows, length = tokens.shape
        self._neurons.watch(torch.arange(1, rows + 1) * length - 1)
        device = self._model.device
        output = self._model(
            input_ids=tokens.to(device),
            attention_mask=self._mask.to(device),
            position_ids=self._positions()[:, -length:].to(device),
            cache=self._cache,
            use_cache=True,
            logits_to_keep=1,
        )
        self._cache = output.cache
        live = [row for row, each in enumerate(self._batch) if not each.done]
        picks = [self._batch[row].picks(1)[0] for row in live]
        counts = self._neurons.collect()
        choices = choose(output.logits[live, -1], picks, None if counts is None else counts[live])
        for index, row in enumerate(live):
            self._batch[row].accept(choices, index)
            if self._batch[row].done:
                self._batch[row].finish()
        if all(each.done for each in self._batch):
            self._batch, self._cache = [], None

    def shrink(self) -> bool:
        if len(self._batch) <= 1:
            return False
        self._max_rows = len(self._batch) // 2
        self._waiting.extendleft(each for each in reversed(self._batch) if not each.done)
        self._batch, self._cache = [], None
        return True

    def _start_batch(self) -> torch.Tensor:
        rows = min(self._max_rows, len(self._waiting))
        self._batch = [self._waiting.popleft() for _ in range(rows)]
        length = max(len(each.tokens) for each in self._batch)
        padded = torch.tensor([[-1] * (length - len(g.tokens)) + g.tokens for g in self._batch])
        self._mask = (padded >= 0).long()
        return padded.clamp(min=0)

    def _continue_batch(self) -> torch.Tensor:
        self._mask = torch.cat([self._mask, torch.ones_like(self._mask[:, :1])], dim=1)
        return torch.tensor([each.tokens[-1:] for each in self._batch])

    def _positions(self) -> torch.Tensor:
        # A finished row stands still, or it could run past the end of its context.
        last = torch.tensor([[len(each.tokens) - 1] for each in self._batch])
        return (self._mask.cumsum(1) - 1).clamp(min=0).minimum(last)
