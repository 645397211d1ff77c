"""How often an API's model is taken for another. Run: python -m benchmarks.drift_error_rates"""

from tests.support.drift_simulation import Simulated, simulate

RUNS = 2000
CHANGES = {
    "unchanged": {},
    "other weights, as accurate": {"weights": 1},
    "other weights, 90% to 50%": {"weights": 1, "accuracy": 0.5},
    "other weights, 90% to 0%": {"weights": 1, "accuracy": 0},
}

if __name__ == "__main__":
    for bare in (False, True):
        print("bare answers" if bare else "rationales", "with 0%, 20% and 100% of them noisy:")
        for name, change in CHANGES.items():
            olds = (Simulated(0.9, noise, bare=bare) for noise in (0, 0.2, 1))
            shares = (simulate(old, old._replace(**change), RUNS)[0] for old in olds)
            print(f"  {name}: {', '.join(f'{share:.1%}' for share in shares)} called changed")
