"""A Python function as the model."""

import json
import re
import sys

import pytest

from cotbench.models.opening import BackendOpener

SUITE = """
claim: It adds.
tasks: [{name: t, file: t.csv, answer_type: number}]
arms: {shipped: {method: zero_shot, system: Add.}}
measure: accuracy
also: [tokens]
"""
ADDING = """
import asyncio, pathlib, re, time

def reply(messages):
    assert [turn["role"] for turn in messages] == ["system", "user"]
    with open("calls", "a") as calls:
        calls.write(".")
    return "The answer is %d." % (int(re.search(r"\\d+", messages[-1]["content"])[0]) + int(pathlib.Path("step").read_text()))

running = most = 0

async def later(messages):
    global running, most
    running += 1
    await asyncio.sleep(0.02)
    most, running = max(most, running), running - 1
    return reply(messages)

def broken(messages):
    raise KeyError("secret " + messages[-1]["content"])

def slow(messages):
    time.sleep(5)

def silent(messages):
    pass

import sqlite3
database = sqlite3.connect(":memory:")

def query(messages):
    database.execute("SELECT 1")
    return asyncio.run(later(messages))

async def stuck(messages):
    await asyncio.to_thread(time.sleep, 1000)

def picky(messages):
    assert "After 7" not in str(messages) or pathlib.Path("mended").exists()
    return reply(messages)

def grade(messages):
    return "Grade: yes"
"""
OPEN = BackendOpener.open


@pytest.fixture
def run(project, monkeypatch):
    monkeypatch.setattr(BackendOpener, "open", OPEN)
    monkeypatch.setattr(sys, "path", list(sys.path))
    project.write(
        "suites/t.csv", "question,answer\n" + "".join(f"After {n}?,{n + 1}\n" for n in range(24))
    )
    project.write("suites/s.yaml", SUITE)
    project.write("shop_bot.py", ADDING)
    project.write("step", "1")
    yield lambda name, *options: project.run("suites", *options, model=f"python:shop_bot:{name}")
    sys.modules.pop("shop_bot", None)


def test_every_run_asks_it_anew_and_the_gate_sees_a_change_in_its_data(project, run):
    assert run("reply", "--report-dir=base").status == 0
    assert run("reply").status == 0
    assert (project.cases[0]["estimate"], len(project.read("calls"))) == (1, 48)
    assert project.cases[0]["arms"]["shipped"]["means"].get("tokens") is None
    project.write("step", "2")
    assert run("reply", "--baseline=base/results.json").status == 1
    assert project.cotbench("rejudge", "base").status == 0


def test_an_async_function_runs_side_by_side(project, run):
    assert (run("later").status, project.cases[0]["estimate"]) == (0, 1)
    assert 1 < sys.modules["shop_bot"].most <= 8


def test_it_is_called_once_for_a_prompt_under_xdist_and_can_judge(project, run):
    project.write(
        "suites/again.yaml", SUITE.replace("[tokens]", "[judged]") + "judge: {rubric: Kind.}"
    )
    options = ["--model=python:shop_bot:reply", "--judge-model=python:shop_bot:grade"]
    assert project.run_apart("suites", "-n", "2", *options).status == 0
    assert (len(project.read("calls")), project.cases[0]["arms"]["shipped"]["means"]["judged"]) == (
        24,
        1,
    )


@pytest.mark.parametrize(
    ("name", "said"),
    [
        ("broken", r'(?s)shop_bot.py", line \d+, in broken.*KeyError: .secret'),
        ("silent", "must return a text"),
        ("missing", "cannot import python:shop_bot:missing"),
    ],
)
def test_a_fault_is_an_error_and_no_wrong_answer(project, run, name, said):
    outcome = run(name)
    assert (outcome.status, project.cases[0]["verdict"]) == (1, "error")
    assert re.search(said, outcome.output)
    assert not re.search(f"secret|{project.folder}", project.read("reports/latest/results.json"))


def test_a_function_that_hangs_ends_the_run_at_its_timeout(project, run):
    project.write("m.yaml", json.dumps({"bot": {"model": "python:shop_bot:slow", "timeout": 0.05}}))
    assert (
        "no reply within 0.05 s"
        in project.run("suites", "--models-file=m.yaml", model="bot").output
    )


@pytest.mark.parametrize(
    "key", ["temperature: 0.5", "prefill: So", "thinking: true", "chat: false"]
)
def test_what_it_cannot_be_given_is_unmeasurable(project, run, key):
    project.write("suites/s.yaml", SUITE.replace("Add.", f"Add., {key}"))
    run("reply")
    assert project.cases[0]["verdict"] == "unmeasurable"


def test_a_suite_cannot_name_one(project, run):
    project.write("suites/s.yaml", SUITE.replace("Add.", "Add., model: 'python:shop_bot:later'"))
    assert "unknown model" in run("reply").output


def test_a_function_is_called_where_it_was_imported_and_once_for_each_seed(project, run):
    project.write("suites/s.yaml", SUITE.replace("Add.", "Add., seeds: 2"))
    assert (run("query").status, len(project.read("calls"))) == (0, 48)


def test_a_run_that_ended_in_an_exception_is_not_resumed(project, run):
    assert run("picky").status == 1
    project.write("mended", "")
    assert "24 completions generated, 0 reused" in run("picky").output


def test_the_process_ends_though_a_thread_of_the_programs_hangs(project, run):
    project.write("m.yaml", json.dumps({"bot": {"model": "python:shop_bot:stuck", "timeout": 0.1}}))
    assert project.run_apart("suites", "--models-file=m.yaml", "--model=bot").status == 1
