"""Linear layers for the fast path. They take and give float32, whatever their weights' type."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple, Protocol

import torch
from torch import Tensor, nn
from transformers.pytorch_utils import Conv1D

from cotbench.models.local import cpu
from cotbench.models.local.cpu.memory import discard

Projection = Callable[[Tensor], Tensor]
# It takes rows sorted by group, and where each group ends.
Grouped = Callable[[Tensor, Tensor], Tensor]
_SUMS_IN_FLOAT32 = ("cuda",)  # Elsewhere, torch rounds a product's result to its operands' type.


class Arithmetic(NamedTuple):
    """Where a model runs, and the type to which a GPU rounds a product's operands."""

    device: torch.device
    dtype: torch.dtype

    def small(self, tensor: Tensor) -> Tensor:
        """A float32 copy of a gain or a bias, so that nothing goes on reading the model's files."""
        return tensor.to(self.device, torch.float32, copy=True)

    def projection(self, weight: Tensor, bias: Tensor | None = None) -> "Weights":
        bias = None if bias is None else self.small(bias)
        if cpu.has_kernels(self.device):
            from cotbench.models.local.cpu.products import PackedWeights

            return PackedWeights(weight[None], bias)
        return _Product(self._moved(weight), bias)

    def fused(self, parts: Sequence[nn.Module]) -> Projection:
        """Make one product of layers that have one input. Their weights are taken from them."""
        # A quantised layer, or one with an adapter, must run as it is.
        if not all(type(part) in (nn.Linear, Conv1D) for part in parts):
            return lambda rows: torch.cat([part(rows.to(self.dtype)) for part in parts], -1).float()
        weights, biases = zip(*map(_take_weights, parts), strict=True)
        bias = None if biases[0] is None else torch.cat(biases)
        product = self.projection(torch.cat(weights) if len(parts) > 1 else weights[0], bias)
        discard(*weights)
        return product

    def grouped(self, weights: Tensor) -> Grouped:
        if not cpu.has_kernels(self.device):
            return groups(self._moved(weights))
        from cotbench.models.local.cpu.products import PackedWeights

        return PackedWeights(weights)

    def _moved(self, weights: Tensor) -> Tensor:
        return weights.to(*self, copy=weights.is_cpu).contiguous()


class Weights(Protocol):
    def __call__(self, rows: Tensor) -> Tensor: ...

    def rows(self, outputs: Tensor) -> Tensor:
        """The weights of these outputs. With this, a tied embedding needs no copy of its own."""


class _Product:
    def __init__(self, weight: Tensor, bias: Tensor | None = None) -> None:
        self._weight, self._transposed, self._bias = weight, weight.T, bias
        self._keeps_sums = weight.dtype != torch.float32 and weight.device.type in _SUMS_IN_FLOAT32

    def __call__(self, rows: Tensor) -> Tensor:
        operands = rows.to(self._weight.dtype), self._transposed
        sums = (
            torch.mm(*operands, out_dtype=torch.float32)
            if self._keeps_sums
            else torch.mm(*operands).float()
        )
        return sums if self._bias is None else sums.add_(self._bias)

    def rows(self, outputs: Tensor) -> Tensor:
        return self._weight.index_select(0, outputs).float()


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

    `weights` is groups x outputs x inputs. With torch's kernel, the host waits for nothing, but
    the result is rounded to the weights' type.
    """
    if not _has_grouped_kernel(weights):
        return partial(_in_turn, weights)
    transposed = weights.transpose(1, 2)
    return lambda rows, ends: nn.functional.grouped_mm(
        rows.to(weights.dtype), transposed, offs=ends.int()
    ).float()


def _has_grouped_kernel(weights: Tensor) -> bool:
    aligned = not weights.shape[1] % 8 and not weights.shape[2] % 8
    usable = weights.is_cuda and weights.dtype == torch.bfloat16 and aligned
    return usable and torch.cuda.get_device_capability(weights.device) >= (8, 0)


def _in_turn(weights: Tensor, rows: Tensor, ends: Tensor) -> Tensor:
    parts = zip(rows.tensor_split(ends.tolist()), weights, strict=False)
    return torch.cat([_Product(matrix)(group) for group, matrix in parts if group.shape[0]])


def _take_weights(layer: nn.Module) -> tuple[Tensor, Tensor | None]:
    weight, bias = layer._parameters.pop("weight"), layer._parameters.pop("bias")
    assert weight is not None
    return weight.T if isinstance(layer, Conv1D) else weight, bias
