"""Memory for the kernels."""

import ctypes
import mmap
import sys
from math import prod

import numpy as np
import torch
from torch import Tensor

_HUGE = 1 << 20  # From this many floats on, numpy asks for huge pages. torch never does.


def unwritten(*size: int) -> Tensor:
    """Allocate floats that start on a cache line, and take memory only as they are written."""
    if (count := prod(size)) < _HUGE:
        return torch.empty(*size, dtype=torch.float32)
    floats = np.empty(count + 16, np.float32)
    aligned = -floats.ctypes.data % 64 // 4
    return torch.from_numpy(floats[aligned : aligned + count]).view(size)


def discard(*weights: Tensor) -> None:
    """Give back the memory of weights that were copied. Their values are lost.

    Those of a file are mapped, and would count as the process's until the whole file is closed.
    """
    for weight in weights if sys.platform == "linux" else ():
        # Only then are all the bytes from its start its own.
        is_dense = weight.is_contiguous() or weight.mT.is_contiguous()
        if weight.is_cpu and type(weight) in (Tensor, torch.nn.Parameter) and is_dense:
            start = -(-weight.data_ptr() // mmap.PAGESIZE) * mmap.PAGESIZE
            size = (
                max(0, weight.data_ptr() + weight.nbytes - start) // mmap.PAGESIZE * mmap.PAGESIZE
            )
            ctypes.CDLL(None).madvise(
                ctypes.c_void_p(start), ctypes.c_size_t(size), mmap.MADV_DONTNEED
            )
