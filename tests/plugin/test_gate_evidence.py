"""The gate watches what a suite is about, and fails closed."""

import json
import re
import shlex
from random import Random
from xml.etree import ElementTree

import pytest

from tests.support import scripted
from tests.support.project import SUITE

GATED = "--baseline=old/results.json"
OWN = """\
claim: c
tasks: [{name: t, file: t.csv, answer_type: number}]
arms: {a: {method: zero_shot}}
"""
JUDGED = OWN + "judge: {rubric: 'Is it tidy, by {{ rule }}?', model: j}\nmeasure: judged\n"
TIDY = """
import cotbench
@cotbench.measure(limits=(0, 1), {})
def tidy(observation): return None if "Blank" in observation.text else "Tidy" in observation.text
"""


def reply(request, tidy=50, blank=0, big=80, small=80, **planted):
    """Each planted value is the per cent of the items that have that trait."""
    text = request.as_text
    if "Rubric:" in text:
        return scripted.completion("hmm" if "Blank" in text else "yes" if "Tidy" in text else "no")
    task, number = re.findall(r"Which (\w+) (\d+)", text)[-1]
    luck = Random(f"{task} {number}")
    skill = small if task == "small" else big
    is_right, is_tidy, is_blank = (100 * luck.random() < share for share in (skill, tidy, blank))
    manner = "Blank" if is_blank else "Tidy" if is_tidy else "Plain"
    return scripted.completion(f" {manner}. The answer is {int(number) + (not is_right)}.")


def rows(task, count, rule="rule"):
    return "question,answer,rule\n" + "".join(
        f"Which {task} {n}?,{n},{rule}\n" for n in range(count)
    )


@pytest.fixture
def gate(project, monkeypatch):
    """Returns a function that makes a baseline of a suite, makes any change, and gates a model."""
    monkeypatch.setattr(scripted, "answer", lambda request, **planted: reply(request, **planted))
    project.write("suites/t.csv", rows("big", 100))
    project.write("models.yaml", "j: {model: scripted/judge}")

    def gate(suite, candidate, *options, baseline=(), change=None):
        project.write("suites/s.yaml", suite)
        common = ("suites", "--models-file=models.yaml")
        project.run(*common, "--report-dir=old", *baseline)
        if change:
            change()
        return project.run(*common, GATED, *options, model=f"scripted/{candidate}")

    return gate


@pytest.mark.parametrize(
    ("declared", "expect", "less", "more"),
    [
        ("less_is_better=False", "", 1, 0),
        ("less_is_better=True", "", 0, 1),
        ("", "expect: a > 0.1", 1, 0),
        ("less_is_better=False", "expect: a < 0.9", 0, 1),
        ("describes=True", "expect: a > 0.3", 0, 0),
    ],
)
def test_a_users_measure_is_watched_in_its_direction(project, gate, declared, expect, less, more):
    project.write("conftest.py", TIDY.format(declared))
    for candidate, status in (("tidy20", less), ("tidy80", more)):
        run = gate(f"{OWN}measure: tidy\n{expect}", candidate)
        assert (run.status, "a: tidy" in run.output) == (status, bool(status))
        compared = project.cotbench("compare", "old/results.json", "reports/latest/results.json")
        assert compared.status == status


def test_a_measure_of_unknown_direction_is_refused_before_any_request(project, gate):
    project.write("conftest.py", TIDY.format(""))
    run = gate(OWN + "measure: tidy", "tidy20", change=project.backends.clear)
    assert (run.status, project.requests) == (2, [])
    assert "less_is_better=False" in run.output


@pytest.mark.parametrize(("candidate", "status"), [("tidy80", 1), ("tidy0", 0)])
def test_a_bound_tells_which_grades_are_worse(gate, candidate, status):
    assert gate(JUDGED + "expect: a < 0.9", candidate).status == status


@pytest.mark.parametrize("suite", [JUDGED, OWN + "measure: tidy"])
def test_lost_values_are_a_drop(project, gate, suite):
    project.write("conftest.py", TIDY.format("less_is_better=False"))
    run = gate(suite, "blank70")
    assert run.status == 1
    assert re.search(r"a: coverage of \w+ fell from 100.0% to \d\d", run.output)
    assert gate(suite, "blank1").status == 0


@pytest.mark.parametrize(("declared", "status"), [("less_is_better=True", 0), ("", 1)])
def test_fewer_replies_of_a_bad_kind_are_no_loss(project, gate, declared, status):
    project.write("conftest.py", TIDY.format(declared))
    assert gate(JUDGED.replace("model: j", "model: j, only: tidy"), "tidy0").status == status


def test_each_task_of_a_pool_is_checked(project, gate):
    project.write("suites/u.csv", rows("small", 20))
    pooled = OWN.replace("}]", "}, {name: u, file: u.csv, answer_type: number}]")
    run = gate(pooled + "pool: true\nmeasure: accuracy", "big90-small0")
    assert run.status == 1
    assert re.search(r"accuracy fell from .* to 0.0% on 20 items of u", run.output)


def test_a_column_that_the_rubric_quotes_must_not_change(project, gate):
    def change():
        project.write("suites/t.csv", rows("big", 100, "another"))

    run = gate(JUDGED, "plain", change=change)
    assert (run.status, "not comparable" in run.output) == (1, True)


def test_a_judge_that_the_baseline_also_had_must_be_there(gate):
    suite = JUDGED.replace(", model: j", "").replace("measure:", "measure: accuracy\nalso:\n-")
    run = gate(suite, "plain", baseline=["--judge-model=j"])
    assert (run.status, "no judged to compare" in run.output) == (1, True)


def test_a_replaced_sentence_of_a_sweep_is_unchecked(project, gate):
    suite = OWN.replace("zero_shot", "zero_shot, trigger: {sweep: [Go on., Be calm.]}")
    suite += "measure: accuracy"

    def change():
        project.write("suites/s.yaml", suite.replace("calm", "quick"))

    run = gate(suite, "plain", change=change)
    assert (run.status, "arm a@2 (earlier) has no replies" in run.output) == (1, True)


def test_a_model_that_no_arm_asks_is_refused(project, gate):
    run = gate(OWN.replace("zero_shot", "zero_shot, model: j") + "measure: accuracy", "big0")
    assert (run.status, "would never be asked" in run.output) == (4, True)


def test_every_worker_asks_for_what_the_baseline_gated(project, gate):
    project.write("conftest.py", TIDY.format(""))
    run = gate(OWN + "measure: accuracy", "tidy10", "-n2", baseline=["--gate-measure=tidy"])
    assert (run.status, "a: tidy fell" in run.output) == (1, True)


def test_a_pass_begins_with_the_drop_that_it_rules_out(project, gate):
    project.write("suites/t.csv", rows("big", 200))
    run = gate(OWN + "measure: accuracy", "plain")
    size = re.search(
        r"Passed [^:]*: it rules out a drop in accuracy of more than (\S+)", run.output
    )
    # No item of 200 changed. The exact bound is then 1.8 points, and Tango's is a little wider.
    assert 1.8 < float(size[1]) < 3


@pytest.fixture
def two_suites(project, once):
    @once
    def build():
        project.write("suites/one.yaml", SUITE + "quick: {}")
        project.write("suites/deep/two.yaml", SUITE.replace("coin_flip", "last_letter"))
        project.run("suites", "--report-dir=old")


@pytest.mark.parametrize(
    "selection",
    [
        ["suites", "-k", "one"],
        ["suites/one.yaml"],
        ["suites", "--ignore=suites/deep"],
        ["suites", "--quick"],
        ["suites", "--limit=40"],
    ],
)
def test_what_the_command_line_leaves_out_is_only_named(project, two_suites, selection):
    run = project.run(*selection, GATED)
    assert (run.status, "Unchecked: " in run.output) == (0, True)
    assert (
        project.cotbench("compare", "old/results.json", "reports/latest/results.json").status == 0
    )
    assert project.run(*selection, GATED, "--strict-gate").status == 1


@pytest.mark.parametrize("selection", [["suites"], ["suites", "-k", "one"], ["suites", "--quick"]])
def test_a_deleted_suite_fails_until_the_given_command_is_run(project, two_suites, selection):
    (project.folder / "suites/deep/two.yaml").unlink()
    run = project.run(*selection, GATED, "--junitxml=junit.xml")
    assert run.status == 1
    (failure,) = ElementTree.parse(project.folder / "junit.xml").iter("failure")
    assert "deep/two" in failure.text
    project.run(*shlex.split(re.search(r"`pytest (.*?)`", run.output)[1]), model=None)
    assert project.run(*selection, GATED).status == 0


@pytest.mark.parametrize("is_deleted", [False, True])
def test_the_command_for_a_new_baseline_keeps_every_file_that_is_left(project, is_deleted):
    files = [f"suites/{name}.yaml" for name in ("one", "two", "three")]
    for file in files:
        project.write(file, SUITE)
    project.run(*files, "--report-dir=old")
    project.write(files[1], SUITE.replace("standard:", "bare:").replace("> standard", "> bare"))
    if is_deleted:
        (project.folder / files.pop()).unlink()
    command = re.search(r"`pytest (.*?) --model", project.run(files[1], GATED).output)[1]
    assert command.split() == files


@pytest.mark.parametrize(("skill", "status"), [(100, 0), (0, 1)])
def test_only_a_model_that_is_too_good_is_excused_from_learningscape(project, skill, status):
    arms = "arms:\n  selected: {method: learningscape, m: 2, n: 2, k: 2, max_draws: 30}\n"
    project.write("suites/s.yaml", SUITE.replace("arms:\n", arms))
    project.run("suites", "--report-dir=old")
    run = project.run("suites", GATED, model=f"scripted/cot{skill}")
    assert run.status == status
    assert ("too few mistakes for selected" in run.output) == (not status)


@pytest.mark.parametrize(
    "damage",
    [lambda case: case["arms"].pop("cot"), lambda case: case.update(estimate=float("nan"))],
)
def test_results_that_lack_an_arm_or_a_number_are_damaged(project, two_suites, damage):
    results = json.loads(project.read("old/results.json"))
    damage(results["cases"][0])
    project.write("cut.json", json.dumps(results))
    for command in (["compare", "old/results.json", "cut.json"], ["report", "cut.json"]):
        run = project.cotbench(*command)
        assert (run.status, "damaged" in run.output) == (2, True)


def test_a_second_baseline_and_an_unknown_measure_are_refused(project, two_suites):
    run = project.run("suites", GATED, "--baseline=other.json")
    assert (run.status, "other.json" in run.output) == (4, True)
    run = project.run("suites", GATED, "--gate-measure=zzz")
    assert (run.status, "gold_probability" in run.output) == (4, True)
    assert "Make it again" not in run.output
