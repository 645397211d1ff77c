"""Choosing a device and a dtype, and asking how much memory there is."""

import ctypes
import gc
import sys
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil
import torch

from cotbench.core.errors import CotbenchError
from cotbench.models.checkpoint import Checkpoint
from cotbench.models.credentials import is_credential, without
from cotbench.models.local.support import why_plain
from cotbench.models.registry import ModelSpec

ALL_GPUS = "auto"
# Weights may take this share of a device's memory. The cache and activations need the rest.
_WEIGHT_SHARE = 0.8
_CONTAINER_LIMIT = Path("/sys/fs/cgroup/memory.max")


@dataclass(frozen=True)
class Placement:
    device: str  # a torch device, or ALL_GPUS
    dtype: str
    # On the fast path, the weights are read in this type, and the engine takes them to the device.
    read_as: str | None = None


def place(spec: ModelSpec, checkpoint: Checkpoint, fast: bool = True) -> Placement:
    """Choose a model's device and dtype.

    It goes by total memory, not free memory, since the dtype is part of a completion's identity.
    Without `fast`, it places the model as plain transformers would hold it.
    """
    device = spec.device or _best_device()
    if device == ALL_GPUS and torch.cuda.device_count() == 1:
        device = "cuda"
    capacity = _total_memory(device)

    config = checkpoint.config
    as_it_is = (
        without(spec.load, is_credential) or checkpoint.adapter or "quantization_config" in config
    )
    fast = fast and not (as_it_is or why_plain(config, False, spec.trust_remote_code, False))

    def read_as(dtype: str) -> str:
        return checkpoint.dtype if fast and dtype == "float32" else dtype

    def size(dtype: str) -> int:
        held_as = read_as(dtype) if device == "cpu" else dtype
        return checkpoint.parameters * getattr(torch, held_as).itemsize

    dtype = spec.dtype or "bfloat16"
    if not spec.dtype and device == "cpu" and size("float32") <= _WEIGHT_SHARE * capacity:
        dtype = "float32"
    if (
        size(dtype) > _WEIGHT_SHARE * capacity
        and device == "cuda"
        and torch.cuda.device_count() > 1
    ):
        device, capacity = ALL_GPUS, _total_memory(ALL_GPUS)
    # Quantisation and offloading change the size in ways that only the loader knows.
    if size(dtype) > capacity and not spec.load and "quantization_config" not in checkpoint.config:
        raise CotbenchError(
            f"{checkpoint.name} needs {size(dtype) / 2**30:.1f} GiB in {dtype}, and the device "
            f"({device}) has {capacity / 2**30:.1f} GiB. Choose a smaller model or --dtype, "
            "quantise it in --models-file, or serve it elsewhere and use --api-base."
        )
    return Placement(device, dtype, read_as(dtype) if fast and device != ALL_GPUS else None)


def _best_device() -> str:
    if torch.cuda.is_available():
        return "cuda"
    return "mps" if torch.backends.mps.is_available() else "cpu"


def _total_memory(device: str) -> int:
    if device == "cpu":
        return min(psutil.virtual_memory().total, _container_limit())
    if device == "mps" and torch.backends.mps.is_available():
        return torch.mps.recommended_max_memory()
    gpus = {
        f"cuda:{i}": torch.cuda.get_device_properties(i) for i in range(torch.cuda.device_count())
    }
    if device == ALL_GPUS and gpus:
        return sum(gpu.total_memory for gpu in gpus.values())
    if gpu := gpus.get("cuda:0" if device == "cuda" else device):
        return gpu.total_memory
    raise CotbenchError(f'this machine has no device "{device}". Try --device {_best_device()}.')


def _container_limit() -> int:
    limit = _CONTAINER_LIMIT.read_text().strip() if _CONTAINER_LIMIT.exists() else ""
    return int(limit) if limit.isdigit() else 1 << 62


def free_memory(device: torch.device) -> int:
    if device.type == "cuda":
        return torch.cuda.mem_get_info(device)[0]
    if device.type == "mps":
        return torch.mps.recommended_max_memory() - torch.mps.driver_allocated_memory()
    process = psutil.Process()
    used = process.memory_info()
    left = [psutil.virtual_memory().available, _container_limit() - used.rss]
    if psutil.LINUX:  # `ulimit -v` and `ulimit -d`
        for kind, taken in ((psutil.RLIMIT_AS, used.vms), (psutil.RLIMIT_DATA, used.data)):
            if (limit := process.rlimit(kind)[0]) > 0:
                left.append(limit - taken)
    return min(left)


def peak_device_memory() -> int:
    """What this process has taken on all GPUs."""
    if torch.cuda.is_initialized():
        return sum(map(torch.cuda.max_memory_reserved, range(torch.cuda.device_count())))
    return torch.mps.driver_allocated_memory() if torch.backends.mps.is_available() else 0


def release_memory() -> None:
    """Release a dropped model's memory, which torch would keep and the next could not count on."""
    gc.collect()
    # glibc keeps freed memory too, and a sweep would grow with each checkpoint.
    if sys.platform == "linux" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        trim(0)
    if torch.cuda.is_initialized():
        with suppress(RuntimeError):  # After an error on the GPU, every call to it fails.
            torch.cuda.empty_cache()
    if torch.backends.mps.is_available():
        torch.mps.empty_cache()


def is_out_of_memory(error: BaseException) -> bool:
    # Only CUDA has an exception type for it.
    by_message = isinstance(error, RuntimeError) and any(
        words in str(error) for words in ("out of memory", "can't allocate memory")
    )
    return by_message or isinstance(error, torch.OutOfMemoryError | MemoryError)
