"""Running a numba kernel on torch's threads."""

import threading

import numba
import torch

ONE_AT_A_TIME = threading.Lock()  # numba's fallback for OpenMP aborts when two threads call it
_set = threading.local()


def thread_count() -> int:
    """torch's, which numba is given too."""
    threads = torch.get_num_threads()
    if getattr(_set, "threads", None) != threads:
        numba.set_num_threads(min(threads, numba.config.NUMBA_NUM_THREADS))
        torch.set_num_threads(threads)  # numba's first use resets it
        _set.threads = threads
    return threads
