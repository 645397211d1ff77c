"""Linear layers on a CPU with weights laid out ahead of time for oneDNN.

torch reaches these kernels publicly only through torch.compile with frozen weights, which needs
a C++ compiler and minutes of warm-up. Where the private operators are missing, nothing changes.
"""

import torch
from torch import Tensor, nn

_TYPICAL_ROWS = 64


class PackedLinear(nn.Module):
    def __init__(self, linear: nn.Linear) -> None:
        super().__init__()
        self._weight = torch.ops.mkldnn._reorder_linear_weight(linear.weight.data, _TYPICAL_ROWS)
        self._bias = None if linear.bias is None else linear.bias.data
        self._multiply = torch.ops.mkldnn._linear_pointwise.default

    def forward(self, inputs: Tensor) -> Tensor:
        return self._multiply(inputs, self._weight, self._bias, "none", [], "")


def pack_linear_layers(model: nn.Module) -> None:
    # Only the parents are listed, so that each original weight is freed as it is replaced.
    for parent in [module for module in model.modules() if list(module.children())]:
        for name, child in parent.named_children():
            if type(child) is nn.Linear:
                setattr(parent, name, PackedLinear(child))


def can_pack(dtype: torch.dtype) -> bool:
    try:
        PackedLinear(nn.Linear(16, 16, dtype=dtype))(torch.zeros(2, 16, dtype=dtype))
    except (AttributeError, RuntimeError):
        return False
    return True
