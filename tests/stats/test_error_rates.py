"""Seeded simulations: exchangeable arms rarely give a verdict, and a planted effect is found."""

from contextlib import suppress

import numpy as np
import pytest
from scipy.stats import binom

from cotbench.core.errors import UnmeasurableError
from cotbench.stats import contributions, correlation, intervals
from cotbench.stats.verdict import ALPHA, decide

TRIALS = 300


def right_or_wrong(random, n, effect):
    ease = random.beta(2, 2, n)
    left, right = (random.random(n) < ease + shift for shift in (effect / 3, 0))
    return intervals.paired_difference(left * 1.0, right * 1.0, ALPHA)


def clustered(random, n, effect):
    story = np.arange(n) // 5
    left, right = (random.random(n)[story] < 0.25 + shift for shift in (effect * 0.6, 0))
    return intervals.paired_difference(left * 1.0, right * 1.0, ALPHA, story.astype(str))


def skewed_means(random, n, effect):
    left, right = random.normal(size=n) + random.exponential(size=(2, n))
    return intervals.paired_difference(left + effect, right, ALPHA)


def spreads(random, n, effect):
    left, right = random.beta(5, 1, (2, n))
    return intervals.paired_difference(
        contributions.spread(left * (1 + effect)), contributions.spread(right), ALPHA
    )


def aurocs(random, n, effect):
    wrong = random.random((2, n)) < 0.4
    values = random.normal(size=(2, n)) + wrong * np.array([[0.3 + 2 * effect], [0.3]])
    return intervals.paired_difference(*map(contributions.auroc, values, wrong), ALPHA)


def ratios(random, n, effect):
    top, bottom = random.lognormal(size=n) * random.lognormal(sigma=0.5, size=(2, n))
    return intervals.Interval(*np.subtract(intervals.ratio(top * (1 + effect), bottom, ALPHA), 1))


def groups(random, n, effect):
    values, few = random.exponential(size=n), max(2, n // 4)
    return intervals.group_difference(values[:few] + effect, values[few:], ALPHA)


def correlations(random, n, effect):
    """The measures go together within a completion, which is no difference between the arms."""
    follows = random.random((9, n)) < 0.5 + effect * np.linspace(-0.4, 0.4, 9)[:, None]
    right = follows & (random.random((9, n)) < 0.7)
    return correlation.across_arms(follows * 1.0, right * 1.0, ALPHA, ("a", "b")).interval


KINDS = [right_or_wrong, clustered, skewed_means, spreads, aurocs, ratios, groups, correlations]


def times_supported(kind, items, effect, trials):
    random, count = np.random.default_rng(items), 0
    for _ in range(trials):
        with suppress(UnmeasurableError):
            count += decide(kind(random, items, effect), ">", 0) == "supported"
    return count


@pytest.fixture(autouse=True)
def fewer_resamples(monkeypatch):
    """A permutation test keeps its level with any number of them."""
    monkeypatch.setattr(intervals, "_RESAMPLES", 999)
    monkeypatch.setattr(correlation, "_SHUFFLES", 79)


@pytest.mark.parametrize("items", [5, 12, 40, 200])
@pytest.mark.parametrize("kind", KINDS)
def test_exchangeable_arms_keep_the_level(kind, items):
    assert times_supported(kind, items, 0, TRIALS) <= binom.ppf(0.999, TRIALS, ALPHA / 2)


@pytest.mark.parametrize("kind", KINDS)
def test_a_planted_effect_is_found(kind):
    assert times_supported(kind, 200, 1, 20) >= 18
