"""What a user has: no spaCy pipeline, perhaps no hub, and suites that a run leaves out."""

import json
import sys

import pytest

from cotbench.core.errors import CotbenchError
from cotbench.models import cores, language
from tests.support.project import SUITE


@pytest.mark.real_model  # for the real LanguageTools, though it gets no model
def test_workers_need_neither_the_hub_nor_the_pipeline(project, monkeypatch):
    def unreachable(name):
        tried.append(name)
        raise CotbenchError("no hub")

    tried = []
    monkeypatch.setattr(language, "find_checkpoint", unreachable)
    monkeypatch.setattr(language, "_PIPELINE", "absent")
    project.write("suites/a.yaml", SUITE)
    assert (project.run("suites", "-n", "1").status, tried) == (0, [])
    project.write("suites/b.yaml", SUITE.replace("few_shot, prompt: cot", "auto_cot") + "draws: 6")
    project.run("suites")
    assert [case["verdict"] for case in project.cases] == ["supported", "unmeasurable"]
    assert (language.EMBEDDER in project.cases[1]["reason"], len(tried)) == (True, 1)


@pytest.mark.parametrize("options", [[], ["-n", "1"], ["--dry-run"], ["--collect-only"]])
def test_no_suite_is_left_out_in_silence(project, options):
    project.write("suites/runs.yaml", SUITE + "quick: {}\n")
    project.write("suites/mine.yaml", SUITE)
    project.write("suites/decoding/accuracy.yaml", SUITE)
    project.write("suites/costly.yaml", SUITE + "quick: {}\nmarks: extended\n")
    output = project.run("suites", "--quick", *options).output
    assert "as these shipped suites have no quick form: decoding/accuracy\n" in output
    assert "as costly, without --extended: costly\n" in output
    assert "(`quick: {}` runs a suite as it is): mine\n" in output
    if "--" not in str(options):
        left_out = json.loads(project.read("reports/latest/results.json"))["run"]["left_out"]
        assert (["mine"] in left_out.values(), project.cases[0]["n"]) == (True, 60)
        for page in ("summary.md", "report.md"):
            assert "runs a suite as it is): mine" in project.read(f"reports/latest/{page}")


def test_a_run_whose_only_suite_is_left_out_says_why(project):
    project.write("suites/mine.yaml", SUITE)
    run = project.run("suites", "--quick")
    assert (run.status, "runs a suite as it is): mine" in run.output) == (5, True)


@pytest.mark.parametrize(
    ("given", "allowed", "expected"),
    [
        ({}, 3, {"GOMP_SPINCOUNT": "1000", "OMP_NUM_THREADS": "3"}),
        ({}, 128, {"GOMP_SPINCOUNT": "1000"}),
        ({"OMP_WAIT_POLICY": "active", "OMP_NUM_THREADS": "9"}, 3, {}),
    ],
)
def test_threads_keep_to_a_containers_quota(monkeypatch, given, allowed, expected):
    monkeypatch.setattr("joblib.cpu_count", lambda: allowed)
    monkeypatch.setattr("psutil.cpu_count", lambda logical: 64)
    monkeypatch.setattr(cores.os, "environ", environment := dict(given))
    monkeypatch.delitem(sys.modules, "torch", raising=False)
    cores.share_the_cores()
    assert environment == given | expected
