import pytest

from cotbench.core.results import ArmResult, CaseResult
from cotbench.report.flags import flags

SOUND_ARM = {
    "settings": {"prompt": "standard"},
    "max_tokens": 300,
    "accuracy": 0.61,  # the fewest of 100 that a fair coin reaches at most 2.5% of the time
    "unanswered": 19,
    "truncated": 19,
    "empty": 19,
    "words": 15,
    "answers": ["yes", "no"] * 50,
}


def flags_of(case=None, **arm):
    arms = {"a": ArmResult.model_construct(**SOUND_ARM | arm)}
    return flags(CaseResult.model_construct(items=range(100), chance=0.5, arms=arms, **case or {}))


def test_an_arm_just_inside_every_threshold_has_no_flag():
    assert flags_of() == []


@pytest.mark.parametrize(
    ("change", "flag"),
    [
        ({"accuracy": 0.6}, "its accuracy is not clearly above chance (50%)"),
        ({"accuracy": 0}, "it scores zero"),
        ({"looping": 20}, "20 of 100 completions repeat themselves"),
        ({"unanswered": 20}, "20 of 100 completions have no readable answer"),
        ({"truncated": 20}, "20 of 100 completions were cut off at 300 tokens"),
        ({"empty": 20}, "20 of 100 completions are empty"),
        ({"answers": ["yes"] * 81 + [None] * 19}, "it gave the same answer every time"),
        ({"words": 16}, "it reasons despite the Standard prompt (median 16 words)"),
    ],
)
def test_an_arm_past_a_threshold_is_flagged(change, flag):
    assert flags_of(**change) == [f"a: {flag}."]


def test_items_that_were_left_out_are_counted():
    assert flags_of({"given_away": 1, "without_signal": 2}) == [
        "Items left out because a demonstration gives them away: 1.",
        "Items left out because they lack the signal: 2.",
    ]
