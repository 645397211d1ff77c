"""A transcript holds all that was asked, and is enough to judge again."""

import sqlite3
import sys
from dataclasses import replace

import pytest

import cotbench
from cotbench import cli
from cotbench.answers import replies
from cotbench.answers.reading import read_answer
from cotbench.core.reply import Prompt, Reading
from cotbench.core.results import case_folder
from cotbench.core.transcript import Halt
from cotbench.files.case_folder import read_transcript, write_transcript
from cotbench.judging import arms
from cotbench.methods.registry import METHODS
from cotbench.models.opening import BackendOpener
from cotbench.store.database import Store
from tests.support.project import SUITE

LATEST = "reports/latest"
VOTING = SUITE.replace("few_shot, prompt: cot", "self_consistency, samples: 3, seeds: 2")
SELECTING = SUITE.replace("few_shot, prompt: cot", "learningscape, m: 6, n: 3, k: 3")


@pytest.fixture
def finished(project, monkeypatch):
    """Runs a suite. After that, opening a model fails the test."""

    def run(suite=SUITE, *options):
        project.write("suites/helps.yaml", suite)
        project.run("suites", *options)
        monkeypatch.setattr(BackendOpener, "open", lambda *_: pytest.fail("a model was opened"))
        return project.cases[0]

    return run


def rejudged(project, suite=None, *options):
    if suite:
        project.write("suites/helps.yaml", suite)
    run = project.cotbench("rejudge", LATEST, *options)
    return run, project.cases[0]


def test_a_transcript_has_every_seed_and_vote_with_its_key(project, finished):
    case = finished(VOTING)
    transcript = read_transcript(project.folder / LATEST / case_folder(case["id"]))
    trials = transcript.arms[1].trials
    assert [(t.seed, len(t.exchanges), {*map(len, t.ballots)}) for t in trials] == [
        (0, 180, {3}),
        (1, 180, {3}),
    ]
    assert {call.request for call in transcript.everything} == set(project.requests)
    store = Store(project.folder / ".cotbench")
    assert all(store.get(call.key).text == call.text for call in transcript.everything)


@pytest.mark.parametrize("suite", [SUITE, VOTING, SELECTING])
def test_with_nothing_changed_every_file_is_the_same(project, finished, suite):
    def files():
        paths = (project.folder / LATEST).rglob("*.*")
        return {path: path.read_bytes() for path in paths if "previous" not in path.name}

    finished(suite + "also: layer_neurons\n")
    before = files()
    assert rejudged(project)[0].status == 0
    assert [path.name for path, content in files().items() if content != before[path]] == []


def test_a_new_expectation_and_measure(project, finished):
    assert finished()["verdict"] == "supported"
    assert rejudged(project, SUITE.replace(">", "<"))[1]["verdict"] == "refuted"
    _, case = rejudged(project, SUITE.replace("accuracy", "later_layer_neurons"))
    assert (round(case["estimate"]), case["display"]["unit"]) == (-10, "neurons a layer")


def test_a_users_changed_measure_from_another_folder(project, finished, monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))
    finished()
    project.write(
        "suites/helps.yaml", SUITE.replace("accuracy", "own").replace("> standard", "> 0")
    )
    for value in (2, 3):
        project.write(
            "conftest.py", f"import cotbench\n@cotbench.measure\ndef own(seen): return {value}"
        )
        assert cli.main(["rejudge", str(project.folder / LATEST)]) == 0
        assert project.cases[0]["estimate"] == value


@pytest.mark.parametrize(
    ("suite", "said"),
    [
        (SUITE, ""),
        (VOTING, "An earlier reader counted its votes"),
        (SELECTING, "An earlier reader steered its selection"),
    ],
)
def test_a_new_reader_rescores_and_says_where_the_old_one_steered(
    project, finished, monkeypatch, suite, said
):
    def flipped(*arguments):
        reading = read_answer(*arguments)
        return replace(reading, answer={"yes": "no", "no": "yes"}[reading.answer])

    before = finished(suite)["arms"]["standard"]["accuracy"]
    monkeypatch.setattr(replies, "read_answer", flipped)
    monkeypatch.setattr(arms, "READER_VERSION", 99)
    run, case = rejudged(project)
    assert case["arms"]["standard"]["accuracy"] == pytest.approx(1 - before)
    assert case["arms"]["standard"]["notes"] == []
    assert said in run.output
    assert said in project.report


def test_a_reply_that_is_now_unread_was_never_asked_again(project, finished, monkeypatch):
    finished(SUITE.replace("few_shot, prompt: cot", "zero_shot"))
    monkeypatch.setattr(replies, "read_answer", lambda *_: Reading(None))
    assert "60 replies that now have none" in rejudged(project)[0].output


def test_a_stage_or_an_arm_that_was_not_asked_is_named(project, finished):
    questions = "".join(f"A coin is heads up. P{i} flips it. Is it up?,no\n" for i in range(9))
    project.write("suites/q.csv", "question,answer\n" + questions)
    suite_text = SUITE.replace(
        "coin_flip_generated", "{name: coin_flip, file: q.csv, answer_type: yes_no}"
    )
    finished(suite_text)
    run, case = rejudged(project, suite_text.replace("accuracy", "adherence"))
    assert (run.status, case["verdict"]) == (1, "unmeasurable")
    assert "its names were not asked for" in run.output
    _, case = rejudged(project, suite_text.replace("  cot:", "  new:").replace("cot >", "new >"))
    assert case["reason"].startswith("new was not asked")
    _, case = rejudged(project, suite_text + "max_tokens: 9\n")
    assert "The suite has changed cot since it was asked" in case["notes"][1]


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        ("DELETE FROM completions WHERE rowid = 3", "lacks a completion of helps["),
        (
            "UPDATE completions SET text = (SELECT max(text) FROM completions)",
            "lacks a completion",
        ),
    ],
)
def test_a_store_without_the_same_completions_changes_nothing(project, finished, damage, message):
    before = finished()
    with sqlite3.connect(project.folder / ".cotbench/completions.sqlite") as database:
        database.execute(damage)
    run, case = rejudged(project)
    assert (run.status, message in run.output, case) == (2, True, before)


def test_a_newer_or_missing_transcript_is_refused(project, finished):
    finished()
    (path,) = project.folder.glob(f"{LATEST}/cases/*/transcript.json")
    path.write_text(path.read_text().replace('"format": 2', '"format": 3', 1))
    assert "Upgrade cotbench" in rejudged(project)[0].output
    path.unlink()
    assert "has no transcript" in rejudged(project)[0].output


def test_a_transcript_keeps_any_text(project, finished):
    folder = project.folder / LATEST / case_folder(finished()["id"])
    transcript = replace(read_transcript(folder), halt=Halt("error", "é \ud800 \0"))
    write_transcript(folder, transcript)
    assert read_transcript(folder).halt == transcript.halt


def test_a_method_that_alters_a_reply_is_an_error(project, monkeypatch):
    def altering(context, questions):
        return [
            replace(r, reading=Reading("maybe")) for r in context.ask(list(map(Prompt, questions)))
        ]

    monkeypatch.setitem(
        METHODS, "altering", replace(METHODS["zero_shot"], run=lambda c, q, **_: altering(c, q))
    )
    project.write("suites/helps.yaml", SUITE.replace("few_shot, prompt: cot", "altering"))
    project.run("suites")
    assert "as context.ask gave it" in project.cases[0]["reason"]


def test_items_are_not_read_beside_the_results_of_another_model(project):
    project.write("suites/a.yaml", SUITE)
    project.run("suites", model="scripted/cot90")
    (folder,) = (project.folder / "reports/latest/cases").iterdir()
    project.run("suites", "--report-dir=other", model="scripted/cot50")
    (other,) = (project.folder / "other/cases").iterdir()
    (other / "completions.jsonl").replace(folder / "completions.jsonl")  # the same items and arms
    with pytest.raises(cotbench.CotbenchError, match="of another run"):
        cotbench.read_items(project.folder / "reports/latest")
