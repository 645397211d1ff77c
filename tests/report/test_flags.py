import pytest

from cotbench.core.arm import ArmSetup
from cotbench.core.arm_result import ArmResult, ReplyCounts
from cotbench.core.results import WITHOUT_SIGNAL, CaseResult
from cotbench.report.flags import flags

SOUND_COUNTS = {"replies": 100, "unanswered": 19, "truncated": 19, "empty": 19, "words": 15}
SOUND_ACCURACY = 0.61  # A fair coin gets so many of 100 at most 2.5% of the time.
SETUP = ArmSetup(method="", settings={"prompt": "standard"}, format="raw", max_tokens=300)


def flags_of(case=None, accuracy=SOUND_ACCURACY, **counts):
    arm = ArmResult(
        accuracy=accuracy,
        intervals={"accuracy": (0, accuracy + 0.1)},
        counts=ReplyCounts(**SOUND_COUNTS | counts),
        setup=SETUP,
    )
    return flags(
        CaseResult.model_construct(items=range(100), chance=0.5, arms={"a": arm}, **case or {})
    )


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
        ({"alike": 81}, "it gave the same answer every time"),
        ({"words": 16}, "it reasons despite the Standard prompt (median 16 words)"),
    ],
)
def test_an_arm_past_a_threshold_is_flagged(change, flag):
    assert flags_of(**change) == [f"a: {flag}."]


def test_items_that_were_left_out_are_counted():
    assert flags_of({"given_away": 1, "left_out": {WITHOUT_SIGNAL: [0, 1]}}) == [
        "Items left out because a demonstration gives them away: 1.",
        "Items left out because they lack the signal: 2.",
    ]


def test_a_high_score_on_few_items_is_not_called_chance():
    arm = ArmResult(
        accuracy=0.75,
        intervals={"accuracy": (0.43, 0.95)},
        counts=ReplyCounts(replies=12),
        setup=SETUP,
    )
    case = CaseResult.model_construct(items=range(12), chance=0.5, arms={"a": arm})
    assert flags(case) == ["a: 12 items are too few to tell its accuracy from chance (50%)."]
