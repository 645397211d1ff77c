"""`cotbench history`: many nights' results, and an alarm for drift."""

import json

import numpy as np
import pytest

from benchmarks.drift import MODELS, history
from cotbench.stats.drift import first_drift
from tests.support.project import SUITE


@pytest.fixture
def nights(project):
    """Write a night for each row of scores, from one real run of 60 items."""
    project.write("suites/s.yaml", SUITE)
    project.run("suites")
    real = project.read("reports/latest/results.json")

    def write(scores, change=lambda night, results: None):
        for night, row in enumerate(scores):
            results = json.loads(real)
            results["run"]["date"] = str(np.datetime64("2030-01-01") + night)
            results["cases"][0]["table"]["columns"]["accuracy"]["arms"]["cot"] = [row.tolist()]
            change(night, results)
            project.write(f"nights/{99 - night}/results.json", json.dumps(results))
        return project.cotbench(
            "history", *sorted(project.folder.glob("nights/*")), "--report-dir=h"
        )

    return write


def test_a_fall_raises_an_alarm_that_stays_on(project, nights):
    scores = np.ones((12, 60))
    scores[5:8, :25] = 0
    outcome = nights(scores)
    assert outcome.status == 1
    assert (
        "worse by about 20.8 points from 2030-01-06 on. That was clear on 2030-01-06"
        in outcome.output
    )
    assert "DRIFT" in project.read("h/history.md") and list(project.folder.glob("h/figures/*.png"))


def test_new_items_failed_runs_and_a_rise_raise_none_and_changes_are_dated(project, nights):
    def change(night, results):
        if night >= 4:  # Half of the items are replaced by new ones, which are all wrong.
            results["cases"][0]["items"][:30] = [f"new{n}" for n in range(30)]
            results["cases"][0]["data_digest"] = "other"
        if night >= 6:
            results["run"]["models"]["scripted/plain"]["revision"] = "b"
        if night == 2:
            results["cases"], results["run"]["complete"] = [], False

    scores = np.ones((9, 60))
    scores[4:, :30] = scores[:7, 35:] = 0
    project.write("nights/lost/summary.md", "FAILED")
    assert nights(scores, change).status == 0
    page = " ".join(project.read("h/history.md").split())
    for said in (
        "01-03 | the run did not finish",
        "01-05 | the items of",
        "01-07 | the model changed",
        "left out: lost",
    ):
        assert said in page


def test_a_page_of_the_users_is_not_overwritten(project, nights):
    own = project.write("h/history.md", "Mine.")
    assert (nights(np.ones((2, 60))).status, own.read_text()) == (2, "Mine.")


def test_a_slow_slide_is_found_and_a_stable_model_is_left_alone():
    random, items = np.random.default_rng(0), np.arange(300)
    chances = MODELS["most items are sure"](random, 300)
    found = [first_drift(history(random, chances, 50, 0.004), items).alarm + 1 for _ in range(21)]
    assert 15 < np.median(found) <= 24
    stable = [
        history(random, model(random, 300), 60) for model in MODELS.values() for _ in range(5)
    ]
    assert sum(bool(first_drift(scores, items)) for scores in stable) <= 1
