"""Memory for the kernels."""

from math import prod

import numpy as np
import torch
from torch import Tensor

_HUGE = 1 << 20  # From this many floats on, numpy asks for huge pages. torch never does.


def unwritten(*size: int) -> Tensor:
    """Allocate floats that start on a cache line, and take memory only as they are written."""
    if (count := prod(size)) < _HUGE:
        return torch.empty(size, dtype=torch.float32)
    floats = np.empty(count + 16, np.float32)
    aligned = -floats.ctypes.data % 64 // 4
    return torch.from_numpy(floats[aligned : aligned + count]).view(size)
