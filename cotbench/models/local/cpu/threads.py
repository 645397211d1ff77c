"""Running a numba kernel on torch's threads."""

import threading

import numba
import torch

ONE_AT_A_TIME = threading.Lock()  # numba's fallback for OpenMP aborts when two threads call it
_applied = threading.local()


def thread_count() -> int:
    """Return torch's number of threads, and set numba's to match."""
    threads = torch.get_num_threads()
    if getattr(_applied, "threads", None) != threads:
        numba.set_num_threads(min(threads, numba.config.NUMBA_NUM_THREADS))
        torch.set_num_threads(threads)  # numba's first use resets torch's count.
        _applied.threads = threads
    return threads
