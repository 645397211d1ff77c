"""Measure how often `choose` picks an arm outside the margin, and a flat trend gets a verdict.

python -m benchmarks.choice_error_rates [--runs 1000]
"""

from argparse import ArgumentParser
from itertools import product

import numpy as np
from tabulate import tabulate

from tests.support.choice_simulation import chosen, just_outside, trend_verdict


def main(runs: int) -> None:
    random, rows = np.random.default_rng(0), []
    for arms, items in product((2, 6, 20), (200, 2000)):
        picks = [chosen(random, just_outside(arms), items) for _ in range(runs)]
        wrong = np.mean([pick not in (None, arms - 1) for pick in picks])
        # The cheapest arm is as good as the best, and all others are ten points worse.
        accuracies = [0.7, *[0.6] * (arms - 2), 0.7]
        found = np.mean([chosen(random, accuracies, items) == 0 for _ in range(runs // 10)])
        rows.append([arms, items, f"{wrong:.1%}", f"{found:.0%}"])
    print(tabulate(rows, ["arms", "items", "outside the margin", "an equal, cheaper arm found"]))
    for levels, items in product((2, 3, 5), (20, 200)):
        verdicts = [trend_verdict(random, [0.7] * levels, items) for _ in range(runs)]
        false = 1 - verdicts.count("inconclusive") / runs
        print(f"a flat trend over {levels} levels and {items} items: {false:.1%} get a verdict")


if __name__ == "__main__":
    parser = ArgumentParser()
    parser.add_argument("--runs", type=int, default=1000)
    main(parser.parse_args().runs)
