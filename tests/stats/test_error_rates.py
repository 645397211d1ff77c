"""Seeded simulations through the judge that runs call: arms that are alike rarely get a verdict."""

from collections import Counter
from contextlib import suppress
from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import binom

from cotbench.core.errors import UnmeasurableError
from cotbench.judging.finding import find
from cotbench.stats import intervals
from cotbench.stats.verdict import ALPHA
from tests.support.claims import claim_of, table_of
from tests.support.correlation_simulation import SCENARIOS, simulated

TRIALS = 1000
# A rate of 5% passes this 999 times in 1,000. One of 10% passes it about once in 1,000.
MOST_VERDICTS = binom.ppf(0.999, TRIALS, ALPHA)
NINE = [f"arm{i}" for i in range(9)]


def two(measure, left, right, **rest):
    return table_of({("a", measure): left, ("b", measure): right}, **rest)


def right_or_wrong(random, n, effect):
    ease = random.beta(2, 2, n)
    return two("accuracy", *(random.random(n) < ease + shift for shift in (effect / 3, 0)))


def clustered(random, n, effect):
    story = np.arange(n) // 4
    arms = (random.random(n)[story] < 0.25 + shift for shift in (effect * 0.6, 0))
    return two("accuracy", *arms, clusters=story)


def skewed(random, n, effect):
    left, right = random.lognormal(size=n) * random.lognormal(sigma=0.5, size=(2, n))
    return two("tokens", left * (1 + effect), right)


def spreads(random, n, effect):
    left, right = random.beta(5, 1, (2, n))
    return two("tokens", left * (1 + effect), right)


def aurocs(random, n, effect):
    wrong = random.random((2, n)) < 0.4
    values = 9 + random.normal(size=(2, n)) + wrong * np.array([[0.3 + 2 * effect], [0.3]])
    found = two("tokens", *values)
    found.cells.update(two("accuracy", *~wrong).cells)
    return found


def groups(random, n, effect):
    few = np.arange(n) < max(2, n // 4)
    values = random.exponential(size=n) + effect * few
    return two("tokens", values, values, groups={"open": few, "closed": ~few})


def correlations(random, n, effect):
    """The measures go together within a completion, which is no difference between the arms."""
    follows = random.random((9, n)) < 0.5 + effect * np.linspace(-0.4, 0.4, 9)[:, None]
    right = follows & (random.random((9, n)) < 0.7)
    measured = {"adherence": follows, "accuracy": right}
    return table_of({(a, m): rows[i] for m, rows in measured.items() for i, a in enumerate(NINE)})


FORMS = {
    "paired": (right_or_wrong, claim_of("a > b")),
    "clusters": (clustered, claim_of("a > b")),
    "ratio of proportions": (right_or_wrong, claim_of("a / b > 1")),
    "means": (skewed, claim_of("a > b", measure="tokens")),
    "ratio": (skewed, claim_of("a / b > 1", measure="tokens")),
    "spreads": (spreads, claim_of("spread(a) > spread(b)", measure="tokens")),
    "aurocs": (aurocs, claim_of("auroc(a) > auroc(b)", measure="tokens")),
    "groups": (groups, claim_of("a[open] > a[closed]", measure="tokens")),
    "correlation": (correlations, claim_of("correlation(adherence, accuracy) > 0", NINE)),
}


def verdicts(form, sizes, effect, trials, alpha=ALPHA):
    (simulate, claim), random, found = FORMS[form], np.random.default_rng(sizes), Counter()
    for trial in range(trials):
        measurements = simulate(random, sizes[trial % len(sizes)], effect)
        with suppress(UnmeasurableError):
            found[find(replace(claim, alpha=alpha), measurements).verdict] += 1
    return found


def false_verdicts(form, sizes, alpha=ALPHA):
    found = verdicts(form, sizes, 0, TRIALS, alpha)
    return found["supported"] + found["refuted"]


@pytest.fixture(autouse=True)
def fewer_resamples(monkeypatch):
    """A permutation test keeps its level with any number of them."""
    monkeypatch.setattr(intervals, "_RESAMPLES", 399)
    monkeypatch.setattr(intervals, "_RESAMPLES_IN_A_TAIL", 1)


@pytest.mark.parametrize("sizes", [[8, 12, 20], [40, 100]], ids=["few", "many"])
@pytest.mark.parametrize("form", FORMS)
def test_arms_that_are_alike_keep_the_level(form, sizes):
    assert false_verdicts(form, sizes) <= MOST_VERDICTS


@pytest.mark.parametrize("form", ["means", "ratio"])
def test_a_doubled_rate_would_fail(form):
    assert false_verdicts(form, [40, 100], 2 * ALPHA) > MOST_VERDICTS


@pytest.mark.parametrize("form", FORMS)
def test_a_planted_effect_is_found(form):
    assert verdicts(form, [200], 1, 20)["supported"] >= 18


@pytest.mark.parametrize("scenario", SCENARIOS)
def test_a_correlations_interval_covers_that_of_the_arms_true_means(scenario):
    found, truth = simulated(scenario, 100, 300)
    assert sum(not low <= truth <= high for _, low, high in found) <= binom.ppf(0.999, 300, ALPHA)


def test_noise_in_the_arms_means_does_not_shrink_a_correlation():
    found, truth = simulated("accuracies close together", 400, 100)
    assert np.median([estimate for estimate, _, _ in found]) == pytest.approx(truth, abs=0.04)
    assert np.median([high - low for _, low, high in found]) < 0.6
