"""How many threads torch gets on a CPU, and how they wait."""

import os
import sys

# OpenMP's own count keeps a waiting thread busy for milliseconds. On a shared machine that is its
# whole turn on the core, spent waiting for a thread that has none, at each of a step's operations.
_SPINS = "1000"


def share_the_cores() -> None:
    """Set OpenMP's thread count and waiting, unless the user has.

    This must run before torch is imported, since OpenMP reads its settings only then.
    """
    if "torch" in sys.modules:
        return
    import psutil
    from joblib import cpu_count  # It heeds a container's quota, which torch does not.

    if "OMP_WAIT_POLICY" not in os.environ:
        os.environ.setdefault("GOMP_SPINCOUNT", _SPINS)
    if (allowed := cpu_count()) < (psutil.cpu_count(logical=False) or 0):
        os.environ.setdefault("OMP_NUM_THREADS", str(allowed))
