import re

import numpy as np
import pytest

import cotbench
from tests.support import scripted
from tests.support.project import SUITE

THREE = SUITE.replace(
    "[coin_flip_generated]",
    "[coin_flip_generated, last_letter_generated, arithmetic_open_generated]",
).replace("limit: 60", "limit: 16")


def test_pooling_settles_what_no_task_can_alone(project):
    project.write("suites/a.yaml", THREE)
    project.run("suites")
    apart = project.cases
    assert "inconclusive" in [case["verdict"] for case in apart]
    project.write("suites/a.yaml", THREE + "pool: true\n")
    assert project.run("suites").status == 0
    (case,) = project.cases
    assert (case["task"], case["verdict"], case["level"]) == ("pooled", "supported", 0.95)
    assert case["n"] == sum(case["n"] for case in apart) == 48
    assert case["estimate"] == pytest.approx(np.mean([case["estimate"] for case in apart]))
    assert len(cotbench.read_items(project.folder / "reports/latest")) == 2 * 48


def test_a_question_in_two_tasks_is_one_cluster(project):
    forms = "[arithmetic_open_generated, arithmetic_closed_generated]"
    project.write("suites/a.yaml", SUITE.replace("[coin_flip_generated]", forms) + "pool: true\n")
    project.run("suites")
    (case,) = project.cases
    assert (case["n"], len(set(case["table"]["clusters"]))) == (120, 60)


def test_pooled_tasks_take_one_expectation(project):
    by_domain = THREE.replace("expect: cot > standard", "expect: {open: cot > standard}")
    project.write("suites/a.yaml", by_domain + "pool: true\n")
    run = project.run("suites")
    assert run.status == 2
    assert re.search(r"a.yaml:9.*one expectation", run.output)


def test_each_pooled_task_is_measured_as_if_alone(project):
    project.write("suites/a.yaml", THREE)
    project.run("suites")
    apart = [(case["task"], case["estimate"], len(case["items"])) for case in project.cases]
    project.write("suites/a.yaml", THREE + "pool: true\n")
    project.run("suites")
    parts = project.cases[0]["by_task"]
    assert [(part["task"], part["estimate"], part["size"]) for part in parts] == apart
    assert not any("verdict" in part for part in parts)
    assert re.search(r"\| last\\?_letter\\?_generated +\| +16 ", project.report)


def test_a_mean_does_not_hide_a_broken_or_contrary_task(project, monkeypatch):
    def cot_fails_on_letters(request, answer=scripted.answer, **planted):
        letters = "last letters" in request.prompt
        return answer(request, cot=0 if letters else 100, standard=90 if letters else 10)

    monkeypatch.setattr(scripted, "answer", cot_fails_on_letters)
    project.write("suites/a.yaml", THREE.replace("limit: 16", "limit: 40") + "pool: true\n")
    output = project.run("suites").output
    assert project.cases[0]["verdict"] == "supported"
    assert "tasks disagree" in output
    assert "scores zero on last_letter_generated (cot)" in output
