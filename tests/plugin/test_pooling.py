import re

import numpy as np
import pytest

import cotbench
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
    assert case["n"] == sum(each["n"] for each in apart) == 48
    assert case["estimate"] == pytest.approx(np.mean([each["estimate"] for each in apart]))
    assert len(cotbench.read_items(project.folder / "reports/latest")) == 2 * 48


def test_a_question_in_two_tasks_is_one_cluster(project):
    forms = "[arithmetic_open_generated, arithmetic_closed_generated]"
    project.write("suites/a.yaml", SUITE.replace("[coin_flip_generated]", forms) + "pool: true\n")
    project.run("suites")
    (case,) = project.cases
    assert (case["n"], len(set(case["clusters"]))) == (120, 60)


def test_pooled_tasks_take_one_expectation(project):
    by_domain = THREE.replace("expect: cot > standard", "expect: {open: cot > standard}")
    project.write("suites/a.yaml", by_domain + "pool: true\n")
    run = project.run("suites")
    assert run.status == 2
    assert re.search(r"a.yaml:9.*one expectation", run.output)
