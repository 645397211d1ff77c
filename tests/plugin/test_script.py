"""The interface for scripts and notebooks."""

import subprocess
import sys

import pytest

import cotbench
from tests.support.project import SUITE

LEAN = {"disable_plugin_autoload": True, "model": "scripted/plain"}


@pytest.fixture(autouse=True)
def in_a_bare_folder(project, monkeypatch):
    monkeypatch.chdir(project.folder)
    (project.folder / "pytest.ini").unlink()
    project.write("suites/s.yaml", SUITE)


def test_a_run_gives_its_cases_and_items_and_keeps_them_after_the_next(project):
    first = cotbench.run("suites/s.yaml", limit=50, seed=2, **LEAN)
    (stored,) = project.cases
    second = cotbench.run("suites", **LEAN | {"model": ["scripted/cot5", "scripted/plain"]})
    names = ["verdict", "estimate", "low", "high", "n"]
    assert first.cases[names].to_dict("records") == [{name: stored[name] for name in names}]
    by_arm = first.items.groupby("arm").accuracy.mean()
    assert by_arm.cot - by_arm.standard == pytest.approx(stored["estimate"])
    assert (first.passed, len(first.items)) == (True, 100)
    assert (second.passed, list(second.cases.verdict)) == (False, ["refuted", "supported"])


def test_the_callers_measure_is_known_and_gets_the_gold_as_written(project):
    golds = set()

    @cotbench.measure
    def noted(seen: cotbench.Observation) -> int:
        golds.add((seen.gold, seen.written_gold))
        return 1

    project.write("suites/q.csv", 'question,answer\nA?,"$1,250.00"\nB?,2\n')
    task = "{name: q, file: q.csv, answer_type: number}"
    arms = "{a: {method: zero_shot}}"
    project.write("suites/s.yaml", f"claim: c\ntasks: [{task}]\nmeasure: noted\narms: {arms}")
    cotbench.run("suites", **LEAN)
    assert golds == {("1250", "$1,250.00"), ("2", "2")}


@pytest.mark.parametrize(
    ("suite", "options", "message"),
    [
        ("suites/gone.yaml", {}, "not found: suites/gone.yaml"),
        ("suites/s.yaml", {"limt": 3}, "--limt=3"),
        ("suites/s.yaml", {"limit": 0}, "a whole number above 0"),
        ("suites/s.yaml", {"limit": [4, 8]}, "limit cannot be"),
        ("suites/s.yaml", {"k": "nothing"}, "no case was run"),
        ("suites/bad.yaml", {}, "bad.yaml:9: .*limt"),
    ],
)
def test_what_cannot_run_raises_and_gives_no_earlier_results(project, suite, options, message):
    cotbench.run("suites/s.yaml", limit=4, **LEAN)
    project.write("suites/bad.yaml", SUITE + "limt: 3")
    with pytest.raises(cotbench.CotbenchError, match=message):
        cotbench.run(suite, **options, **LEAN)


def test_one_projects_conftest_is_unknown_to_the_next_run(project):
    project.write("a/conftest.py", "import cotbench\n@cotbench.measure\ndef one(seen): return 1")
    for folder in "ab":
        project.write(f"{folder}/s.yaml", SUITE + "also: one")
    for _ in range(2):
        assert set(cotbench.run("a", **LEAN).items.one) == {1}
    with pytest.raises(cotbench.CotbenchError, match='unknown measure "one"'):
        cotbench.run("b", **LEAN)


def test_one_projects_grader_is_unknown_to_the_next_run(project):
    project.write("a/conftest.py", "import cotbench\n@cotbench.grader\ndef mine(a, b): return True")
    for folder in "ab":
        project.write(f"{folder}/q.csv", "question,answer\nItem 1?,1\nItem 2?,2")
        task = "{name: q, file: q.csv, answer_type: mine}"
        project.write(
            f"{folder}/s.yaml",
            f"claim: c\ntasks: [{task}]\narms: {{a: {{method: zero_shot}}}}\nmeasure: accuracy",
        )
    assert cotbench.run("a", **LEAN).passed
    with pytest.raises(cotbench.CotbenchError, match='unknown answer_type "mine"'):
        cotbench.run("b", **LEAN)


def test_a_dry_run_has_no_rows_and_a_failed_case_has_its_reason(project):
    assert cotbench.run("suites", dry_run=True, **LEAN).cases.empty
    assert project.requests == []
    failed = cotbench.run("suites", **LEAN | {"model": "scripted/broken1"})
    assert (failed.passed, list(failed.cases.verdict), len(failed.items)) == (False, ["error"], 0)
    assert "cannot be opened" in failed.cases.reason[0]


def test_a_model_is_closed_by_its_with(tiny_llama):
    with cotbench.load_model(f"hf:{tiny_llama}") as model:
        assert len(model.complete(["a"], max_tokens=2)) == 1
    model.close()
    with pytest.raises(cotbench.CotbenchError, match="is closed"):
        model.complete(["a"], max_tokens=2)


def test_importing_cotbench_does_not_import_pytest():
    check = "import sys, cotbench; sys.exit('pytest' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", check]).returncode == 0
