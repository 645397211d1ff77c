"""A run that is cut short keeps its findings, says what is left, and resumes."""

import json
import os
import signal
import threading
import time

import pytest

from cotbench.plugin.host import Planned
from cotbench.plugin.schedule import Deadline, Turns, run_began
from tests.support.project import SUITE
from tests.support.scripted import ScriptedBackend

SMALL = "small[coin_flip_generated-scripted/plain]"
LARGE = "large[last_letter_generated-scripted/plain]"


@pytest.fixture
def suites(project):
    project.write("suites/large.yaml", SUITE.replace("coin_flip", "last_letter"))
    project.write("suites/small.yaml", SUITE.replace("60", "30"))


@pytest.fixture
def stall(project, monkeypatch):
    """The model answers 20 of the large case's requests, and time is up once the small has ended."""
    submit, answered = ScriptedBackend.submit, []

    def partly(backend, jobs):
        for job in jobs:
            if "last letters" not in job.request.prompt:
                submit(backend, [job])
            elif len(answered) < 20:
                answered.append(submit(backend, [job]))

    def spare(deadline):
        return 0 if deadline._cases and len(answered) >= 20 else 1

    with monkeypatch.context() as patch:
        patch.setattr(ScriptedBackend, "submit", partly)
        patch.setattr(Deadline, "spare", property(spare))
        yield patch.undo


def run_info(project):
    return json.loads(project.read("reports/latest/results.json"))["run"]


@pytest.mark.parametrize("workers", ["0", "2"])
def test_it_reports_the_finished_cases_lists_the_rest_and_resumes(project, suites, stall, workers):
    run = project.run("suites", "--max-time=1h", "-n", workers)
    assert (run.status, "1 passed, 1 skipped" in run.output) == (1, True)
    assert f"1 of 2 cases are left:\n  {LARGE}\n" in run.output
    assert [(case["id"], case["verdict"]) for case in project.cases] == [(SMALL, "supported")]
    assert (run_info(project)["complete"], run_info(project)["unfinished"]) == (False, [LARGE])
    assert "- Not finished: large" in project.report
    assert "did not finish.** Left: large" in project.read("reports/latest/summary.md")
    assert project.cotbench("rejudge", "reports/latest").status == 1
    stall()
    assert project.run("suites", "--max-time=1h").status == 0
    assert len(project.requests) == len(set(project.requests)) == 180
    resumed = project.cases
    project.run("suites", "--fresh")
    assert (project.cases, [case["id"] for case in resumed]) == (resumed, [LARGE, SMALL])


def test_an_unfinished_run_neither_passes_a_gate_nor_is_a_whole_baseline(project, suites, stall):
    project.run("suites", "--max-time=1h", "--report-dir=cut")
    stall()
    run = project.run("suites", "--baseline=cut/results.json", "--strict-gate")
    assert (run.status, f"the baseline's run did not finish {LARGE}" in run.output) == (1, True)
    compared = project.cotbench("compare", "reports/latest/results.json", "cut/results.json")
    assert (compared.status, "the run did not finish" in compared.output) == (1, True)


def test_time_can_run_out_before_any_case_ends_and_outside_the_model(project, suites, monkeypatch):
    released = threading.Event()
    monkeypatch.setattr(ScriptedBackend, "describe", lambda backend: released.wait(60) / 0)
    run = project.run("suites", "--max-time=0.2s", "--fresh")
    assert not released.is_set()
    released.set()
    assert (run.status, project.cases, "2 of 2 cases are left" in run.output) == (1, [], True)
    assert "Run it again without --fresh" in run.output
    assert "Not finished: small" in project.report


def test_a_killed_run_leaves_the_verdicts_that_it_had(project, suites):
    process = project.spawn("suites", "--model=scripted/slow20")
    results = project.folder / "reports/latest/summary.md"
    while not results.exists() and process.poll() is None:
        time.sleep(0.02)
    os.killpg(process.pid, signal.SIGKILL)
    process.communicate()
    assert [(case["suite"], case["verdict"]) for case in project.cases] == [("small", "supported")]
    assert "did not finish" in results.read_text()
    assert project.cotbench("report", "reports/latest/results.json").status == 0
    assert "**supported**" in project.read("reports/rendered/report.md")


@pytest.mark.parametrize(
    ("text", "seconds"), [("2h", 7200), ("1h30m", 5400), ("1.5M", 90), ("30s", 30)]
)
def test_a_time_has_a_unit(text, seconds):
    from cotbench.plugin.options import _seconds

    assert _seconds(text) == seconds


@pytest.mark.parametrize("text", ["90", "0s", "-1h", "soon", ""])
def test_any_other_is_refused(project, text):
    run = project.run("suites", f"--max-time={text}")
    assert (run.status, "as in 2h, 90m or 30s" in run.output) == (4, True)


def test_a_far_larger_case_lets_the_others_end_first():
    sizes = {"small": 10_000, "similar": 50_000, "large": 10_000_000}
    turns = Turns(
        [Planned(name, None, 0, 0, size, 0, (), False, 0, 0) for name, size in sizes.items()]
    )
    turns.wait("small")
    turns.wait("similar")
    (large := threading.Thread(target=turns.wait, args=["large"], daemon=True)).start()
    turns.end("small")
    large.join(0.7)
    assert large.is_alive()
    turns.end("similar")
    large.join(30)
    assert not large.is_alive()


def test_a_reply_that_comes_after_the_time_is_up_is_stored_and_counted(
    project, suites, monkeypatch
):
    held, submit = [], ScriptedBackend.submit
    monkeypatch.setattr(ScriptedBackend, "submit", lambda backend, jobs: held.extend(jobs))
    monkeypatch.setattr(ScriptedBackend, "close", lambda backend, _: submit(backend, held[:4]))
    monkeypatch.setattr(Deadline, "spare", property(lambda _: 0 if len(held) >= 60 else 1))
    assert "\n4 completions generated" in project.run("suites", "--max-time=1h").output


@pytest.mark.parametrize(("age", "counted"), [(3, 3), (600, 0)])
def test_the_time_counts_from_the_start_of_a_process_that_is_the_runs_own(
    monkeypatch, age, counted
):
    monkeypatch.setattr("psutil.Process.create_time", lambda _: time.time() - age)
    assert time.monotonic() - run_began() == pytest.approx(counted, abs=1)
