"""Measure how often the advice on items settles a claim, and how often a slice is named.

python -m benchmarks.advice_error_rates
"""

from statistics import fmean

import numpy as np

from tests.support.advice_simulation import SCENARIOS, share_settled
from tests.support.slice_simulation import named_slices

RUNS = 400

if __name__ == "__main__":
    for name in SCENARIOS:
        print(f"{name}: {share_settled(name, RUNS):.0%} settled")
    random = np.random.default_rng(0)
    for items, churn, story in ((800, 0.1, 1), (800, 0.01, 1), (100, 0.1, 1), (400, 0.1, 5)):
        named = fmean(bool(named_slices(random, items, 0, churn, story)) for _ in range(RUNS))
        print(f"{items} items, {churn:.0%} flip each way, stories of {story}: {named:.1%} false")
    found = fmean(("category", "3") in named_slices(random, 800, 0.3) for _ in range(RUNS))
    print(f"a fall of 30 points in one category of eight, 800 items: {found:.1%} named")
