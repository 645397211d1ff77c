"""Measure false verdicts and power with draws.

Run it from a checkout: python -m benchmarks.draw_error_rates
"""

import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from tests.support.draw_simulation import SWINGS, simulate_draws

NULL_RUNS, NULL_ITEMS = 200, 200
POWER_RUNS, POWER_ITEMS = 50, 1000
SUITES = ["", "draws: 8", "draws: 50", "draws: each", "draws: each\nstop_early: true"]


def row(keys: str) -> str:
    with tempfile.TemporaryDirectory() as name:
        nulls = [
            simulate_draws(Path(name), keys, swing, 0, NULL_ITEMS, NULL_RUNS) for swing in SWINGS
        ]
        real = simulate_draws(Path(name), keys, "even", 0.1, POWER_ITEMS, POWER_RUNS)
    false = " and ".join(f"{1 - verdicts['inconclusive'] / NULL_RUNS:.1%}" for verdicts in nulls)
    return f"{keys!r}: {false} false verdicts, {real['supported'] / POWER_RUNS:.0%} of 10-point gains found"


if __name__ == "__main__":
    with ProcessPoolExecutor() as pool:
        print("\n".join(pool.map(row, SUITES[::-1])))
