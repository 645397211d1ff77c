"""What a suite may write of sweeps, trends and choices, and how a mistake is told."""

import pytest

from cotbench.core.errors import CotbenchError
from cotbench.report.exhibits import EXHIBITS
from cotbench.suite.expansion import expand
from cotbench.suite.options import Expansion

ARMS = """\
  a: {method: zero_shot, thinking: {sweep: [64, 256, 1024]}}
  b: {method: zero_shot}"""


@pytest.fixture
def cases(tmp_path):
    def of(ending="", arms=ARMS, models=("m",), measure="accuracy"):
        text = f"claim: c\ntasks: coin_flip_generated\nmeasure: {measure}\narms:\n{arms}\n{ending}"
        (path := tmp_path / "s.yaml").write_text(text)
        return expand(path, Expansion(models, exhibits=EXHIBITS))

    return of


@pytest.mark.parametrize(
    ("setting", "names"),
    [
        ("thinking: {sweep: [false, low, 64]}", "false low 64"),
        ("temperature: {sweep: [0, 0.5]}", "0 0.5"),
        ("intervention: {cut_rationale: {sweep: [0, 1]}}", "0 1"),
        ("intervention: {sweep: [null, filler]}", "none filler"),
        ("intervention: {scale_neurons: {neurons: [[0, 1]], factor: {sweep: [-1, 2]}}}", "-1 2"),
        ("system: {sweep: [Be brief., Be kind.]}", "1 2"),
    ],
)
def test_a_level_is_named_as_typed_or_by_its_place(cases, setting, names):
    labels = names.split()
    (case,) = cases(
        f"expect: a@{labels[0]} > a@{labels[1]}", f"  a: {{method: zero_shot, {setting}}}"
    )
    assert [arm.name for arm in case.arms] == [f"a@{label}" for label in labels]
    assert case.claim.expectation.arms == [f"a@{label}" for label in labels[:2]]


def test_a_trend_has_least_squares_weights(cases):
    arms = "  a: {method: few_shot, shots: &n {sweep: [1, 2, 3, 4]}}\n  b: {method: few_shot, shots: *n}"
    (case,) = cases("expect: trend(a - b.answered) > 0", arms)
    weights = {(c.arm, c.measure): w for c, w in case.claim.expectation.left.weights}
    assert [weights[f"a@{n}", "accuracy"] for n in "1234"] == [-0.3, -0.1, 0.1, 0.3]
    assert [weights[f"b@{n}", "answered"] for n in "1234"] == [0.3, 0.1, -0.1, -0.3]


def test_max_takes_a_sweeps_other_levels(cases):
    (case,) = cases("expect: a@64 - max(a, b) > -0.03")
    assert [column.arm for column in case.claim.expectation.right] == ["a@256", "a@1024", "b"]


def test_a_sweep_of_models_is_one_case_unless_an_arm_takes_the_runs_model(cases):
    swept = "  a: {method: zero_shot, model: {sweep: [x, y]}}"
    assert [case.name.model for case in cases("", swept, "mn")] == ["swept"]
    assert len(cases("", f"{swept}\n  b: {{method: zero_shot}}", "mn")) == 2


def arm(setting):
    return f"  a:\n    method: self_consistency\n    {setting}"


@pytest.mark.parametrize(
    ("ending", "arms", "said"),
    [
        ("", arm("samples: {sweep: 4}"), "7: a sweep is a list of two or more"),
        ("", arm("samples: {sweep: [4, 4]}"), "a@4 is there twice"),
        (
            "",
            arm("samples:\n      sweep:\n      - 4\n      - many"),
            "10: samples: expected a whole",
        ),
        ("", arm("samples: {sweep: [64, 1,024]}"), "not 1,024"),
        ("", arm("samples: {sweep: [64, 1.000]}"), "could be 1 or 1000"),
        ("", arm("temperature: {sweep: [0.5, 0.50]}"), "are the same level"),
        ("", arm("sweep: [1, 2]"), "in place of a setting"),
        ("", arm("samples: {sweep: [1, 2]}\n    seeds: {sweep: [1, 2]}"), "has one sweep"),
        ("", arm(f"samples: {{sweep: {list(range(1, 5000))}}}"), "limit of 100 arms"),
        ("limit: {sweep: [1, 2]}", ARMS, "not the suite's limit"),
        ("expect: trend(a) > 0", arm("samples: {sweep: [4, 16, 1]}"), "4, 16, 1 are in none"),
        ("expect: a.pass_at_8 > 0.5", arm("samples: 4"), "takes 8 samples, and the arm a has 4"),
        ("expect: a.pass_at_0 > 0.5", arm("samples: 4"), "unknown measure"),
        ("expect: trend(a) > 0", arm("model: {sweep: [step-1, step-30, step-2]}"), "are in none"),
        ("expect: trend(a) > 0", arm("thinking: {sweep: [low, high, medium]}"), "are in none"),
        ("expect: trend(a) > 0", arm("thinking: {sweep: [64, false, 256]}"), "are in none"),
        ("expect: trend(a) > 0", arm("samples: {sweep: [null, 1, 2]}"), "takes the default"),
        ("", arm("shots: {sweep: [0, 1]}"), "method: zero_shot"),
        ("", arm("samples: [1, 2]"), "write samples: {sweep"),
        ("", arm("samples: {sweeep: [1, 2]}"), 'Did you mean "sweep"'),
        ("also: pass@4", ARMS, "as in pass_at_8"),
        ("expect: a > b", ARMS, "a is a sweep. Write trend.a., or a level: a@1024"),
        ("expect: a@128 > b", ARMS, 'unknown level "a@128"'),
        ("expect: a@640 > b", ARMS, 'unknown level "a@640". Did you mean "a@64"'),
        ("expect: trend(b) > 0", ARMS, "takes an arm with a sweep"),
        ("expect: trend(a - a) > 0", ARMS, "with itself"),
        ("expect: trend(a) > 2", ARMS, "runs from -0.5 to 0.5"),
        ("expect: max(a) - b > 0", ARMS, "max is what is subtracted"),
        ("choose: {cheapest: tokens, within: 3}", ARMS, "write 0.03"),
        (
            "choose: {cheapest: accuracy, within: 0.03}",
            ARMS,
            "Choose from: dollars, thinking_tokens, tokens",
        ),
        ("choose: {cheapest: tokens, within: 0.03}", arm("samples: 4"), "two arms or more"),
        ("choose: {cheapest: tokens, within: 0.03}\nexpect: b > 0.5", ARMS, "in place of expect"),
    ],
    ids=lambda value: value[-30:],
)
def test_a_mistake_is_named(cases, ending, arms, said):
    with pytest.raises(CotbenchError, match=said):
        cases(ending, arms)
