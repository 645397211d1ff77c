"""Error rates with draws, seeds, margins and early looks."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import binom

from cotbench.core.claim import LOOKS
from cotbench.judging.finding import find
from cotbench.stats import intervals
from tests.support.claims import claim_of, finding_of, table_of
from tests.support.draw_simulation import simulate_draws


@pytest.fixture(autouse=True)
def fewer_resamples(monkeypatch):
    monkeypatch.setattr(intervals, "_RESAMPLES", 399)
    monkeypatch.setattr(intervals, "_RESAMPLES_IN_A_TAIL", 1)


def test_fixed_exemplars_give_false_verdicts_and_draws_do_not(tmp_path):
    fixed, drawn = (
        simulate_draws(tmp_path, keys, "even", 0, 120, 20) for keys in ("", "draws: each")
    )
    assert fixed["inconclusive"] <= 14
    assert drawn["inconclusive"] >= 18


@pytest.mark.parametrize(("gain", "items", "runs"), [(0, 120, 600), (0.1, 1000, 60)])
def test_early_looks_keep_the_level_and_the_power(gain, items, runs):
    random, claim, settled = np.random.default_rng(0), claim_of("a > b"), 0
    for _ in range(runs):
        a, b = (
            random.random(items) < 0.45 + shift
            for shift in (gain + random.uniform(-0.3, 0.3, items), 0)
        )
        looks = (
            (int(look.items * items), replace(claim, alpha=claim.alpha * look.alpha))
            for look in LOOKS
        )
        settled += any(
            find(look_claim, table_of({("a", "accuracy"): a[:n], ("b", "accuracy"): b[:n]})).verdict
            != "inconclusive"
            for n, look_claim in looks
        )
    assert settled / runs >= 0.9 if gain else settled / runs <= 0.05


def test_looks_that_each_took_the_whole_level_would_fail():
    """Right-or-wrong scores have intervals with room to spare, which would hide that."""
    random, claim = np.random.default_rng(0), claim_of("a > b", measure="tokens")
    shared, whole = 0, 0
    for _ in range(runs := 600):
        a, b = 9 + random.normal(size=(2, 160))

        def settles(items, alpha, a=a, b=b):
            columns = {(arm, "tokens"): x[: int(items * 160)] for arm, x in (("a", a), ("b", b))}
            found = find(replace(claim, alpha=claim.alpha * alpha), table_of(columns))
            return found.verdict != "inconclusive"

        shared += any(settles(*look) for look in LOOKS)
        whole += any(settles(look.items, 1) for look in LOOKS)
    assert shared <= binom.ppf(0.99, runs, 0.05) < whole


def test_two_seeds_against_ten_keep_the_level():
    random, false = np.random.default_rng(0), 0
    for _ in range(100):
        a, b = (9 + random.normal(size=(n, 1)) + 0.1 * random.normal(size=(n, 12)) for n in (2, 10))
        false += finding_of("a > b", "tokens", a=a, b=b).verdict != "inconclusive"
    assert false <= 8


def test_right_and_wrong_are_told_apart_before_seeds_are_averaged():
    right = np.random.default_rng(0).random((4, 60)) < 0.5
    values = {("a", "accuracy"): right, ("a", "tokens"): np.where(right, 1, 3)}
    found = find(claim_of("a[correct] < a[wrong]", measure="tokens"), table_of(values))
    assert (found.verdict, found.estimate.interval.estimate, found.estimate.n) == (
        "supported",
        -2,
        60,
    )


def test_gap_uses_every_seed():
    found = finding_of("gap(a, b) > 0", "tokens", a=[[1] * 9, [5] * 9], b=[1] * 9)
    assert found.estimate.interval.estimate == 2


def differing(items, lost, gained):
    return {"a": np.arange(items) < gained, "b": np.arange(items)[::-1] < lost}


@pytest.mark.parametrize(
    ("counts", "verdict"),
    [((1000, 100, 100), "supported"), ((200, 20, 20), "inconclusive"), ((1000, 200, 50), "refuted"), ((1000, 50, 200), "refuted")],
)  # fmt: skip
def test_equivalence(counts, verdict):
    assert finding_of("abs(a - b) < 0.05", **differing(*counts)).verdict == verdict


def test_it_says_what_a_margin_would_take():
    assert 800 < finding_of("abs(a - b) < 0.05", **differing(300, 30, 30)).needed < 1000


def test_groups_that_share_draws_keep_the_level():
    """A draw helps one group and hurts the other, so the groups' means are far from independent."""
    random, claim, false = (
        np.random.default_rng(0),
        claim_of("a[open] > a[closed]", measure="tokens"),
        0,
    )
    draw = np.arange(90) % 30
    for _ in range(300):
        first = random.random(90) < 0.5
        values = {("a", "tokens"): 9 + np.where(first, 1, -1) * random.normal(size=30)[draw]}
        measured = table_of(values, draw, {"open": first, "closed": ~first})
        false += find(claim, measured).verdict != "inconclusive"
    assert false <= 24
