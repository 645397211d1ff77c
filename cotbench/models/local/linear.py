"""Linear layers for the fast path: fused, and on a CPU laid out ahead of time.

torch reaches its own CPU kernels publicly only through torch.compile with frozen weights, which needs
a C++ compiler and minutes of warm-up. Where an operator is missing, the next best is taken.
"""

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING, Any

import torch
from torch import Tensor, nn
from transformers.pytorch_utils import Conv1D

if TYPE_CHECKING:
    from cotbench.models.local.cpu.products import PackedWeights

Projection = Callable[[Tensor], Tensor]
# It takes rows sorted by group, and where each group ends.
Grouped = Callable[[Tensor, Tensor], Tensor]
_TYPICAL_ROWS = 64


def is_linear(module: nn.Module) -> bool:
    return hasattr(module, "in_features") or hasattr(module, "nx")


def sizes_of(linear: Any) -> tuple[int, int]:
    """The numbers of a linear layer's inputs and outputs."""
    return (
        (linear.nx, linear.nf)
        if hasattr(linear, "nx")
        else (linear.in_features, linear.out_features)
    )


def groups(weights: Tensor) -> Grouped:
    """A product of each group of rows with its own matrix.

    `weights` is groups x outputs x inputs. With torch's kernel, the host waits for nothing.
    """
    if _has_grouped_kernel(weights):
        transposed = weights.transpose(1, 2)
        return lambda rows, ends: nn.functional.grouped_mm(rows, transposed, offs=ends.int())
    return partial(_in_turn, [partial(nn.functional.linear, weight=matrix) for matrix in weights])


def packed_groups(weights: Tensor) -> Grouped:
    if not weights.is_cpu:
        return groups(weights)
    return _in_bfloat16(weights, None) or partial(_in_turn, list(map(projection, weights)))


def _has_grouped_kernel(weights: Tensor) -> bool:
    aligned = not weights.shape[1] % 8 and not weights.shape[2] % 8
    usable = weights.is_cuda and weights.dtype == torch.bfloat16 and aligned
    return usable and torch.cuda.get_device_capability(weights.device) >= (8, 0)


def _in_turn(projections: Sequence[Projection], rows: Tensor, ends: Tensor) -> Tensor:
    parts = zip(projections, rows.tensor_split(ends.tolist()), strict=False)
    return torch.cat([project(group_rows) for project, group_rows in parts if group_rows.shape[0]])


def fused(parts: Sequence[nn.Module]) -> Projection:
    """Fuse layers that have the same input into one product. Their weights are taken from them."""
    # A quantised layer, or one with an adapter, must run as it is.
    if not all(type(part) in (nn.Linear, Conv1D) for part in parts):
        return lambda inputs: torch.cat([part(inputs) for part in parts], dim=-1)
    weights, biases = zip(*map(_take_weights, parts), strict=True)
    bias = None if biases[0] is None else torch.cat(biases)
    return projection(torch.cat(weights) if len(parts) > 1 else weights[0].contiguous(), bias)


def _take_weights(layer: nn.Module) -> tuple[Tensor, Tensor | None]:
    weight, bias = layer._parameters.pop("weight"), layer._parameters.pop("bias")
    assert weight is not None
    return weight.T if isinstance(layer, Conv1D) else weight, bias


def projection(weight: Tensor, bias: Tensor | None = None) -> Projection:
    if in_bfloat16 := _in_bfloat16(weight[None], bias):
        return in_bfloat16
    for pack in (_in_float16, for_onednn) if weight.is_cpu else ():
        with suppress(AttributeError, RuntimeError):
            if packed := pack(weight, bias):
                packed(weight[:1])
                return packed
    return partial(nn.functional.linear, weight=weight, bias=bias)


def bytes_per_weight(weight: Tensor) -> int:
    """The bytes that one weight takes, as `projection` holds it."""
    halved = _fits(weight, torch.bfloat16) or _fits(weight, torch.float16)
    return 2 if halved else weight.element_size()


def _fits(weight: Tensor, dtype: torch.dtype) -> bool:
    """Whether a float32 weight on a CPU loses nothing in `dtype`.

    That is so where the model was published in those 16 bits.
    """
    if weight.dtype != torch.float32 or not weight.is_cpu:
        return False
    return all(
        torch.equal(part.to(dtype).float(), part) for part in weight.flatten().split(1 << 18)
    )


def _in_bfloat16(weights: Tensor, bias: Tensor | None) -> "PackedWeights | None":
    """The weights packed in bfloat16 for the CPU kernel, or None where that does not apply.

    The arithmetic stays in float32. A step with few rows is bound by reading the weights.
    """
    if weights.shape[2] % 2 or not (_fits(weights, torch.bfloat16) or _torch_is_slow_at(weights)):
        return None
    from cotbench.models.local.cpu.products import PackedWeights

    return PackedWeights(weights, bias)


def _torch_is_slow_at(weights: Tensor) -> bool:
    """Whether these are bfloat16 weights on a CPU that lacks the instructions torch needs."""
    if weights.dtype != torch.bfloat16 or not weights.is_cpu:
        return False
    from cotbench.models.local.cpu import tile

    return tile.LACKS_BFLOAT16


def _in_float16(weight: Tensor, bias: Tensor | None) -> Projection | None:
    if torch.backends.quantized.engine not in ("x86", "fbgemm") or not _fits(weight, torch.float16):
        return None
    packed = torch.ops.quantized.linear_prepack_fp16(weight, bias)
    multiply = torch.ops.quantized.linear_dynamic_fp16.default
    multiply = getattr(multiply, "_op", multiply)  # Its wrapper searches the arguments each time.
    return lambda inputs: multiply(inputs, packed)


def for_onednn(weight: Tensor, bias: Tensor | None) -> Projection:
    packed = torch.ops.mkldnn._reorder_linear_weight(weight, _TYPICAL_ROWS)
    multiply = torch.ops.mkldnn._linear_pointwise.default
    return lambda inputs: multiply(inputs, packed, bias, "none", [], "")
