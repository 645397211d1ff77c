"""Measure the gate's false alarms and power.

Run it from a checkout: python -m benchmarks.gate_error_rates
"""

from tests.support.gate_simulation import simulate, simulate_broad_drop, simulate_pools

RUNS = 200

if __name__ == "__main__":
    print(f"32 items: {simulate_broad_drop(RUNS):.1%} of 5-point drops in every arm found")
    found = simulate_broad_drop(RUNS, 80, cases=12, arms=1)
    print(f"the size of suites/regression: {found:.1%} of 5-point drops found")
    for items in (32, 200, 500):
        alarms, found = simulate(RUNS, items)[0], simulate(RUNS, items, 0.15, 0.05)[1]
        print(f"{items} items: {alarms:.1%} false alarms, {found:.1%} of 10-point drops found")
    alarms = simulate_pools(RUNS, 40)
    print(f"40 items: {alarms:.1%} false alarms in pools with grades, lost grades and tokens")
