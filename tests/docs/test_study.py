"""The scripts behind the published study."""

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
    pieces = [run(plugin, "--selections", *span) for span in [(1, 5), (6, 12)]]
    asked, whole = len(project.requests), run()
    assert [each.n for each in pieces] == [25, 35] and len(project.requests) == asked
    (case,) = expand(path, Expansion(["scripted/plain"]))
    found = pooled(case, pieces)
    assert (found.verdict, found.needed) == (whole.verdict, whole.needed)
    assert found.estimate.interval == pytest.approx((whole.estimate, whole.low, whole.high))
    assert pooled(case, pieces[:1]) is None
    with pytest.raises(ValueError, match="in two pieces"):
        pooled(case, [*pieces, pieces[0]])
