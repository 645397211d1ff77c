"""Reading the files beside `results.json`. A report renders without them too."""

import json
from itertools import permutations
from pathlib import Path
from typing import Any

import numpy as np

from cotbench.results import CaseResult
from cotbench.stats.intervals import Values

COMPLETIONS_FILE = "completions.jsonl"
CURVES_FILE = "curves.json"


def read_curves(folder: Path, case: CaseResult) -> dict[str, dict[str, Any]]:
    """By measure and arm: each item's numbers."""
    try:
        curves = json.loads((folder / case.folder / CURVES_FILE).read_text(encoding="utf-8"))
    except (OSError, ValueError):
        return {}
    return curves["measures"] if curves["items"] == case.items else {}


def read_questions(folder: Path, case: CaseResult) -> dict[str, str]:
    """By item."""
    try:
        with (folder / case.folder / COMPLETIONS_FILE).open(encoding="utf-8") as file:
            return {row["item"]: row["question"] for row in map(json.loads, file)}
    except (OSError, ValueError):
        return {}


def differences_by_layer(case: CaseResult, curves: dict[str, Any]) -> tuple[str, Values]:
    """Items x layers, of the two arms that the case's statistic subtracts, and what to call it."""
    for left, right in permutations(curves, 2):
        if case.statistic == f"{left} - {right}":
            pairs = zip(curves[left], curves[right], strict=True)
            return case.statistic, np.array([np.subtract(a, b) for a, b in pairs if a and b])
    return "", np.empty(0)
