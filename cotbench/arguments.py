"""What pytest's command line and `cotbench compare` have in common."""

import re
from argparse import ArgumentTypeError
from typing import Any

NO_TEXT = "leave questions, prompts and replies out of the report and its explorer"


def amount(text: str) -> float:
    if not re.fullmatch(r"\d+\.?\d*(?:e-\d+)?|\.\d+", text):
        raise ArgumentTypeError(f'expected a number from 0 up, such as 2.5, not "{text}"')
    return float(text)


def count(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise ArgumentTypeError(f'expected a whole number above 0, not "{text}"')
    return int(text)


def _points(text: str) -> float:
    if (points := amount(text)) >= 100:
        raise ArgumentTypeError(f'expected percentage points below 100, not "{text}"')
    return points


GATE_OPTIONS: dict[str, dict[str, Any]] = {
    "--baseline-model": {
        "metavar": "NAME",
        "help": "which of the baseline's models to compare with",
    },
    "--tolerance": {
        "metavar": "POINTS",
        "type": _points,
        "default": 0,
        "help": "a drop in accuracy of up to this many percentage points is no regression",
    },
    "--strict-gate": {
        "action": "store_true",
        "help": "also fail where the command line left part of the baseline out",
    },
    "--gate-measure": {
        "metavar": "NAME",
        "action": "append",
        "help": "gate this measure too, beside those of the suites; repeatable. The baseline must have it",
    },
    "--fail-weakened": {
        "action": "store_true",
        "help": "also fail where a supported claim is now inconclusive, or a case unmeasurable",
    },
}
