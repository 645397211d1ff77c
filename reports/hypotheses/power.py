"""The plan's table of power, from the pilot: python reports/hypotheses/power.py ITEMS"""

import json
import sys
from pathlib import Path
from typing import Any

import numpy as np
from scipy import stats
from tabulate import tabulate

DRAWS = 100_000


def row(case: dict[str, Any], items: int) -> list[Any]:
    cot, standard = (case["arms"][arm]["values"][case["measure"]] for arm in ("cot", "standard"))
    pairs = np.array([cot, standard], dtype=float)
    differences = (pairs[0] - pairs[1])[~np.isnan(pairs).any(axis=0)]
    seen, mean, sd = len(differences), differences.mean(), differences.std(ddof=1)
    usable = round(items * seen / len(cot))
    critical = stats.t.isf((1 - case["level"]) / 2, usable - 1)
    # A pilot this small leaves the mean and the SD in doubt, so both are drawn from their posterior.
    random = np.random.default_rng(0)
    true_sd = sd * np.sqrt((seen - 1) / random.chisquare(seen - 1, DRAWS))
    true_mean = random.normal(mean, true_sd / np.sqrt(seen))
    stays_open = np.mean(abs(random.normal(true_mean / true_sd * np.sqrt(usable))) < critical)
    detects = (critical + stats.norm.ppf(0.9)) * sd / np.sqrt(usable)
    return [case["suite"], case["model"], case["task"], mean, sd, detects, stays_open]


def main(items: int) -> None:
    pilots = sorted(Path(__file__).parent.glob("pilot/signals-*/results.json"))
    cases = [case for path in pilots for case in json.loads(path.read_bytes())["cases"]]
    rows = sorted(row(case, items) for case in cases)
    headers = ["suite", "model", "task", "pilot's effect", "SD", "detects", "stays open"]
    print(tabulate(rows, headers, "github", floatfmt=["", "", "", "+.3g", ".3g", ".2g", ".0%"]))
    print(f"\n{sum(each[-1] for each in rows):.1f} of {len(rows)} are expected to stay open.")


if __name__ == "__main__":
    main(int(sys.argv[1]))
