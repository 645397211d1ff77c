"""`cotbench bench`: checking a local model, and timing it beside the device's limits."""

import tempfile
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from tabulate import tabulate

from cotbench.core.errors import CotbenchError
from cotbench.core.text import one_line
from cotbench.models.backend import Check
from cotbench.models.cores import share_the_cores
from cotbench.models.local.runner import Runner
from cotbench.models.registry import ModelSpec
from cotbench.store.database import Store

if TYPE_CHECKING:
    from cotbench.models.local.bench.speeds import Speeds


def print_checks(checks: Iterable[Check]) -> bool:
    """Print each check as it finishes, and return whether any failed."""
    failed = False
    for check in checks:
        print(f"{check.outcome:<7} {check.name}: {one_line(check.detail)}", flush=True)
        failed |= check.outcome == "FAILED"
    return failed


def bench(spec: ModelSpec, random_weights: bool) -> bool:
    """Check a local model and time it. Return whether the check failed."""
    if not (spec.is_local or spec.weights):
        raise CotbenchError(f"bench times a local model, and {spec.model} is behind an API.")
    spec = spec if spec.is_local else spec.replaying
    share_the_cores()
    from cotbench.models.local.backend import LocalBackend
    from cotbench.models.local.bench.random_weights import random_checkpoint
    from cotbench.models.local.bench.speeds import measure_speeds
    from cotbench.models.local.check import check_backend

    with tempfile.TemporaryDirectory() as folder:
        checkpoint = random_checkpoint(spec, Path(folder)) if random_weights else None
        backend = LocalBackend(spec, Store(None), Runner(), checkpoint=checkpoint)
        if print_checks(check_backend(backend)):
            print("\nThe check failed, so nothing was timed.")
            return True
        print(f"\n{_table(measure_speeds(backend))}")
    return False


def _table(speeds: "Speeds") -> str:
    rows = []
    for speed in speeds.rows:
        most, kind = min((speed.by_arithmetic, "arithmetic"), (speed.by_memory, "memory"))
        against = [f"{most:,.1f} ({kind})", f"{speed.ours / most:.0%}"]
        peer = [f"{speed.generate:,.1f}", f"{speed.ours / speed.generate:.1f}"]
        rows.append([speed.work, f"{speed.ours:,.1f}", *against, *peer])
    heads = ["tokens a second", "cotbench", "limit", "of it", "generate", "times as fast"]
    return (
        f"Measured on {speeds.device}: {speeds.flop_per_second / 1e9:,.0f} GFLOP/s of arithmetic, "
        f"and {speeds.bytes_per_second / 1e9:,.0f} GB/s of memory.\n\n"
        + tabulate(rows, heads, disable_numparse=True, colalign=["left", *["right"] * 5])
    )
