"""Measure how often a correlation's interval misses that of the arms' true means.

python -m benchmarks.correlation_error_rates
"""

from statistics import fmean, median

from tests.support.correlation_simulation import SCENARIOS, simulated

if __name__ == "__main__":
    for scenario in SCENARIOS:
        for items in (20, 100, 400):
            found, truth = simulated(scenario, items, 1000)
            missed = fmean(not low <= truth <= high for _, low, high in found)
            width = median(high - low for _, low, high in found)
            print(f"{scenario}, {items} items: {missed:.1%} miss, half-width {width / 2:.2f}")
