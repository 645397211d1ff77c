import pytest

from cotbench.measures import MEASURES
from tests.support.contexts import observe

SEEN = observe(
    "Then he has 3+4=7. At the same time, Ann's well-known soda is **sold**, so it is seven.",
    stem="When Ann buys 3 sodas, he has four. What is the total?",
    shown=[("Who is there?", "Then 7 + 1 is 8, so it is 8.")],
)


@pytest.mark.parametrize(
    ("measure", "share"),
    [
        ("time_from_exemplars", 2 / 3),  # then and so, but not "at the same time"
        ("time_from_question", 0),  # "so" is only a part of "sodas"
        ("action_from_exemplars", 1 / 2),  # + but not =; the hyphen and the bold are none
        ("action_from_question", 0),
        ("loc_peo_from_exemplars", 1 / 3),  # it, of he, 's and it
        ("loc_peo_from_question", 1 / 3),  # he
        ("number_from_exemplars", 2 / 4),  # 7 and seven
        ("number_from_question", 2 / 4),  # 3 and 4
        ("keywords_from_exemplars", 6 / 12),
        ("keywords_from_question", 3 / 12),
    ],
)
def test_a_worked_example(measure, share):
    assert MEASURES[measure].compute(SEEN) == pytest.approx(share)


def test_a_completion_without_test_points_has_no_signal():
    assert MEASURES["action_from_question"].compute(observe("On 01/05/2015.")) is None
