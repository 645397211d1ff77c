"""Simulate choices and trends on tables, through the code that judges a run."""

from dataclasses import replace

from cotbench.core.claim import Claim
from cotbench.core.expectation import Column, Contrast, Expectation, trend
from cotbench.judging.finding import find
from cotbench.stats.verdict import ALPHA
from tests.support.claims import table_of

MARGIN = 0.05


def table_with(random, accuracies, items, samples=1):
    """Items differ in ease, which all arms share. Each arm costs more than the one before."""
    ease = random.uniform(-0.2, 0.2, items)
    right = [random.binomial(samples, accuracy + ease) / samples for accuracy in accuracies]
    values = {(f"a{i}", "accuracy"): scores for i, scores in enumerate(right)}
    return table_of(values | {(f"a{i}", "tokens"): [i + 1] * items for i in range(len(right))})


def _claim(left, right, bound):
    return Claim("", "accuracy", Expectation("difference", left, right, ">", bound, ""), ALPHA)


def chosen(random, accuracies, items, samples=1):
    """Return the index of the chosen arm, or None if no arm is chosen."""
    left, *right = (Contrast(((Column(f"a{i}", "accuracy"), 1),)) for i in range(len(accuracies)))
    claim = _claim(left, tuple(right), -MARGIN)
    claim = replace(claim, expectation=replace(claim.expectation, cheapest="tokens"))
    arm = find(claim, table_with(random, accuracies, items, samples)).choice.chosen
    return arm and int(arm[1:])


def just_outside(arms):
    """Return the hardest accuracies: every cheaper arm misses the margin by a tenth of a point."""
    return [0.7 - MARGIN - 0.001] * (arms - 1) + [0.7]


def trend_verdict(random, accuracies, items):
    slope = trend([((Column(f"a{i}", "accuracy"), 1),) for i in range(len(accuracies))])
    return find(_claim(slope, (), 0), table_with(random, accuracies, items)).verdict
