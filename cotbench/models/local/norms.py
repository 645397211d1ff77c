"""The norms of the fast path, from those of a transformers model."""

from collections.abc import Callable
from functools import partial
from typing import Any

from torch import Tensor, nn

from cotbench.models.local.cpu import elementwise_for
from cotbench.models.local.linear import Arithmetic, Projection

# It works in place, on the given heads of tokens x heads x width.
HeadNorm = Callable[[Tensor, slice], None]


def norm_in(parent: nn.Module, name: str | None, arithmetic: Arithmetic) -> Projection:
    if name is None:
        return lambda rows: rows
    module = getattr(parent, name)
    if isinstance(module, nn.LayerNorm):
        gain, bias = map(arithmetic.small, (module.weight, module.bias))
        return lambda rows: nn.functional.layer_norm(rows, gain.shape, gain, bias, module.eps)
    gain, epsilon = _gain_and_epsilon(module, arithmetic)
    if kernels := elementwise_for(arithmetic.device):
        return partial(kernels.rms_norm, gain=gain.numpy(), epsilon=epsilon)
    return lambda rows: nn.functional.rms_norm(rows, gain.shape, gain, epsilon)


def head_norm(module: Any, arithmetic: Arithmetic) -> HeadNorm:
    """An in-place norm that spans one head, as in Qwen 3, or all together, as in OLMo."""
    gain, epsilon = _gain_and_epsilon(module, arithmetic)
    if kernels := elementwise_for(arithmetic.device):
        return partial(kernels.norm_heads, gain=gain.numpy(), epsilon=epsilon)

    def in_place(projected: Tensor, heads: slice) -> None:
        spans = projected[:, heads].view(len(projected), -1, len(gain))
        spans.copy_(nn.functional.rms_norm(spans, gain.shape, gain, epsilon))

    return in_place


def _gain_and_epsilon(module: Any, arithmetic: Arithmetic) -> tuple[Tensor, float]:
    if hasattr(module, "variance_epsilon"):
        return arithmetic.small(module.weight), module.variance_epsilon
    return 1 + arithmetic.small(module.weight), module.eps  # This is Gemma's form.
