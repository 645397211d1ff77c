"""The CPU's kernels. numba's cache of one does not see a change to `lanes.py` or `tile.py`."""

from types import ModuleType

import torch
from torch import Tensor


def elementwise_for(weight: Tensor) -> ModuleType | None:
    """The `elementwise` module if it suits the weight.

    It is imported late, as GPUs need no numba.
    """
    if not weight.is_cpu or weight.dtype != torch.float32:
        return None
    from cotbench.models.local.cpu import elementwise

    return elementwise
