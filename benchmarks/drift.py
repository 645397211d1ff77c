"""Simulate how often `cotbench history` raises a false alarm in a year, and how soon a true one.

python -m benchmarks.drift [--runs 400]
"""

from argparse import ArgumentParser

import numpy as np

from cotbench.stats.drift import first_drift

# Each gives its items' chances of being right.
MODELS = {
    "most items are sure": lambda random, items: random.beta(0.3, 0.13, items),
    "every item is a toss": lambda random, items: np.full(items, 0.7),
    "nearly always right": lambda random, items: np.full(items, 0.98),
    "nearly always wrong": lambda random, items: np.full(items, 0.02),
}


def history(random, chances, nights, fall=0.0):
    """After ten stable nights, the mean falls by `fall` a night."""
    kept = 1 - fall * np.maximum(np.arange(1, nights + 1) - 10, 0) / chances.mean()
    return (random.random((nights, len(chances))) < np.outer(kept, chances)).astype(float)


def main():
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=400)
    runs, random = parser.parse_args().runs, np.random.default_rng(0)
    for name, model in MODELS.items():
        for items in (30, 300):
            alarms = sum(
                bool(first_drift(history(random, model(random, items), 365), np.arange(items)))
                for _ in range(runs)
            )
            print(
                f"{name}, {items} items: false alarms in {alarms / runs:.1%} of years", flush=True
            )
    for name in list(MODELS)[:2]:
        found = [
            first_drift(history(random, MODELS[name](random, 300), 80, 0.004), np.arange(300))
            for _ in range(runs)
        ]
        print(
            f"{name}: the median first alarm is on night {np.median([drift.alarm + 1 for drift in found]):g}"
        )


if __name__ == "__main__":
    main()
