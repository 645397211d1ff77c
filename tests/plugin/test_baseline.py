import json
import re

import pytest

from cotbench.answers import READER_VERSION
from tests.support.project import SUITE

GOOD, SAME, WORSE = "scripted/cot90-standard40", "scripted/cot90-standard40-luck1", "scripted/cot60"
OLD, NEW = "old/results.json", "reports/latest/results.json"


@pytest.fixture
def gated(project, once):
    @once
    def baseline():
        project.write("suites/helps.yaml", SUITE.replace("60", "200"))
        project.write("suites/hurts.yaml", SUITE.replace("60", "200").replace(">", "<"))
        assert project.run("suites", "--report-dir=old", model=GOOD).status == 1

    return lambda model, *more: project.run("suites", f"--baseline={OLD}", *more, model=model)


def test_an_equally_good_model_passes_and_the_refutation_still_shows(project, gated):
    run = gated(SAME)
    assert (run.status, "1 passed, 1 xfailed" in run.output) == (0, True)
    assert project.cases[1]["verdict"] == "refuted"
    assert project.report.index("Against the baseline") < project.report.index("## Findings")
    assert "rules out a drop in accuracy" in project.read("reports/latest/summary.md")
    assert project.cotbench("compare", OLD, NEW).status == 0


@pytest.mark.parametrize("workers", ["0", "2"])
def test_a_worse_model_fails_with_where_and_how_much(project, gated, workers):
    run = gated(WORSE, "-n", workers)
    assert (run.status, "cot: accuracy fell from" in run.output) == (1, True)
    assert "standard: accuracy fell" not in run.output
    assert "| regressed | helps" in project.report
    assert "| wrong | yes" in project.report
    assert "A coin is heads up." in project.report
    assert project.cotbench("compare", OLD, NEW).status == 1
    assert project.cotbench("compare", OLD, NEW, "--tolerance=40").status == 0
    assert gated(WORSE, "--tolerance=40").status == 0


def test_a_reversed_claim_is_a_regression_and_a_weakened_one_only_on_request(gated):
    run = gated("scripted/cot90-standard100")
    assert (run.status, "was supported, and is now refuted" in run.output) == (1, True)
    run = gated("scripted/cot90-standard90")
    assert (run.status, "Weakened: helps[" in run.output) == (0, True)
    assert gated("scripted/cot90-standard90", "--fail-weakened").status == 1


def test_whatever_differs_is_named(project, gated):
    project.write("mine/coin_flip.yaml", "cot: [{question: a, answer: So the answer is no.}]")
    project.write("suites/helps.yaml", SUITE + "max_tokens: 99\n")
    project.write("suites/added.yaml", SUITE)
    project.write(OLD, re.sub(r'(?<="reader_version": )\d+', "1", project.read(OLD)))
    run = gated(GOOD, "--prompts=mine", "--limit=60", "-k", "not hurts")
    assert run.status == 0
    for words in [
        "items: 200 in the baseline, 60 now, 60 in both",
        "cot's exemplars",
        "max_tokens: 300 in the baseline, 99 now",
        f"reader version: 1 in the baseline, {READER_VERSION} now",
        "New, so not compared: added[",
        "Unchecked: hurts[",
    ]:
        assert words in run.output


def test_it_fails_when_nothing_can_be_paired(project, gated):
    project.write("suites/helps.yaml", SUITE.replace("coin_flip", "last_letter"))
    run = gated(GOOD, "-k", "helps")
    assert (run.status, "could be paired with the baseline" in run.output) == (1, True)


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda text: text[:500], "is damaged"),
        (lambda text: text.replace('"format": 2', '"format": 3', 1), "Upgrade cotbench"),
        (lambda text: text.replace('"cot": [[', '"cot": [[1,'), "lists differ in length"),
        (lambda text: text.replace('"cot": [[1', '"cot": [[NaN'), "is damaged at cases"),
        (lambda text: "[]", "has no format version"),
    ],
)
def test_a_newer_or_damaged_baseline_is_a_clear_error(project, gated, damage, message):
    project.write(OLD, damage(project.read(OLD)))
    for run in (gated(GOOD), project.cotbench("compare", OLD, OLD)):
        assert (run.status > 1, message in run.output) == (True, True)


def test_a_baseline_with_several_models(project, gated):
    project.run("suites", "--report-dir=old", f"--model={WORSE}", model=GOOD)
    header = next(row for row in project.read("old/report.md").split("\n") if "| claim " in row)
    assert {GOOD, WORSE} <= {cell.strip() for cell in header.split("|")}
    assert gated(WORSE).status == 0
    assert "Choose one with --baseline-model" in gated(SAME).output
    assert gated(WORSE, f"--baseline-model={GOOD}").status == 1


def test_the_same_run_writes_the_same_file_and_the_next_keeps_it(project, gated):
    project.run("suites", model=GOOD)
    assert project.read(NEW) == project.read(OLD)
    gated(WORSE)
    assert project.read("reports/latest/previous-results.json") == project.read(OLD)


def test_a_further_measure_is_gated_only_on_request(project):
    project.write("suites/a.yaml", SUITE + "also: [answer_phrase_probability, tokens]")
    project.run("suites", "--report-dir=old")
    results = json.loads(project.read("old/results.json"))
    for measure in ("answer_phrase_probability", "tokens"):
        arms = results["cases"][0]["table"]["columns"][measure]["arms"]
        arms |= {arm: [[0.9 * value for value in row]] for arm, (row,) in arms.items()}
    project.write("new/results.json", json.dumps(results))
    files = ["compare", "old/results.json", "new/results.json"]
    assert (
        project.cotbench(*files).status
        == project.cotbench(*files, "--gate-measure=tokens").status
        == 0
    )
    gated = project.cotbench(*files, "--gate-measure=answer_phrase_probability")
    assert gated.status == 1
    assert "regressed over all arms together" in gated.output
