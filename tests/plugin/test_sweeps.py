"""Sweeps, curves and choices in whole runs, with planted effects."""

import csv
import json
import re

import pytest

import cotbench
from cotbench.core.model import ModelInfo
from tests.support import judged, scripted

HEAD = "claim: c\ntasks: arithmetic_open_generated\nmeasure: accuracy\n"
CHOICE = f"""{HEAD}arms:
  long: {{method: zero_shot, system: Take each step with the greatest of care.}}
  short: {{method: zero_shot, system: One step.}}
  bare: {{method: zero_shot, system: Go.}}
choose: {{cheapest: tokens, within: 0.15}}
"""


def checkpoints(project, accuracies, expect="trend(cot - standard) > 0"):
    names = [f"step{i}" for i in range(len(accuracies))]
    entries = (
        f"{n}: {{model: scripted/cot{a}-standard20}}"
        for n, a in zip(names, accuracies, strict=True)
    )
    project.write("models.yaml", "\n".join(entries))
    project.write(
        "suites/s.yaml",
        f"""{HEAD}arms:
  cot: {{method: few_shot, model: &steps {{sweep: [{", ".join(names)}]}}}}
  standard: {{method: few_shot, prompt: standard, model: *steps}}
expect: {expect}
limit: 80
""",
    )
    return "suites", "--models-file=models.yaml"


def test_samples_are_shared_and_the_curve_is_in_every_output(project):
    arms = "arms: {a: {method: self_consistency, samples: {sweep: [1, 4, 16]}}}\n"
    project.write(
        "suites/s.yaml",
        f"{HEAD}{arms}expect: trend(a) > 0\nlimit: 30\nshow: curve\nalso: vote_at_4",
    )
    run = project.run("suites")
    (case,) = project.cases
    assert len(project.requests) == 16 * 30
    assert "480 to 960 requests" in run.output
    accuracies = [arm["accuracy"] for arm in case["arms"].values()]
    assert case["estimate"] == pytest.approx((accuracies[2] - accuracies[0]) / 2)
    assert "evenly spaced: 1, 4, 16" in project.report
    assert "points per level" in project.report
    assert re.search(r"!\[.*\]\(../figures/s-curve", project.report)
    project.cotbench("report", "reports/latest/results.json", "--report-dir=published")
    with (project.folder / "published/tables/curves.csv").open(encoding="utf-8-sig") as file:
        rows = list(csv.DictReader(file))
    assert [float(row["estimate"]) for row in rows[:3]] == pytest.approx(accuracies, abs=1e-5)
    assert [float(row["low"]) for row in rows[:3]] == [
        arm["intervals"]["accuracy"][0] for arm in case["arms"].values()
    ]
    by_k = [float(row["tokens"]) for row in rows if row["line"] == "a@16"]
    assert by_k == pytest.approx([by_k[-1] * k / 16 for k in (1, 2, 4, 8, 16)], rel=0.02)


def test_checkpoints_are_one_case_that_the_gate_and_rejudging_know(project):
    options = checkpoints(project, [20, 50, 90])
    project.run(*options, "--model=scripted/other", "--report-dir=old")
    (case,) = json.loads(project.read("old/results.json"))["cases"]
    assert (case["model"], case["verdict"], case["flags_from_judging"]) == (
        "swept",
        "supported",
        [],
    )
    assert case["low"] < 0.35 < case["high"]
    assert "this one training run" in case["covers"]
    assert [backend.name for backend in project.backends] == [
        f"scripted/cot{a}-standard20" for a in (20, 50, 90)
    ]
    project.cotbench("rejudge", "old", "--report-dir=again")
    assert project.read("again/results.json") == project.read("old/results.json")
    assert project.run(*options, "--baseline=old/results.json", model=None).status == 0
    worse = project.run(
        *checkpoints(project, [20, 50, 30]), "--baseline=old/results.json", model=None
    )
    assert worse.status == 1
    assert "cot@step2: accuracy fell" in worse.output


def test_a_curve_that_rises_and_then_falls_is_flagged(project):
    run = project.run(*checkpoints(project, [10, 95, 60], "trend(cot) > 0"))
    assert (project.cases[0]["verdict"], project.cases[0]["flags_from_judging"]) == (
        "supported",
        ["rises and then falls"],
    )
    assert "rises and then falls" in run.output
    assert "around cot@step1" in project.report


@pytest.fixture
def priced_by_length(monkeypatch):
    answer = scripted.answer

    def with_tokens(request, **planted):
        done = answer(request, **planted)
        return type(done)(done.text, prompt_tokens=request.prompt.index("\n"), completion_tokens=1)

    monkeypatch.setattr(scripted, "answer", with_tokens)


def test_the_cheapest_arm_that_is_close_to_the_best_is_chosen(project, priced_by_length):
    project.write("suites/s.yaml", CHOICE)
    assert project.run("suites", "--limit=300").status == 0
    (case,) = project.cases
    assert (case["verdict"], case["chosen"]) == ("supported", "short")
    states = {name: arm["state"] for name, arm in case["choice"]["arms"].items()}
    assert states == {"bare": "outside", "short": "within", "long": "within"}
    assert re.search(r"Choose arm short\b.* 15 points.* 76% fewer", project.report)
    assert "Against long, it saves 32 tokens an item" in project.report
    project.run("suites", "--limit=10")
    (case,) = project.cases
    assert (case["verdict"], case["chosen"]) == ("inconclusive", None)
    assert f"About {case['needed']} items would settle an effect" in project.report


def test_a_choice_does_not_stop_early_while_a_cheaper_arm_is_open(project, priced_by_length):
    project.write("suites/s.yaml", CHOICE.replace("One step.", "Halt.") + "stop_early: true")
    project.run("suites", "--limit=200", model="scripted/cot95-standard80")
    (case,) = project.cases
    assert (case["chosen"], len(case["items"])) == ("long", 200)
    assert "is cheaper, and not ruled out" in project.report


def test_dollars_without_prices_are_unmeasurable_before_anything_is_asked(project, monkeypatch):
    free = ModelInfo(False, {}, {"prices": "it is free"})
    monkeypatch.setattr(scripted.ScriptedBackend, "describe", lambda backend: free)
    project.write("suites/s.yaml", CHOICE.replace("tokens", "dollars"))
    project.run("suites")
    assert (project.cases[0]["verdict"], project.requests) == ("unmeasurable", [])


def test_arms_that_became_a_sweep_keep_their_baseline_and_their_transcript(project):
    arms = "arms: {few: {method: few_shot, shots: 1}, many: {method: few_shot, shots: 3}}\n"
    project.write("suites/s.yaml", f"{HEAD}{arms}expect: many - few > -0.5\nlimit: 60")
    project.run("suites", "--report-dir=old")
    arms = "arms: {a: {method: few_shot, shots: {sweep: [1, 3]}}}\n"
    project.write("suites/s.yaml", f"{HEAD}{arms}expect: a@3 - a@1 > -0.5\nlimit: 60")
    gated = "suites", "--baseline=old/results.json", "--strict-gate"
    assert project.run(*gated).status == 0
    project.cotbench("rejudge", "old", "--report-dir=again")
    assert json.loads(project.read("again/results.json"))["cases"] == project.cases
    assert "a@3: accuracy fell" in project.run(*gated, model="scripted/cot20").output


def test_labels_correct_a_choice(project, monkeypatch):
    monkeypatch.setattr(scripted, "answer", judged.answer)
    project.write("suites/tickets.csv", judged.tickets(120))
    suite = re.sub("expect:.*", "choose: {cheapest: tokens, within: 0.3}", judged.SUITE)
    project.write("suites/s.yaml", suite)
    project.run("suites", "--judge-model=scripted/judge")
    project.cotbench("label", "reports/latest", "--items=60", "--out=suites/labels.csv")
    sheet, first = project.folder / "suites/labels.csv", project.cases[0]["chosen"]
    rows = judged.read_sheet(sheet)
    replies = cotbench.read_items(project.folder / "reports/latest")
    failed = set(replies.text[replies.arm == first].str.strip())
    judged.save_sheet(sheet, [row | {"label": row["reply"].strip() not in failed} for row in rows])
    project.write("suites/s.yaml", suite + "labels: labels.csv\n")
    project.run("suites", "--judge-model=scripted/judge")
    (case,) = project.cases
    assert case["choice"]["arms"][first]["state"] == "outside"
    assert case["chosen"] not in (first, None)


def test_numbered_levels_that_change_places_are_known_by_their_settings(project):
    def write(*levels):
        arm = {"method": "zero_shot", "system": {"sweep": levels}}
        project.write(
            "suites/s.yaml",
            f"{HEAD}arms: {json.dumps({'a': arm})}\nexpect: trend(a) > 0\nlimit: 60",
        )

    write("Each step.", "Be quick.")
    project.run("suites", "--report-dir=old")
    write("Be quick.", "Each step.")
    assert project.run("suites", "--baseline=old/results.json").status == 0
    project.cotbench("rejudge", "old", "--report-dir=again")
    (again,) = json.loads(project.read("again/results.json"))["cases"]
    assert (again["verdict"], again["estimate"]) == ("supported", project.cases[0]["estimate"])
    write("Go now.", "Each step.")
    run = project.run("suites", "--baseline=old/results.json")
    assert run.status == 1
    assert "a@2 (earlier) has no replies" in run.output
