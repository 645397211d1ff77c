"""A model that changes behind its name, with a warm store."""

import itertools
import re
import sqlite3
from contextlib import closing

import pytest

from cotbench.core.request import Request
from cotbench.models import reuse
from tests.support.project import SUITE
from tests.support.scripted import answer
from tests.support.server import Fault, is_probe, prompt_of

GATED = "--baseline=old/results.json"
REQUESTS = 32


@pytest.fixture
def run(project, entry, server):
    """Returns a function that runs the suite, and gives the outcome and the requests it took."""
    options = entry()
    project.write("suites/helps.yaml", SUITE.replace("60", "16").replace("> standard", "> 0.5"))
    serve(server, 95)

    def run(*more):
        before = len(server.asked)
        return project.run(*options, *more, model=None), len(server.asked) - before

    return run


def serve(server, skill, ending=lambda: ""):
    def script(body):
        if not is_probe(body):
            request = Request(prompt_of(body), 1, seed=body.get("seed", 0))
            return ending() + answer(request, cot=skill, standard=skill).text

    server.script = script


def sql(project, statement):
    with closing(sqlite3.connect(project.folder / ".cotbench/completions.sqlite")) as store, store:
        return store.execute(statement).fetchall()


def test_a_gated_run_asks_its_candidate(project, server, run):
    run("--report-dir=old")
    same, asked = run(GATED)
    assert (same.status, asked) == (0, REQUESTS)
    serve(server, 0)
    worse, asked = run(GATED, "-n2")
    assert (worse.status, asked, "REGRESSED" in worse.output) == (1, REQUESTS, True)
    assert project.cotbench("rejudge", "old", "--report-dir=again").status == 0
    assert project.read("again/results.json") == project.read("old/results.json")


def cut_short(server, run):
    good, count = server.script, itertools.count()
    server.script = lambda body: Fault(400) if next(count) >= 22 else good(body)
    assert run(GATED)[0].status == 1
    server.script = good


def test_a_gated_run_resumes_its_own_unfinished_run_once(server, run):
    run("--report-dir=old")
    cut_short(server, run)
    resumed, asked = run(GATED)
    assert (resumed.status, "8 repeated" in resumed.output, asked < 24) == (0, True, True)
    assert run(GATED)[1] == REQUESTS


@pytest.mark.parametrize("obstacle", ["another folder", "too old", "another model"])
def test_no_other_gated_run_resumes_it(server, run, monkeypatch, obstacle):
    run("--report-dir=old")
    cut_short(server, run)
    monkeypatch.setattr(reuse, "RESUMABLE_HOURS", 0 if obstacle == "too old" else 6)
    serve(server, 0 if obstacle == "another model" else 95)
    _, asked = run(GATED, *["--report-dir=other"] * (obstacle == "another folder"))
    assert asked == REQUESTS + 16 * (obstacle == "another model")


def test_an_unchanged_model_is_checked_and_not_bought_again(project, run):
    run()
    sql(project, "UPDATE origins SET stored_at = stored_at - 3.5 * 86400")
    again, asked = run()
    assert asked == 8
    assert re.search(r"32 replies came from the store.* 3 days old", again.output)


def test_a_model_that_is_not_repeatable_is_not_bought_again(server, run):
    count = itertools.count()
    serve(server, 95, lambda: f" Take {next(count)}.")
    run()
    assert run()[1] == 16


def test_a_changed_model_gets_its_own_verdict(project, server, run):
    run("--report-dir=old")
    serve(server, 10)
    changed, asked = run()
    assert (project.cases[0]["verdict"], asked) == ("refuted", REQUESTS + 16)
    assert "another model now" in changed.output
    assert run()[1] == 8
    assert project.cotbench("rejudge", "old").status == 0


def test_a_new_arm_is_not_set_against_the_old_models_replies(project, server, run):
    run()
    server.extra = {"model": "served v3"}
    project.write("suites/helps.yaml", SUITE.replace("60", "16").replace("cot}", "cot, stop: [x]}"))
    changed, asked = run()
    assert (project.cases[0]["served_by"], asked) == (["served_v3"], REQUESTS + 8)
    assert "calls itself served_v3" in changed.output


def test_a_new_fingerprint_is_no_new_model(server, run):
    server.extra = {"system_fingerprint": "fp_1"}
    run()
    server.extra = {"system_fingerprint": "fp_2"}
    assert run()[1] == 8


def test_a_name_that_changes_within_a_case_gives_no_verdict(project, server, run):
    good, count = server.script, itertools.count()

    def script(body):
        server.extra = {"model": "second"} if next(count) > 20 else {}
        return good(body)

    server.script = script
    run()
    assert project.cases[0]["verdict"] == "error"
    assert "as second and as served-v2" in project.cases[0]["reason"]


def test_a_dry_run_and_rejudge_ask_nothing(project, server, run):
    run("--report-dir=old")
    received = len(server.received)
    assert run("--dry-run")[0].status == run("--dry-run", GATED)[0].status == 0
    assert project.cotbench("rejudge", "old").status == 0
    assert len(server.received) == received


def test_a_server_that_is_down_points_to_rejudge(server, run):
    run()
    server.script = lambda body: Fault(503)
    down, _ = run()
    assert (down.status, "cotbench rejudge" in down.output) == (1, True)


def test_fresh_replaces_nothing_and_later_runs_use_its_replies(project, server, run):
    run("--report-dir=old")
    rows = sql(project, "SELECT * FROM completions")
    serve(server, 10)
    assert run("--fresh")[1] == REQUESTS
    assert set(rows) < set(sql(project, "SELECT * FROM completions"))
    assert (run()[1], project.cases[0]["verdict"]) == (8, "refuted")
    assert project.cotbench("rejudge", "old").status == 0


def test_a_small_gated_run_leaves_a_large_study_its_replies(run):
    run("--report-dir=old")
    run(GATED, "--limit=10")
    assert run()[1] == 8


@pytest.mark.parametrize(("skill", "asked"), [(95, 8), (0, REQUESTS + 16)])
def test_replies_from_before_generations_are_checked_too(project, server, run, skill, asked):
    run()
    sql(project, "UPDATE completions SET key = substr(key, 1, instr(key, '.') - 1)")
    sql(project, "DROP TABLE origins")
    sql(project, "DROP TABLE generations")
    serve(server, skill)
    assert run()[1] == asked
    assert run()[1] <= 8
    assert project.cotbench("rejudge", "reports/latest").status == 0


def test_the_command_for_a_new_baseline_takes_no_stored_reply(project, run):
    run("--report-dir=old")
    project.write(
        "suites/helps.yaml",
        SUITE.replace("60", "16").replace("standard:", "bare:").replace("> standard", "> 0.5"),
    )
    assert re.search(r"`pytest .* --fresh --report-dir=old`", run(GATED)[0].output)


def test_grades_are_not_compared_once_the_judges_server_names_another_model(project, server, entry):
    entry()
    project.write("suites/helps.yaml", SUITE + "also: judged\njudge: {rubric: Good, model: api}")
    server.script = lambda body: "Grade: yes"
    options = ("suites", "--models-file=models.yaml", "--limit=10")
    project.run(*options, "--report-dir=old")
    assert project.run(*options, GATED).status == 0
    server.extra = {"model": "another-judge"}
    gated = project.run(*options, GATED)
    assert (gated.status, "not comparable" in gated.output) == (1, True)
    assert "another-judge now" in gated.output
