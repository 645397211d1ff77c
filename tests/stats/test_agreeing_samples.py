"""No interval has zero width, and a sample that agrees settles only what its size allows."""

import numpy as np
import pytest

from cotbench.judging.finding import find
from cotbench.stats import intervals
from cotbench.stats.correlation import across_arms
from tests.support.claims import claim_of, finding_of, table_of


@pytest.mark.parametrize(("items", "verdict"), [(10, "inconclusive"), (2000, "supported")])
@pytest.mark.parametrize(
    ("expect", "measure", "seeds"),
    [
        ("a / b > 0.99", "accuracy", 1),
        ("a / b > 0.99", "tokens", 1),
        ("a - b > -0.01", "accuracy", 1),
        ("spread(a) < 0.01", "tokens", 1),
        ("a > 0.99", "accuracy", 2),
    ],
)
def test_items_that_all_agree(expect, measure, seeds, items, verdict):
    same = np.ones((seeds, items))
    found = finding_of(expect, measure, a=same, b=same)
    assert (found.verdict, found.estimate.interval.low < found.estimate.interval.high) == (
        verdict,
        True,
    )


@pytest.mark.parametrize("expect", ["a - b > -0.03", "a / b > 0.97", "a > 0.97"])
def test_a_thousand_items_in_ten_stories_are_ten(expect):
    same = np.ones(1000)
    assert finding_of(expect, a=same, b=same).verdict == "supported"
    assert (
        finding_of(expect, clusters=np.arange(1000) // 100, a=same, b=same).verdict
        == "inconclusive"
    )


@pytest.mark.parametrize("expect", ["auroc(a) > 0.9", "auroc(a) - auroc(b) > -0.1"])
def test_a_perfect_auroc_rests_on_its_few_wrong_answers(expect):
    wrong = np.arange(200) < 5
    values = {(arm, "tokens"): wrong + np.arange(200) / 999 for arm in "ab"}
    values |= {(arm, "accuracy"): ~wrong for arm in "ab"}
    assert find(claim_of(expect, measure="tokens"), table_of(values)).verdict == "inconclusive"


def test_constant_groups_and_arms_on_one_line_have_a_width():
    groups = intervals.group_difference(np.full(20, 5.0), np.full(20, 3.0), 0.05)
    line = np.tile(np.arange(5.0)[:, None], 30)
    _, low, high = across_arms(line, 2 * line, 0.05, ("x", "y")).interval
    assert groups.high - groups.low > 0.3 and high - low > 0.1
