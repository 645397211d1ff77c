"""The norms of the fast path, from those of a transformers model."""

from collections.abc import Callable
from functools import partial
from typing import Any

from torch import Tensor, nn

from cotbench.models.local.cpu import elementwise_for
from cotbench.models.local.linear import Projection

# It works in place, on the given heads of tokens x heads x width.
HeadNorm = Callable[[Tensor, slice], None]


def norm_in(parent: nn.Module, name: str | None) -> Projection:
    if name is None:
        return lambda rows: rows
    module = getattr(parent, name)
    if isinstance(module, nn.LayerNorm):
        return module
    gain, epsilon = _gain_and_epsilon(module)
    if kernels := elementwise_for(module.weight):
        return partial(kernels.rms_norm, gain=gain, epsilon=epsilon)
    return partial(_rms_norm, gain=gain, epsilon=epsilon)


def head_norm(module: Any) -> HeadNorm:
    """An in-place norm that spans one head, as in Qwen 3, or all together, as in OLMo."""
    gain, epsilon = _gain_and_epsilon(module)
    if kernels := elementwise_for(module.weight):
        return partial(kernels.norm_heads, gain=gain, epsilon=epsilon)

    def in_place(projected: Tensor, heads: slice) -> None:
        spans = projected[:, heads].view(len(projected), -1, len(gain))
        spans.copy_(_rms_norm(spans, gain, epsilon))

    return in_place


def _gain_and_epsilon(module: Any) -> tuple[Tensor, float]:
    if hasattr(module, "variance_epsilon"):
        return module.weight, module.variance_epsilon
    return 1 + module.weight.float(), module.eps  # This is Gemma's form.


def _rms_norm(rows: Tensor, gain: Tensor, epsilon: float) -> Tensor:
    if rows.dtype == gain.dtype:
        return nn.functional.rms_norm(rows, gain.shape, gain, epsilon)
    return _rms_norm(rows.to(gain.dtype), gain, epsilon).to(rows.dtype)
