import numpy as np
import pytest
import yaml

from cotbench.core.table import ColumnType
from cotbench.files.text import shipped
from cotbench.judging.changes import Pairs, arm_change
from cotbench.stats.regression import accuracy_change
from tests.support.gate_simulation import simulate, simulate_broad_drop


@pytest.mark.parametrize("items", [32, 200])
def test_an_equally_good_model_raises_few_false_alarms(items):
    assert simulate(60, items)[0] <= 0.05


def test_a_ten_point_drop_on_one_arm_is_found():
    assert simulate(30, 500, lost=0.15, gained=0.05)[1] >= 0.85


@pytest.mark.parametrize("items", [40, 400])
def test_the_stated_detectable_drop_is_detected_at_least_four_times_in_five(items):
    old, random = np.ones(items), np.random.default_rng(0)
    drop = accuracy_change(old, old, 0.01).detectable
    changes = [accuracy_change(old, (random.random(items) > drop) * 1.0, 0.01) for _ in range(400)]
    assert 0.8 <= np.mean([result.change == "regressed" for result in changes]) < 0.97


def test_five_items_can_detect_nothing():
    assert accuracy_change(np.ones(5), np.ones(5), 0.01).detectable is None


def test_a_five_point_drop_in_every_arm_is_found_on_few_items():
    assert simulate_broad_drop(60) >= 0.8


def test_the_shipped_gate_is_large_enough_to_find_five_points():
    suite = yaml.safe_load((shipped("suites") / "regression/reasoning.yaml").read_text())
    sizes = suite["limit"], len(suite["tasks"]), len(suite["arms"])
    assert simulate_broad_drop(100, *sizes) >= 0.8


def test_seeds_that_differ_widen_a_change():
    old, new = np.repeat([1.0, 0.5], [80, 120]), np.full(200, 0.5)
    assert accuracy_change(old, new, 0.05).change == "regressed"
    assert accuracy_change(old, new, 0.05, by_seed=[[0.7, 0.7], [0.2, 0.8]]).change == "stayed"


def test_seeds_that_disagree_wholly_stay_within_a_hundred_points():
    names, scores = list(map(str, range(20))), np.full(20, 0.5)
    pairs = Pairs(
        "a",
        "accuracy",
        ColumnType(range=(0, 1)),
        names,
        names,
        names,
        scores,
        scores,
        [np.array([0.0, 1.0])] * 2,
    )
    assert arm_change(pairs, 0.05, 0).interval == (0, -1, 1)
