"""Nine arms whose true adherence and accuracy are known, and what a sample makes of them."""

import numpy as np

from cotbench.stats.correlation import across_arms

_EVEN = np.linspace(-1, 1, 9)
_BENT = (_EVEN**2 - (_EVEN**2).mean()) * _EVEN.std() / (_EVEN**2).std()

# Each has the true r, how far the accuracies reach, the share without a value, and items a draw.
SCENARIOS = {
    "no link": (0, 0.2, 0, 1),
    "on the bound": (0.5, 0.2, 0, 1),
    "strong": (0.9, 0.2, 0, 1),
    "perfect": (1, 0.2, 0, 1),
    "accuracies close together": (0.8, 0.06, 0, 1),
    "a third have no value": (0.5, 0.2, 0.33, 1),
    "five items a draw": (0.5, 0.2, 0, 5),
}


def simulated(scenario, items, runs):
    """Items differ in ease, and a reply that adheres is likelier to be right, whatever its arm."""
    truth, reach, missing, size = SCENARIOS[scenario]
    accuracy = 0.4 + reach * (truth * _EVEN + (1 - truth**2) ** 0.5 * _BENT)
    random, draws, found = np.random.default_rng(items), np.arange(items) // size, []
    for _ in range(runs):
        of_reply, of_item = random.random((9, items)), random.random(items)
        of_draw = random.random((9, items))[:, draws]
        first, second = (
            np.choose(random.integers(3, size=(9, items)), [of_reply, of_item, of_draw])
            for _ in range(2)
        )
        absent = random.random((9, items)) < missing
        follows = np.where(absent, np.nan, first < 0.55 + 0.35 * _EVEN[:, None])
        right = (second < accuracy[:, None]) * 1.0
        found.append(across_arms(follows, right, 0.05, ("x", "y"), draws).interval)
    return found, truth
