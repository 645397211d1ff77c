"""What could mislead is said beside the verdict, and other people's text stays text."""

import json
import re
import tempfile
from pathlib import Path
from xml.etree import ElementTree

import pytest

from cotbench.core.errors import CotbenchError
from tests.support.project import SUITE
from tests.support.scripted import ScriptedBackend

HOSTILE = "a\x1b[2Jb\0c\n::error::d ##[error]e"


def assert_harmless(output):
    assert not re.search(r"[\x1b\0]|^\s*::|##\[", output, re.M)
    assert r"a\x1b[2Jb\x00c" in output


@pytest.mark.parametrize("expect", ["cot - standard > -0.03", "cot / standard > 0.9"])
def test_arms_that_all_score_zero_settle_nothing_and_are_flagged_everywhere(project, expect):
    project.write("suites/a.yaml", SUITE.replace("cot > standard", expect).replace("60", "300"))
    run = project.run("suites", "--junitxml=junit.xml", model="scripted/cot0-standard0")
    flag = "scores zero (standard, cot)"
    properties = {
        e.get("name"): e.get("value") for e in ElementTree.XML(project.read("junit.xml")).iter()
    }
    assert (project.cases[0]["verdict"], properties["flags"]) == ("inconclusive", flag)
    for text in (run.output, project.report, project.read("reports/latest/summary.md")):
        assert re.search(rf"^\W*inconclusive .*{re.escape(flag)}", text, re.M)
    project.run("suites", "--model=scripted/plain", model="scripted/cot0-standard0")
    front = project.read("reports/latest/report.md")
    assert re.search(r"\*\*inconclusive\*\*[^|]*⚑[^|]*scores zero", front)


def test_arms_with_the_same_prompts_are_flagged(project):
    project.write("suites/a.yaml", SUITE.replace("prompt: standard", "prompt: cot"))
    assert "same prompts (cot)" in project.run("suites").output


def test_rows_that_give_one_prompt_and_different_golds(project):
    rows = "".join(f"Al has {n} cards.,How many?,{n}\n" for n in range(20))
    project.write("suites/q.csv", "context,question,answer\n" + rows)
    project.write(
        "suites/a.yaml",
        "claim: c\ntasks: [{name: q, file: q.csv, answer_type: number, columns: {context: null}}]\n"
        "arms: {a: {method: zero_shot}}\nmeasure: accuracy",
    )
    assert "same prompt, other gold (a)" in project.run("suites").output


@pytest.mark.parametrize(
    ("answer", "status", "said"),
    [
        ("Four eggs. #### 4", 2, True),
        ("Take the # of eggs. So 4.", 2, True),
        ('"Four eggs. #### 4" # quoted', 0, False),
    ],
)
def test_a_comment_that_cuts_an_exemplar_is_named(project, answer, status, said):
    project.write("suites/a.yaml", SUITE.replace("prompt: cot", "prompt: own"))
    project.write(
        "prompts/coin_flip.yaml", f"own:\n  - question: How many?\n    answer: {answer}\n"
    )
    run = project.run("suites", "--collect-only")
    assert (run.status, "coin_flip.yaml:3: " in run.output) == (status, said)


def test_a_claim_cannot_steer_the_terminal_or_the_ci(project):
    project.write(
        "suites/a.yaml",
        SUITE.replace("Reasoning helps.", json.dumps(HOSTILE)).replace(" > ", " < "),
    )
    assert_harmless(project.run("suites", "-rA").output)
    project.write("suites/a.yaml", SUITE.replace("accuracy", json.dumps(HOSTILE)))
    assert_harmless(project.run("suites").output)


def test_a_servers_error_cannot_either(project, monkeypatch):
    def describe(self):
        raise CotbenchError(HOSTILE)

    monkeypatch.setattr(ScriptedBackend, "describe", describe)
    project.write("suites/a.yaml", SUITE)
    assert_harmless(project.run("suites").output)
    assert_harmless(project.cotbench("rejudge", "reports/latest").output)


@pytest.mark.parametrize("blocked", ["report.md", "results.json", "transcript.json", "png"])
def test_a_report_file_that_cannot_be_written_is_one_message(project, monkeypatch, blocked):
    def replace(path, target, really=Path.replace):
        if str(target).endswith(blocked):
            raise OSError(28, "No space left on device")
        return really(path, target)

    monkeypatch.setattr(Path, "replace", replace)
    project.write("suites/a.yaml", SUITE + "show: distributions\n")
    run = project.run("suites")
    assert (run.status, "Traceback" in run.output) == (1, False)
    assert f"{blocked}: No space left on device" in run.output
    assert list(project.folder.rglob("*.partial")) == []


def test_workers_reach_the_controller_whatever_tmpdir_is(project, monkeypatch):
    import multiprocessing

    (long := project.folder / ("t" * 120)).mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(long))
    monkeypatch.delitem(multiprocessing.current_process()._config, "tempdir", raising=False)
    project.write("suites/a.yaml", SUITE)
    assert project.run("suites", "-n", "1").status == 0
