"""Ways in which a worse model could get past the gate."""

import json

import pytest

from tests.support.project import SUITE

GOOD, WORSE = "scripted/cot90-standard80", "scripted/cot10-standard10"
BIG = SUITE.replace("60", "200")
GATED = ("suites", "--baseline=old/results.json")


@pytest.fixture
def baseline(project, once):
    @once
    def build():
        project.write("suites/helps.yaml", BIG)
        project.write("suites/more.yaml", BIG.replace("coin_flip", "last_letter"))
        project.run("suites", "--report-dir=old", model=GOOD)


def test_rows_that_share_a_stem_are_questions_of_their_own(project):
    rows = "".join(f"Al has 5 cards. How many?,5|{n + 6},5\n" for n in range(100))
    project.write("suites/q.csv", "question,choices,answer\n" + rows)
    project.write(
        "suites/a.yaml",
        "claim: c\ntasks: [{name: q, file: q.csv, answer_type: choice}]\n"
        "arms: {a: {method: zero_shot}}\nmeasure: accuracy",
    )
    project.run("suites", "--report-dir=old", model="scripted/standard100")
    run = project.run(*GATED, model="scripted/standard0")
    assert (run.status, "fell from 100.0% to 0.0%" in run.output) == (1, True)


@pytest.mark.parametrize("folder", ["old", "old/../old", "link"])
def test_a_run_never_overwrites_its_baseline(project, baseline, folder):
    (project.folder / "link").symlink_to("old")
    before = project.read("old/results.json")
    run = project.run(*GATED, f"--report-dir={folder}", model=WORSE)
    assert (run.status, "would overwrite its own baseline" in run.output) == (4, True)
    assert project.read("old/results.json") == before


def test_a_gate_that_could_detect_nothing_fails(project, baseline):
    assert project.run(*GATED, "--limit=3", model=WORSE).status == 1
    run = project.run(*GATED, "--limit=2", model=GOOD)
    assert (run.status, "it could detect no drop in any arm" in run.output) == (1, True)


def break_a_case(project):
    results = json.loads(project.read("old/results.json"))
    results["cases"][1] |= {"verdict": "error", "arms": {}, "items": []}
    project.write("old/results.json", json.dumps(results))


@pytest.mark.parametrize(
    ("change", "options", "said"),
    [
        (lambda p: (p.folder / "suites/more.yaml").unlink(), [], "was not run"),
        (lambda p: p.write("suites/more.yaml", BIG), [], "more[last_letter_generated"),
        (
            lambda p: p.write(
                "suites/helps.yaml", BIG.replace("cot:", "new:").replace("cot >", "new >")
            ),
            [],
            "arm cot has no replies now",
        ),
        (break_a_case, [], "the baseline's case ended in an error"),
        (id, ["--limit=80"], "only 80 of the baseline's 200 items"),
        (id, ["--seed=1", "--limit=150"], "of the baseline's 200 items were paired"),
        (
            lambda p: p.run("suites", "--report-dir=old", f"--model={WORSE}", model=GOOD),
            [],
            f"the baseline's other models ({WORSE})",
        ),
    ],
)
def test_what_went_unchecked_fails_unless_the_command_line_left_it_out(
    project, baseline, change, options, said
):
    change(project)
    run, is_excused = project.run(*GATED, *options, model=GOOD), bool(options or "models" in said)
    headline = next(line for line in run.output.split("\n") if "against the baseline (" in line)
    assert (run.status, said in headline) == (int(not is_excused), True)
    assert ("--report-dir=old" in headline) == (not is_excused)
    assert "Unchecked: " in project.read("reports/latest/summary.md")
    assert project.run(*GATED, *options, "--strict-gate", model=GOOD).status == 1
    compared = ("compare", "old/results.json", "reports/latest/results.json", "--strict-gate")
    assert project.cotbench(*compared).status == 1


def test_a_strict_gate_passes_a_whole_run_and_names_both_models(project, baseline):
    run = project.run(*GATED, "--strict-gate", model=f"{GOOD}-luck1")
    assert (run.status, f"Passed against the baseline ({GOOD} for {GOOD}-luck1)" in run.output) == (
        0,
        True,
    )


@pytest.mark.parametrize(
    "options",
    [[], ["-n", "2"], ["--continue-on-collection-errors"], ["--model=absent"], ["-k", "nothing"]],
)
def test_a_failed_run_never_leaves_a_summary_that_passed(project, baseline, once, options):
    once(lambda: project.run(*GATED, model=GOOD))
    assert "Passed" in project.read("reports/latest/summary.md")
    if "nothing" not in options:
        project.write("suites/broken.yaml", SUITE.replace("accuracy", "acuracy"))
    assert project.run(*GATED, *options, model=GOOD).status
    summary = project.read("reports/latest/summary.md")
    assert ("FAILED" in summary, "Passed" in summary) == (True, False)
    assert "Passed" in project.read("reports/latest/previous-summary.md")
