"""How fast a device can multiply and read, and how much of each a model's step needs."""

import re
import time
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import torch

from cotbench.models.local.linear import Arithmetic
from cotbench.models.local.support import experts_of_a_token

_ROUNDS = 5
_SECONDS_A_ROUND = 0.1
_READ_BYTES = 1 << 29  # This is far more than any cache holds.
_BEFORE_ATTENTION = re.compile("[qkv]_proj|c_attn|query_key_value")


class Demand(NamedTuple):
    """The sizes of a model's linear layers, counted in weights."""

    dense: int  # Every token passes these. The head is not among them.
    experts: int
    routed_share: float  # One token uses this share of the experts.
    last: float  # Of a token's weights, these follow the last attention. Only a choice needs them.
    head: int
    weight_bytes: int  # This is the size of one weight, as the engine holds it.

    @classmethod
    def of(cls, model: Any, weight_bytes: int) -> "Demand":
        head, config = model.get_output_embeddings().weight, model.config.get_text_config()
        tables = [m.weight for m in model.modules() if isinstance(m, torch.nn.Embedding)]
        dense = experts = 0
        share = last = 0.0
        for name, weight in model.get_decoder().named_parameters():
            if weight.dim() == 1 or any(weight is table for table in tables):
                continue
            if routed := weight.dim() == 3 and "expert" in name:
                experts, share = experts + weight.numel(), experts_of_a_token(config) / len(weight)
            else:
                dense += weight.numel()
            if f".{config.num_hidden_layers - 1}." in name and not _BEFORE_ATTENTION.search(name):
                last += weight.numel() * (share if routed else 1)
        return cls(dense, experts, share, last, head.numel(), weight_bytes)

    def flop(self, tokens: int, choices: int) -> float:
        always = self.dense + self.routed_share * self.experts - self.last
        return 2 * (tokens * always + choices * (self.last + self.head))

    def bytes_read(self, tokens: int) -> float:
        """The bytes of weights that one step reads, if tokens choose their experts at random."""
        reached = 1 - (1 - self.routed_share) ** tokens
        return (self.dense + reached * self.experts + self.head) * self.weight_bytes


def arithmetic_limit(device: str, dtype: torch.dtype) -> float:
    """The FLOP/s of a large product, with the fastest kernel that is at hand."""
    rows, size = (512, 1024) if device == "cpu" else (8192, 8192)
    inputs, weight = (
        torch.randn(n, size, device=device).bfloat16().to(dtype) for n in (rows, size)
    )
    kernels = [
        partial(torch.nn.functional.linear, inputs, weight),
        partial(Arithmetic(torch.device(device), dtype).projection(weight), inputs.float()),
    ]
    return 2 * rows * size**2 / min(map(_best_seconds, kernels))


def memory_limit(device: str) -> float:
    """The bytes a second that the device can read or copy, whichever is more."""
    source = torch.ones(_READ_BYTES // 4, device=device)
    copying = partial(source.clone().copy_, source)
    return source.nbytes / min(_best_seconds(source.sum), _best_seconds(copying) / 2)


def _best_seconds(work: Callable[[], torch.Tensor]) -> float:
    def seconds(repeats: int) -> float:
        start = time.perf_counter()
        for _ in range(repeats):
            result = work()
        result.view(-1)[0].item()  # This waits for a GPU.
        return (time.perf_counter() - start) / repeats

    seconds(1)
    repeats = max(1, round(_SECONDS_A_ROUND / seconds(1)))
    return min(seconds(repeats) for _ in range(_ROUNDS))
