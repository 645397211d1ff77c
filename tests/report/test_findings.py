"""What `report.md` and the claims' pages say, and how a run is recorded."""

import json
import re

import pytest

from cotbench.report.findings import findings
from cotbench.report.sentences import sentence
from cotbench.report.wording import effect_and_interval, expected
from tests.support.project import SUITE
from tests.support.results import case_of_format_1 as case

RESULTS = "reports/latest/results.json"
PAPER = """\
paper:
  reports: a gain of a third.
  accuracy: {big: {coin_flip_generated: {standard: 50, cot: 83.5}}}
"""


@pytest.mark.parametrize(
    ("statistic", "measure", "unit", "said"),
    [
        ("cot - standard", "accuracy", "", "-3.0 points (-12.5 to +6.0)"),
        ("cot", "accuracy", "", "-3.0% (-12.5 to 6.0)"),
        ("a.adherence - b.adherence", "tokens", "", "-3.0 points (-12.5 to +6.0)"),
        ("cot - standard", "answer_entropy", "nats", "-0.0300 nats (-0.125 to +0.0600)"),
        ("a / b", "accuracy", "", "-0.0300 times (-0.125 to 0.0600)"),
        ("auroc(a) - auroc(b)", "adherence", "", "-0.0300 AUROC (-0.125 to +0.0600)"),
        ("correlation(adherence, accuracy)", "adherence", "", "-0.0300 (-0.125 to 0.0600)"),
    ],
)
def test_an_effect_is_in_its_own_unit(statistic, measure, unit, said):
    numbers = {"estimate": -0.03, "low": -0.125, "high": 0.06}
    found = case(verdict="measured", statistic=statistic, measure=measure, unit=unit, **numbers)
    assert effect_and_interval(found) == said


def test_a_margin_is_in_points_and_a_small_effect_keeps_its_digits():
    numbers = {"estimate": 0.00031, "low": 0.00002, "high": 0.0006, "bound": 0.03}
    found = case(
        verdict="supported", statistic="a - b", share=True, side="<", absolute=True, **numbers
    )
    assert expected(found) == "within ±3 points"
    assert effect_and_interval(found) == "+0.0310 points (+0.0020 to +0.0600)"


def test_the_report_opens_with_the_finding_and_its_page_has_the_evidence(project):
    project.write("suites/a.yaml", SUITE + PAPER + "show: accuracy_by_tokens\n")
    control = SUITE.replace("Reasoning helps", "It hurts").replace(" > ", " < ")
    project.write("suites/b.yaml", control + "controls: a\n")
    project.run("suites")
    front, found = project.read("reports/latest/report.md"), project.cases[0]
    row = next(line for line in front.split("\n")[:12] if "[Reasoning helps.](claims/a.md)" in line)
    effect, low, high = (f"{100 * found[name]:.1f}" for name in ("estimate", "low", "high"))
    assert f"CoT is {effect} points more accurate than Standard ({low} to {high})" in row
    assert "| **supported**" in row
    assert "\n| ↳ [Control: It hurts.](claims/b.md) | **refuted**" in front.split(row)[1][:60]
    assert front.index("</summary>") < front.index("Machine: ") < front.index("</details>")
    assert re.search(r"Time and cost: \d+ s, no known API cost, 120 completions generated", front)
    assert project.report.count("Machine: ") == 1
    page = project.read("reports/latest/claims/a.md")
    for said in ("a gain of a third.", "+33.5 points on big", "these exemplars only"):
        assert said in page
    assert "[Control: It hurts.](../claims/b.md) **1 refuted.**" in page
    assert re.findall(r"A prompt of (\w+)", page) == ["standard", "cot"]
    assert re.findall(r"^(\w+), read as (?:yes|no)", page, re.M) == ["standard", "cot"]
    figure = re.search(r"!\[.*\]\((.*)\)", page)[1]
    assert (project.folder / "reports/latest/claims" / figure).is_file()


def test_many_cases_make_a_row_for_each_claim():
    shared = {"statistic": "a - b", "share": True, "low": -1, "high": 1}
    cases = [
        case(
            suite=f"s{s}",
            task=f"t{t}",
            model=m,
            verdict="refuted" if t else "supported",
            estimate=t / 10,
            **shared,
        )
        for s in range(20)
        for t in range(5)
        for m in "xyz"
    ]
    rows = findings(cases).split("\n")[2:]
    assert len(rows) == 20
    assert rows[1].count("**1 supported, 4 refuted**<br>On t0: a - b: 0 points (") == 3
    assert "on t4: a - b: +40.0 points (-100.0 to +100.0)" in rows[1]


@pytest.mark.parametrize(
    ("statistic", "measure", "said"),
    [
        (
            "cot - standard",
            "accuracy",
            "CoT is 3.0 points less accurate than Standard (from 12.5 less to 6.0 more)",
        ),
        ("cot - none", "tokens", "CoT takes 0.0300 fewer tokens an item than arm none (from"),
        ("none", "accuracy", "Arm none's accuracy is -3.0% (-12.5 to 6.0)"),
        (
            "cot[correct] - cot[wrong]",
            "adherence",
            "CoT's adherence is 3.0 points lower among correct answers than among wrong",
        ),
        (
            "(cot - none)[open] - (cot - none)[closed]",
            "accuracy",
            "CoT's lead over arm none in accuracy is 3.0 points lower on open tasks than on closed",
        ),
        (
            "cot.adherence - cot.accuracy",
            "tokens",
            "CoT's adherence is 3.0 points lower than CoT's accuracy",
        ),
        (
            "spread(cot) - spread(none)",
            "adherence",
            "The spread of CoT's adherence is 3.0 points lower than arm none's",
        ),
        ("gap(cot, none) - cot", "tokens", "tokens, gap(cot, none) - cot: -0.0300"),
    ],
)
def test_an_effect_is_a_sentence_also_from_an_earlier_releases_results(statistic, measure, said):
    counts = dict.fromkeys(
        ("accuracy", "unanswered", "truncated", "empty", "words", "max_tokens"), 0
    )
    arm = {
        "method": "",
        "settings": {},
        "format": "",
        "tokens": {},
        "correct": [],
        "answers": [],
        **counts,
    }
    arms = dict.fromkeys(("cot", "standard", "none"), arm | {"means": {"adherence": 0}})
    numbers = {"estimate": -0.03, "low": -0.125, "high": 0.06}
    found = case(verdict="measured", statistic=statistic, measure=measure, arms=arms, **numbers)
    assert sentence(found).startswith(said)


def test_an_earlier_runs_pages_go_and_a_users_own_stay(project):
    project.write("suites/a.yaml", SUITE)
    project.write("suites/b.yaml", SUITE)
    project.write("reports/latest/claims/notes.md", "Mine.")
    project.run("suites", "--limit=4")
    project.run("suites/b.yaml", "--limit=4")
    left = {path.name for path in project.folder.glob("reports/latest/claims/*")}
    assert left == {"b.md", "notes.md"}


def test_no_text_leaves_the_dataset_out_of_every_page(project):
    project.write("suites/a.yaml", SUITE)
    project.run("suites", "--report-dir=old", model="scripted/luck1")

    def quoted(folder):
        pages = project.pages(folder), project.read(f"{folder}/report.html")
        return ["coin is heads" in page for page in pages]

    for more, kept in (([], True), (["--no-text"], False)):
        project.run("suites", "--baseline=old/results.json", *more)
        assert quoted("reports/latest") == [kept, kept]
        for command in (
            ["report", RESULTS],
            ["compare", "old/results.json", RESULTS],
            ["rejudge", "old"],
        ):
            project.cotbench(*command, "--report-dir=again", *more)
            assert quoted("again") == [kept, kept]


def test_the_recorded_command_repeats_the_run_and_names_no_place(project, tmp_path_factory):
    def is_modified():
        return json.loads(project.read(RESULTS))["run"]["commit"].endswith("-modified")

    suite = project.write("suites/a.yaml", SUITE)
    for step in ("init", "add .", "commit -m suites"):
        project.git(*step.split())
    elsewhere = tmp_path_factory.mktemp("private")
    given = ["-k", "coin or x", "--seed=3", "--limit=9", f"--data-dir={elsewhere}"]
    project.run(suite, *given, f"--store={elsewhere}", "--api-base=http://me:hush@localhost/v1")
    first = project.read(RESULTS)
    run = json.loads(first)["run"]
    assert run["command"] == (
        "pytest suites/a.yaml -k 'coin or x' --model=scripted/plain --seed=3 --limit=9 "
        "--data-dir=DIR --api-base=URL"
    )
    assert run["commit"] == project.git("rev-parse", "HEAD").strip()
    assert run["command"] in project.report
    for text in (first, project.report, project.read("reports/latest/report.html")):
        assert not re.search(rf"hush|private|{project.folder.name}", text)
    (before,) = project.cases
    project.write("suites/a.yaml", "# A comment changes nothing.\n" + SUITE)
    project.run(suite, *given)
    assert project.cases == [before]
    assert json.loads(project.read(RESULTS))["run"]["commit"] == run["commit"] + "-modified"
    project.write("suites/a.yaml", SUITE + "max_tokens: 77\n")
    project.run(suite, "--limit=9")
    assert all(project.cases[0][name] != before[name] for name in ("suite_digest", "data_digest"))
    project.git("checkout", "suites")
    project.run(project.write("suites/untracked.yaml", SUITE), "--limit=4")
    assert is_modified() and "with uncommitted changes" in project.report
    planned = project.write("reports/study/suites/b.yaml", SUITE)
    for step in ("add -f suites reports", "commit -m study"):
        project.git(*step.split())
    project.run(planned, "--limit=5")  # This run rewrites the committed report.
    assert not is_modified()
    project.write("reports/study/suites/b.yaml", SUITE + "max_tokens: 77\n")
    project.run(planned, "--limit=5")
    assert is_modified()


def test_a_bound_that_moved_after_the_run_does_not_pass_for_the_commits(project):
    project.write("suites/a.yaml", SUITE)
    for step in ("init", "add .", "commit -m suites"):
        project.git(*step.split())
    project.run("suites")
    first, head = project.read(RESULTS), project.git("rev-parse", "HEAD").strip()
    project.cotbench("rejudge", "reports/latest")
    assert project.read(RESULTS) == first and "Judged again" not in project.report
    project.write("suites/a.yaml", SUITE.replace("cot > standard", "cot - standard > 0.9"))
    for _ in range(2):  # the second changes nothing, and must not clear the record
        project.cotbench("rejudge", "reports/latest")
        run = json.loads(project.read(RESULTS))["run"]
        assert project.cases[0]["verdict"] == "refuted"
        assert (run["commit"], run["rejudged"]["commit"]) == (head, f"{head}-modified")
        assert re.search(f"Judged again: .*{head[:12]}, with uncommitted changes", project.report)


def test_the_note_on_quick_runs_says_whether_all_were_quick(project):
    project.write("suites/a.yaml", SUITE + "quick: {}\n")
    project.run("suites", "--quick", "--report-dir=quick")
    project.run("suites", "--report-dir=full", model="scripted/other")
    project.cotbench("report", "quick/results.json", "full/results.json", "--report-dir=both")
    assert "This run used --quick" in project.pages("quick")
    assert "used --quick" not in project.pages("full")
    assert "Some of these runs used --quick" in project.pages("both")
