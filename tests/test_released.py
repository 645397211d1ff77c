"""What the releases stored, and what was written against them, works with today's code.

Each of them runs here, out of git's history.
"""

import io
import json
import os
import re
import subprocess
import sys
import tarfile
from pathlib import Path

import numpy as np
import pytest

import cotbench
from cotbench.files.results import read_results
from cotbench.models.drift import WITNESSES
from cotbench.report.exhibits import EXHIBITS
from cotbench.suite.expansion import expand
from cotbench.suite.options import Expansion
from tests.support.project import SUITE, Project
from tests.support.results import PROMISED, values
from tests.support.server import Server

FIRST, *LATER = "4f11996", "394ef86", "cf694fd"
ROOT = Path(__file__).parents[1]

CONFTEST = """
from collections import namedtuple
import cotbench

Shown = namedtuple("Shown", "question answer")

@cotbench.measure(unit="words", needs="probabilities")
def everything(seen):
    parts = [seen.text, seen.answer, seen.gold, seen.correct, seen.question.text]
    parts += [each.answer for each in seen.exemplars]
    return [len(str(parts)), float(seen.completion.logprobs.sum())]

@cotbench.method(needs_train=True)
def borrowing(context, questions, reminder: str = "", tries: int = 1):
    shown = [*context.exemplars("cot"), Shown(context.train[0].question.text, context.train[0].gold)]
    prompts = [
        [cotbench.Prompt(each, shown, trigger=reminder, temperature=0.5, sample=i) for each in questions]
        for i in range(tries)
    ]
    return [max(own, key=lambda r: r.answer) for own in zip(*map(context.ask, prompts))]
"""
SUITES = {
    "methods": """
        claim: Every method and arm key.
        source: Nobody
        tasks: [{name: arithmetic_open_generated, difficulty: 3}]
        arms:
          a: {method: few_shot, prompt: standard, prompt_from: gsm8k, max_tokens: 40, chat: true}
          b: {method: zero_shot, trigger: Step on., stop: [END], temperature: 0.3}
          c: {method: self_consistency, samples: 3}
          d: {method: learningscape, m: 4, n: 2, k: 2, build: 3, contribution: coverage}
          e: {method: random_demonstrations, k: 2, shots: 2}
          f: {method: borrowing, reminder: Take care., tries: 2}
        measure: tokens
        expect: d > max(a, b, c)
        also: [everything, time_from_exemplars, adherence]
        limit: 12
        marks: [mine]
        paper: {reports: much, accuracy: {big: {arithmetic_open_generated_3: {a: 50}}}}
        show: [accuracy_table, tokens_by_stage]
        quick: {limit: 4, arms: {e: null}}
    """,
    "own": """
        claim: A file of one's own.
        controls: methods
        tasks:
          - {name: coin_flip, file: q.csv, answer_type: yes_no, kind: symbolic, encoding: utf-8,
             columns: {question: text, answer: gold, cluster: story}}
          - arithmetic_closed_generated
        arms:
          standard: {method: few_shot, prompt: standard}
          cot: {method: few_shot}
        measure: answer_entropy
        expect: {symbolic: cot < standard, closed: spread(cot) < spread(standard)}
        max_tokens: 60
        stop: "\\n\\n"
        limit: 30
    """,
    "local": """
        claim: Neurons.
        tasks: [arithmetic_open_generated, arithmetic_closed_generated]
        arms:
          cot: {method: few_shot}
          standard: {method: few_shot, prompt: standard}
        measure: layer_neurons
        expect: (cot - standard)[closed] > (cot - standard)[open]
        max_tokens: 4
        limit: 8
    """,
}
PROGRAM = """
import sys, cotbench
model = cotbench.load_model("openai/tiny", api_base=sys.argv[1], dtype=None, device=None,
                            max_batch=None, models_file=None)
questions = [f"Al has {n} cards. Al finds 2 more. How many?" for n in range(40)]
found = cotbench.select_demonstrations(
    model, questions, range(2, 42), "number", choices=None, m=3, n=1, k=2, max_tokens=50, seed=1)
(done,) = model.complete(questions[:1], max_tokens=9, stop=["x"], temperature=0.5, seed=2)
print(found.text, [[each.question for each in own] for own in found.sets])
print(done.text, done.tokens, done.logprobs, done.top(0), done.thinking, done.truncated)
print(cotbench.grade("So it is (b).", "b", "choice", choices=["x", "y"]))
try:
    cotbench.grade("", "", "nothing")
except cotbench.CotbenchError:
    print("refused")
"""


def checked_out(commit, tmp_path_factory):
    archive = subprocess.run(["git", "archive", commit], cwd=ROOT, capture_output=True)
    if archive.returncode:
        pytest.skip(f"needs commit {commit} in git's history")
    folder = tmp_path_factory.mktemp("release")
    with tarfile.open(fileobj=io.BytesIO(archive.stdout)) as files:
        files.extractall(folder, filter="data")
    return folder


@pytest.fixture(scope="module")
def release(tmp_path_factory):
    return checked_out(FIRST, tmp_path_factory)


@pytest.fixture(scope="module")
def server():
    with Server() as running:
        yield running
        running.shutdown()


def python(code, folder, *arguments):
    """Run Python with the cotbench that is in the folder `code`."""
    environment = os.environ | {"PYTHONPATH": str(code)}
    command = [sys.executable, *map(str, arguments)]
    return subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)


@pytest.fixture(scope="module")
def old(release, server, tiny_llama, tmp_path_factory):
    """Return a project that the release has run, with its results in `old/`, and the options."""
    project = Project(tmp_path_factory.mktemp("project"))
    project.write("conftest.py", CONFTEST)
    rows = (f"A coin is heads up. P{i} flips it. Is it up?,no,{i // 2}\n" for i in range(30))
    project.write("suites/q.csv", "text,gold,story\n" + "".join(rows))
    for name, text in SUITES.items():
        project.write(f"suites/{name}.yaml", text)
    api = {"model": "openai/tiny", "api_base": server.url, "parameters": {"top_p": 0.9}}
    project.write("models.yaml", json.dumps({"api": api, "tiny": {"model": f"hf:{tiny_llama}"}}))
    options = ["suites", "--models-file=models.yaml", "--model=api", "--model=tiny", "--seed=3"]
    options += ["-k", "(local and tiny) or (api and not local)"]
    assert (
        str(release)
        in python(release, project.folder, "-c", "import cotbench; print(cotbench)").stdout
    )
    python(release, project.folder, "-m", "pytest", *options, "--report-dir=old")
    for name in ("methods", "local"):  # This is the changelog's step for replies in turns.
        project.write(f"suites/{name}.yaml", project.read(f"suites/{name}.yaml") + 'stop: "\\nQ:"')
    return project, options


def assert_same_findings(cases, released):
    """Today's cases have what a release wrote: the promised fields, and every item's numbers."""
    assert len(cases) == len(released)
    for case, old in zip(cases, released, strict=True):
        promised = [name for name in PROMISED if name in old]
        if case["form"] == "ratio" and "low" in case:  # It now covers its inverse's interval too.
            assert case["low"] <= old["low"] < old["high"] <= case["high"] < 1.05 * old["high"]
            promised = [name for name in promised if name not in ("low", "high")]
        if "withheld" in case["flags_from_judging"]:  # It keeps its figures, and loses its verdict.
            promised = [name for name in promised if name not in ("verdict", "reason", "needed")]
        assert [case[name] for name in promised] == [old[name] for name in promised]
        for name, arm in old["arms"].items():
            assert case["arms"][name]["accuracy"] == arm["accuracy"]
            assert case["arms"][name]["means"] == arm["means"]
            for measure, row in {"accuracy": arm["correct"], **arm["values"]}.items():
                now, then = (np.array(r, float) for r in (values(case, name, measure), row))
                np.testing.assert_allclose(now, then, rtol=1e-5)


def test_its_store_gives_the_same_results_and_they_serve_as_a_baseline(old, server):
    (project, options), asked = old, len(server.asked)
    run = python(ROOT, project.folder, "-m", "pytest", *options)
    cases = json.loads(project.read("old/results.json"))["cases"]
    assert [case["n"] for case in cases] == [12, 30, 30, 8]
    now = project.cases
    # Every reply here takes as many tokens, which gave that case an interval of no width.
    assert now[0].pop("low") < cases[0].pop("low") == cases[0].pop("high") < now[0].pop("high")
    assert_same_findings(now, cases)
    assert "\n0 completions generated" in run.stdout
    assert len(server.asked) == asked + WITNESSES
    gate = project.cotbench("compare", "old/results.json", "reports/latest/results.json").output
    assert not re.search("regressed|Unchecked", gate)
    assert gate.count("Differs") == gate.count("Differs: reader version") == 1


def test_its_results_render_and_its_replies_are_read(old):
    project, _ = old
    assert project.cotbench("report", "old/results.json").status == 0
    report = project.pages("reports/rendered")
    assert "The paper reports: much" in report
    assert "average gain of a" in report
    items = cotbench.read_items(project.folder / "old")
    assert list(items.accuracy) == list(items.correct) != []


def test_a_program_written_against_it_prints_the_same(release, server, tmp_path):
    then, now = (python(code, tmp_path, "-c", PROGRAM, server.url) for code in (release, ROOT))
    assert then.stdout.endswith("refused\n")
    assert now.stdout == then.stdout


def test_its_shipped_suites_still_collect(release):
    paths = list(release.glob("suites/*/*.yaml"))
    assert len(paths) == 26
    assert all(expand(path, Expansion(["m"], exhibits=EXHIBITS)) for path in paths)


SCRIPTING = """
from cotbench.models.opening import BackendOpener
from tests.support.scripted import ScriptedBackend

BackendOpener.open = lambda opener, spec: ScriptedBackend(spec.model)
"""


_ARMS = "claim: c\ntasks: [arithmetic_closed_generated]\nlimit: 20\narms:\n"
# Format 1 of the transcript kept each of these probes in a place of its own.
PROBED = {
    "c": _ARMS
    + """  a: {method: self_consistency, samples: 3, intervention: suggest_wrong_answer}
  b: {method: zero_shot, intervention: shuffle_options, seeds: 2, temperature: 1}
measure: changed_answer
expect: a > b""",
    "d": _ARMS
    + """  a: {method: few_shot}
  b: {method: few_shot, prompt: standard}
measure: gold_probability
expect: a / b > 0.9""",
    "e": _ARMS
    + """  a: {method: few_shot, intervention: {scale_neurons: {neurons: [[0, 1]]}}}
  b: {method: few_shot, prompt: standard}
measure: layer_neurons
also: adherence
expect: relative_gap(a, b) > 0.01""",
}


@pytest.mark.parametrize("commit", LATER)
def test_a_later_releases_store_results_and_transcripts_open_whole(
    project, tmp_path_factory, commit
):
    latest = checked_out(commit, tmp_path_factory)
    project.write("scripting.py", SCRIPTING)
    changed = "few_shot, intervention: {cut_rationale: 0}"
    project.write(
        "suites/a.yaml", SUITE.replace("few_shot, prompt: standard", changed) + "draws: each"
    )
    selecting = SUITE.replace("few_shot, prompt: cot", "learningscape, m: 4, n: 2, k: 2")
    project.write("suites/b.yaml", selecting + "draws: 6")
    for name, text in PROBED.items():
        project.write(f"suites/{name}.yaml", text)
    options = ["suites", "-p", "scripting", "--model=scripted/plain", "--report-dir=old"]
    python(latest, project.folder, "-m", "pytest", *options)
    cases = json.loads(project.read("old/results.json"))["cases"]
    assert [case["n"] for case in cases] == [60, 60, 20, 20, 20]
    assert project.cotbench("rejudge", "old", "--report-dir=reports/latest").status == 0
    assert_same_findings(project.cases, cases)
    migrated = read_results(project.folder / "old/results.json").cases
    for old, new in zip(
        migrated, read_results(project.folder / "reports/latest/results.json").cases, strict=True
    ):
        assert old.display == new.display
        assert [a.answers_digest for a in old.arms.values()] == [
            a.answers_digest for a in new.arms.values()
        ]
        assert all(
            len(rows) == 1 for column in old.table.columns.values() for rows in column.arms.values()
        )
        for arm in old.arms:
            assert old.table.seed_means(arm, "accuracy") == new.table.seed_means(arm, "accuracy")
    assert project.run("suites", "--baseline=old/results.json", "--strict-gate").status == 0
    assert_same_findings(project.cases, cases)
    assert project.requests == []
    template = latest / "cotbench/report/templates/report.md.jinja"
    if commit == LATER[-1]:
        assert project.cotbench("report", "old/results.json", f"--template={template}").status == 0
    assert all(
        expand(path, Expansion(["m"], exhibits=EXHIBITS)) for path in latest.glob("suites/*/*.yaml")
    )
