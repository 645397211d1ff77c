"""The CPU's kernels. numba's cache of one does not see a change to `lanes.py` or `tile.py`.

Every sum runs in an order that no other row, and no count of threads, can change.
"""

from types import ModuleType

import torch


def has_kernels(device: torch.device) -> bool:
    return device.type == "cpu"


def elementwise_for(device: torch.device) -> ModuleType | None:
    """The `elementwise` module, on a CPU. It is imported late, as GPUs need no numba."""
    if not has_kernels(device):
        return None
    from cotbench.models.local.cpu import elementwise

    return elementwise
