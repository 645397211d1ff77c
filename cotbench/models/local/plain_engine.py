"""The plain path: left-padded batches with transformers' own attention and cache."""

from collections import deque
from collections.abc import Sequence
from inspect import signature
from typing import Any

import torch

from cotbench.models.local.choosing import choose
from cotbench.models.local.generation import Generation
from cotbench.models.local.hooks import NeuronHooks
from cotbench.models.local.meter import Room
from cotbench.models.local.throttle import Throttle
from cotbench.models.pace import Work

DEFAULT_BATCH = 16


class PlainEngine:
    def __init__(self, model: Any, neurons: NeuronHooks, max_batch: int | None) -> None:
        self._model = model
        self._neurons = neurons
        self._max_batch = max_batch or DEFAULT_BATCH
        self.reset()

    def reset(self) -> None:
        self._throttle = Throttle()
        self._waiting: deque[Generation] = deque()
        self._batch: list[Generation] = []
        self._cache: Any = None
        self._mask = torch.empty(0)

    @property
    def busy(self) -> bool:
        return bool(self._batch or self._waiting)

    @property
    def _max_rows(self) -> int:
        return self._throttle.of(self._max_batch)

    def add(self, generations: Sequence[Generation]) -> None:
        self._waiting.extend(sorted(generations, key=lambda generation: generation.prompt_length))

    @property
    def room(self) -> Room:
        return Room(self._max_rows)

    def step(self) -> Work:
        tokens = self._continue_batch() if self._batch else self._start_batch()
        rows, length = tokens.shape
        requests = [generation.request for generation in self._batch]
        self._neurons.watch(torch.arange(1, rows + 1) * length - 1, length, requests)
        device = self._model.device
        padding = {}
        if rows > 1:
            positions = self._positions()[:, -length:]
            padding = {
                "attention_mask": self._mask.to(device),
                "position_ids": positions.to(device),
            }
        output = _forward(self._model, tokens, self._cache, **padding)
        self._cache = getattr(output, _cache_name(self._model), None)
        live = [row for row, generation in enumerate(self._batch) if not generation.done]
        picks = [self._batch[row].picks(1)[0] for row in live]
        activity = self._neurons.collect()
        choices = choose(output.logits[live, -1], picks, activity and activity.at(live))
        for index, row in enumerate(live):
            self._batch[row].accept(choices, index)
            if self._batch[row].done:
                self._batch[row].finish()
            elif len(self._batch[row].tokens) >= self._batch[row].reach:
                self._batch[row].reach_further()
        if all(generation.done for generation in self._batch):
            self._batch, self._cache = [], None
            self._throttle.eases()  # It eases between batches, as a running batch cannot grow.
        return Work(rows * (length - 1), len(live), len(live))

    def shrink(self) -> bool:
        if len(self._batch) <= 1:
            return False
        while self._max_rows >= len(self._batch):
            self._throttle.tighten()
        self._waiting.extendleft(
            generation for generation in reversed(self._batch) if not generation.done
        )
        self._batch, self._cache = [], None
        return True

    def _start_batch(self) -> torch.Tensor:
        rows = min(self._max_rows, len(self._waiting))
        self._batch = [self._waiting.popleft() for _ in range(rows)]
        length = max(len(generation.tokens) for generation in self._batch)
        padded = torch.tensor([[-1] * (length - len(g.tokens)) + g.tokens for g in self._batch])
        self._mask = (padded >= 0).long()
        return padded.clamp(min=0)

    def _continue_batch(self) -> torch.Tensor:
        if self._cache is None:  # A model without a cache reads its whole text again.
            return torch.tensor([self._batch[0].tokens])
        self._mask = torch.cat([self._mask, torch.ones_like(self._mask[:, :1])], dim=1)
        return torch.tensor([generation.tokens[-1:] for generation in self._batch])

    def _positions(self) -> torch.Tensor:
        # A finished row stands still, or it could run past the end of its context.
        last = torch.tensor([[len(generation.tokens) - 1] for generation in self._batch])
        return (self._mask.cumsum(1) - 1).clamp(min=0).minimum(last)


def _forward(model: Any, tokens: torch.Tensor, cache: Any, **padding: torch.Tensor) -> Any:
    arguments = {_cache_name(model): cache, **padding}
    with torch.autocast(model.device.type, model.dtype, enabled=model.dtype != torch.float32):
        return model(
            input_ids=tokens.to(model.device), use_cache=True, logits_to_keep=1, **arguments
        )


def keep_sums_in_float32(model: Any) -> None:
    """Have a 16-bit model keep its residual stream, its norms and its logits in float32.

    Its other products run under autocast, as they did in training.
    """
    dtype, head = model.dtype, model.get_output_embeddings()
    if dtype == torch.float32:
        return
    model.get_input_embeddings().register_forward_hook(lambda _, __, rows: rows.float())
    for module in model.modules():
        if isinstance(module, torch.nn.LayerNorm):
            module.float()
    # A head that is quantised, adapted or kept on disk must run as it is.
    if type(head) is torch.nn.Linear and not head.weight.is_meta:
        weight, bias = head.weight.float(), None if head.bias is None else head.bias.float()

        def exact(rows: torch.Tensor) -> torch.Tensor:
            with torch.autocast(weight.device.type, enabled=False):
                return torch.nn.functional.linear(rows.to(weight), weight, bias).to(rows.device)

        head.forward = exact  # type: ignore[assignment]


def _cache_name(model: Any) -> str:
    """The name of the model's cache argument.

    An older transformers calls it "cache", and silently ignores "past_key_values".
    """
    return (
        "past_key_values" if "past_key_values" in signature(model.forward).parameters else "cache"
    )


@torch.inference_mode()
def takes_padding(model: Any) -> bool:
    """Whether what is masked changes nothing, and a mask of ones changes nothing either.

    Recurrent models fail one or the other without an error, so they run one request at a time.
    """

    def second_logits(first: list[int], mask: list[int] | None) -> torch.Tensor:
        def masked(length: int) -> dict[str, torch.Tensor]:
            return (
                {"attention_mask": torch.tensor([mask[:length]]).to(model.device)} if mask else {}
            )

        output = _forward(model, torch.tensor([first]), None, **masked(4))
        cache = getattr(output, _cache_name(model))
        return _forward(model, torch.tensor([[9]]), cache, **masked(5)).logits[0, -1].float()

    try:
        pairs = [
            [second_logits([pad, pad, 7, 8], [0, 0, 1, 1, 1]) for pad in (5, 6)],
            [second_logits([5, 6, 7, 8], mask) for mask in ([1] * 5, None)],
        ]
    except (AttributeError, RuntimeError, TypeError, ValueError):
        return False
    half = model.dtype != torch.float32
    return all(torch.allclose(a, b, rtol=0, atol=0.13 if half else 1e-3) for a, b in pairs)
