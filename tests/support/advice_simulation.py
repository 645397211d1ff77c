"""Follow an inconclusive case's advice on the number of items, and see whether that settles it."""

from dataclasses import replace

import numpy as np

from cotbench.judging.finding import find
from tests.support.claims import claim_of, table_of


def _flips(churn, effect):
    def draw(random, items):
        luck = random.random(items)
        ahead, behind = (
            luck < churn + effect,
            (luck >= churn + effect) & (luck < 2 * churn + effect),
        )
        return {("a", "accuracy"): ahead | (luck > 0.7), ("b", "accuracy"): behind | (luck > 0.7)}

    return draw


def _tokens(random, items):
    return {
        ("a", "tokens"): random.normal(103, 10, items),
        ("b", "tokens"): random.normal(100, 10, items),
    }


# Each has its expectation, its `smallest_effect`, and a world in which the advice's premise is true.
SCENARIOS = {
    "5 points, a quarter of the items differ": ("a > b", None, _flips(0.1, 0.05)),
    "10 points, few items differ": ("a > b", 0.1, _flips(0.01, 0.1)),
    "no worse than 5 points": ("a > b - 0.05", None, _flips(0.1, 0)),
    "within 5 points": ("abs(a - b) < 0.05", None, _flips(0.1, 0)),
    "a share 5 points above its bound": (
        "a > 0.8",
        None,
        lambda random, items: {("a", "accuracy"): random.random(items) < 0.85},
    ),
    "3 tokens": ("a.tokens > b.tokens", 3, _tokens),
}


def share_settled(name, runs, first_items=40):
    expect, effect, draw = SCENARIOS[name]
    claim, random = replace(claim_of(expect), smallest_effect=effect), np.random.default_rng(0)
    settled = []
    while len(settled) < runs:
        if needed := find(claim, table_of(draw(random, first_items))).needed:
            settled.append(find(claim, table_of(draw(random, needed))).verdict == "supported")
    return float(np.mean(settled))
