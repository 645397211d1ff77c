"""The advice on the number of items, and which slices are named."""

from dataclasses import replace

import numpy as np
import pytest

from cotbench.judging.advice import fewest_items
from cotbench.judging.finding import find
from tests.support.advice_simulation import SCENARIOS, share_settled
from tests.support.claims import claim_of, finding_of, table_of
from tests.support.slice_simulation import named_slices


@pytest.mark.parametrize("name", SCENARIOS)
def test_following_the_advice_settles_about_four_in_five(name):
    assert 0.67 <= share_settled(name, 60) <= 0.97


def test_no_effect_at_all_still_gets_a_number():
    found = finding_of("a > b", a=[1] * 5 + [0] * 35, b=[0] * 35 + [1] * 5)
    assert (found.advice.assumes, found.advice.effect) == ("default", 0.05)
    assert 700 < found.needed < 1000


def test_a_measure_that_is_no_share_gets_a_range_that_allows_for_its_noise():
    def advised(shift):
        values = np.resize([-10.0, -4, 4, 10], 40)
        return finding_of("a > b", "tokens", a=100 + values + shift, b=np.full(40, 100.0))

    assert advised(0.01).advice.most is None
    assert advised(0.01).needed > 150
    # The effect as seen would take about 110.
    assert 40 < advised(2).needed < 110 < advised(2).advice.most


def test_an_interval_that_was_narrow_enough_asks_for_no_more():
    values = {("a", "accuracy"): np.resize([1, 0], 400), ("b", "accuracy"): np.resize([0, 1], 400)}
    assert find(replace(claim_of("a > b"), smallest_effect=0.3), table_of(values)).needed is None


@pytest.mark.parametrize(("expect", "alpha"), [("a > b", 0.05), ("a > b", 0.025)])
def test_the_fewest_items_are_those_on_which_the_clearest_result_is_decided(expect, alpha):
    def decided(items):
        values = {("a", "accuracy"): [0] * items, ("b", "accuracy"): [1] * items}
        return find(claim, table_of(values)).is_decided

    fewest = fewest_items(claim := claim_of(expect, alpha=alpha))
    assert decided(fewest)
    assert not decided(fewest - 1)


def test_slices_are_rarely_named_by_chance_and_a_planted_one_is():
    random = np.random.default_rng(0)
    assert sum(bool(named_slices(random, 200, churn=0.03)) for _ in range(40)) <= 2
    named = [named_slices(random, 800, fall=0.3) for _ in range(10)]
    assert named.count({("category", "3")}) >= 8
