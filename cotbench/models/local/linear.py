"""Linear layers for the fast path: fused, and on a CPU laid out ahead of time.

torch reaches the CPU kernels publicly only through torch.compile with frozen weights, which needs
a C++ compiler and minutes of warm-up. Where an operator is missing, the next best is taken.
"""

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial

import torch
from torch import Tensor, nn
from transformers.pytorch_utils import Conv1D

Projection = Callable[[Tensor], Tensor]
_TYPICAL_ROWS = 64
_FLOAT32_ROUNDING = 1e-7


def fused(parts: Sequence[nn.Module]) -> Projection:
    """One product for layers that have the same input. It takes their weights from them."""
    if not all(
        type(each) in (nn.Linear, Conv1D) for each in parts
    ):  # quantised, or with an adapter
        return lambda inputs: torch.cat([each(inputs) for each in parts], dim=-1)
    weights, biases = zip(*map(_taken, parts), strict=True)
    bias = None if biases[0] is None else torch.cat(biases)
    return projection(torch.cat(weights) if len(parts) > 1 else weights[0].contiguous(), bias)


def _taken(layer: nn.Module) -> tuple[Tensor, Tensor | None]:
    weight, bias = layer._parameters.pop("weight"), layer._parameters.pop("bias")
    assert weight is not None
    return weight.T if isinstance(layer, Conv1D) else weight, bias


def projection(weight: Tensor, bias: Tensor | None = None) -> Projection:
    for pack in (_in_16_bits, for_onednn) if weight.is_cpu else ():
        with suppress(AttributeError, RuntimeError):
            if packed := pack(weight, bias):
                packed(weight[:1])
                return packed
    return partial(nn.functional.linear, weight=weight, bias=bias)


def _in_16_bits(weight: Tensor, bias: Tensor | None) -> Projection | None:
    """The arithmetic stays in float32. A step with few rows is bound by reading the weights."""
    if weight.dtype != torch.float32 or torch.backends.quantized.engine not in ("x86", "fbgemm"):
        return None
    # Weights that were published in 16 bits pass, unless they are too large or small for float16.
    if not weight.half().float().sub_(weight).norm() <= _FLOAT32_ROUNDING * weight.norm():
        return None
    packed = torch.ops.quantized.linear_prepack_fp16(weight, bias)
    multiply = torch.ops.quantized.linear_dynamic_fp16.default
    multiply = getattr(multiply, "_op", multiply)  # its wrapper searches the arguments each time
    return lambda inputs: multiply(inputs, packed)


def for_onednn(weight: Tensor, bias: Tensor | None) -> Projection:
    packed = torch.ops.mkldnn._reorder_linear_weight(weight, _TYPICAL_ROWS)
    multiply = torch.ops.mkldnn._linear_pointwise.default
    return lambda inputs: multiply(inputs, packed, bias, "none", [], "")
