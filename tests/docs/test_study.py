"""The scripts behind the published study."""

import json
import os
import shutil
import subprocess

import pytest

from cotbench.files.results import read_results
from cotbench.suite.expansion import expand
from cotbench.suite.options import Expansion
from reports.hypotheses.grid import HERE, grid
from reports.hypotheses.selections import pooled
from tests.support.project import SUITE


def test_the_published_grid_is_that_of_the_kept_results():
    table = grid()
    assert "**supported**" in table and table in (HERE / "README.md").read_text(encoding="utf-8")


def test_selections_in_pieces_ask_and_find_what_the_whole_case_does(project):
    selecting = SUITE.replace("few_shot, prompt: cot", "learningscape, m: 3, n: 1, k: 2")
    path = project.write("suites/a.yaml", selecting + "draws: 12\n")

    def run(*arguments):
        project.run("suites", "--seed=3", *arguments)
        return read_results(project.folder / "reports/latest/results.json").cases[0]

    plugin = "-preports.hypotheses.selections"
    pieces = [run(plugin, "--selections", *span) for span in [(1, 1), (2, 12)]]
    asked, whole = len(project.requests), run()
    assert [result.n for result in pieces] == [5, 55] and len(project.requests) == asked
    (case,) = expand(path, Expansion(["scripted/plain"]))
    found = pooled(case, pieces)
    assert (found.verdict, found.needed) == (whole.verdict, whole.needed)
    assert found.estimate.interval == pytest.approx((whole.estimate, whole.low, whole.high))
    assert pooled(case, pieces[:1]) is None
    with pytest.raises(ValueError, match="in two pieces"):
        pooled(case, [*pieces, pieces[0]])


@pytest.fixture
def run_parts(tmp_path):
    """Run run.sh in an empty folder. Its Python notes each part, and leaves the results given."""
    if os.name != "posix" or not shutil.which("bash"):
        pytest.skip("needs bash")
    python, asked = tmp_path / "python", tmp_path / "asked"
    python.write_text(
        "#!/bin/sh\nfor last; do :; done; folder=${last#*=}\n"
        'echo "${folder#*parts/}" >> asked; mkdir -p "$folder"; cp results.json "$folder"; exit 1\n'
    )
    python.chmod(0o755)

    def run(*names, complete=True, verdict="refuted"):
        results = {"run": {"complete": complete}, "cases": [{"verdict": verdict}]}
        (tmp_path / "results.json").write_text(json.dumps(results))
        asked.write_text("")
        done = subprocess.run(
            ["bash", HERE / "run.sh", *names],
            cwd=tmp_path,
            env=os.environ | {"PATH": f"{tmp_path}:{os.environ['PATH']}"},
            capture_output=True,
            text=True,
        )
        return done.returncode, asked.read_text().split(), done.stderr

    return run


def test_a_folders_name_runs_the_pieces_that_are_left(run_parts):
    pieces = [f"learningscape-granite/{number}" for number in range(1, 11)]
    assert run_parts(pieces[0]) == (0, pieces[:1], "")
    assert run_parts("learningscape-granite") == (0, pieces[1:], "")
    assert len(run_parts()[1]) == 31


def test_an_unknown_part_is_refused_before_any_runs(run_parts):
    status, asked, said = run_parts("open-olmo", "open")
    assert (status, asked) == (2, []) and said.startswith("There is no part open.")


@pytest.mark.parametrize("ending", [{"complete": False}, {"verdict": "error"}])
def test_the_study_stops_at_a_part_that_did_not_finish_and_resumes_it(run_parts, ending):
    both = ["open-olmo", "lens-granite"]
    status, asked, said = run_parts(*both, **ending)
    assert (status, asked) == (2, both[:1]) and "open-olmo is not finished" in said
    assert run_parts(*both) == (0, both, "")
