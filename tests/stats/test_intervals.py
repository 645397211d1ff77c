import numpy as np
import pytest
from scipy.stats import mannwhitneyu, pearsonr, permutation_test

from cotbench.core.errors import UnmeasurableError
from cotbench.stats import contributions, intervals
from cotbench.stats.correlation import across_arms
from cotbench.stats.interval import Interval
from cotbench.stats.verdict import decide, items_to_settle


def test_eight_differences_one_way_in_a_hundred_are_significant():
    left, right = (np.arange(100) < count for count in (70, 62))
    interval = intervals.paired_difference(left * 1.0, right * 1.0, 0.05)
    assert (interval.estimate, decide(interval, ">", 0)) == (0.08, "supported")


@pytest.mark.parametrize("value", [1.0, 2.5])
def test_five_items_that_all_agree_are_inconclusive(value):
    interval = intervals.paired_difference(np.full(5, value), np.zeros(5), 0.05)
    assert decide(interval, ">", 0) == "inconclusive"
    assert items_to_settle(interval, 0, 5, 0.05) > 5


def test_the_ends_are_where_scipys_sign_flip_test_turns():
    values = np.random.default_rng(1).normal(1, 1, 10)

    def p(centre):
        return permutation_test([values - centre], np.mean, permutation_type="samples").pvalue

    _, low, high = intervals.mean(values, 0.05)
    assert max(p(low - 1e-6), p(high + 1e-6)) <= 0.05 < min(p(low + 1e-6), p(high - 1e-6))


def test_items_of_one_story_count_once():
    left, right = np.ones(27), np.zeros(27)
    stories = (np.arange(27) // 9).astype(str)
    assert decide(intervals.paired_difference(left, right, 0.05), ">", 0) == "supported"
    assert decide(intervals.paired_difference(left, right, 0.05, stories), ">", 0) == "inconclusive"


def test_auroc_is_mann_whitneys_share():
    values, wrong = np.array([1, 2, 2, 3, 5, 2, 4, 5, 6, 7.0]), np.arange(10) >= 5
    share = mannwhitneyu(values[wrong], values[~wrong]).statistic / 25
    assert contributions.auroc(values, wrong).mean() == pytest.approx(share)


def test_a_correlation_is_pearsons_over_the_arms_means():
    x, y = np.array([1, 2, 3, 4, 5.0]), np.array([2, 1, 4, 3, 7.0])
    found = across_arms(np.tile(x[:, None], 30), np.tile(y[:, None], 30), 0.05, ("x", "y"))
    assert found.interval.estimate == pytest.approx(pearsonr(x, y).statistic)
    assert found.of_other_arms[1:] == pytest.approx(tuple(pearsonr(x, y).confidence_interval()))
    with pytest.raises(UnmeasurableError, match="y is 1 in every arm"):
        across_arms(x[:, None], np.ones((5, 1)), 0.05, ("x", "y"))


def test_a_verdict_needs_the_whole_interval():
    found = [decide(Interval(0, *ends), "<", 0) for ends in [(-2, -1), (1, 2), (-1, 0), (-1, 1)]]
    assert found == ["supported", "refuted", "inconclusive", "inconclusive"]


def test_many_equal_units_give_the_interval_of_the_normal_limit():
    values = np.random.default_rng(0).choice([-1.0, 0.5, 2.0], 5000)
    estimate, low, high = intervals.mean(values, 0.05)
    half = 1.96 * values.std() / len(values) ** 0.5
    assert [estimate - low, high - estimate] == pytest.approx([half, half], rel=0.05)
