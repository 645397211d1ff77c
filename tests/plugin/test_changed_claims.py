"""A claim that is changed after its result is known leaves a trace."""

import pytest

from tests.support.project import SUITE

TRACE = "The claim was changed after its replies were first judged"


@pytest.mark.parametrize(
    ("old", "new", "options", "said"),
    [
        ("> standard", "> standard - 0.1", [], "from cot - standard > 0 to cot - standard > -0.1"),
        ("measure: accuracy", "measure: answered", [], "its measure from accuracy to answered"),
        ("limit: 60", "limit: 70", [], "its limit from 60 to 70"),
        ("", "", ["--seed=2"], "its seed from 0 to 2"),
    ],
)
def test_each_change_is_named_until_it_is_undone(project, old, new, options, said):
    project.write("suites/a.yaml", SUITE)
    project.run("suites")
    project.write("suites/a.yaml", SUITE.replace(old, new))
    for _ in range(2):
        assert "claim changed" in project.run("suites", *options).output
        assert said in project.cases[0]["notes"][0]
        assert TRACE in project.report
    project.write("suites/a.yaml", SUITE)
    project.run("suites")
    assert TRACE not in project.report


def test_rejudging_leaves_it_for_later_runs_too(project):
    project.write("suites/a.yaml", SUITE)
    project.run("suites")
    project.write("suites/a.yaml", SUITE.replace(">", "<"))
    assert (
        "from cot - standard > 0 to cot - standard < 0"
        in project.cotbench("rejudge", "reports/latest").output
    )
    project.write("suites/a.yaml", SUITE.replace("> standard", "> 0.5"))
    project.run("suites")
    assert "judged in 3 forms" in project.report


def test_a_pilot_a_quick_run_and_advice_leave_none(project):
    project.write("suites/a.yaml", SUITE.replace(">", "<") + "quick: {limit: 8}")
    project.run("suites", "--pilot")
    project.run("suites", "--quick")
    for text in (SUITE, SUITE + "smallest_effect: 0.1"):
        project.write("suites/a.yaml", text)
        project.run("suites")
        assert TRACE not in project.report
    project.run("suites", "--pilot", "--limit=20")
    assert TRACE not in project.report


def test_a_case_that_is_too_small_is_named_first_and_still_runs(project):
    project.write("suites/a.yaml", SUITE.replace("accuracy", "later_layer_neurons"))
    output = project.run("suites", "--limit=5").output
    assert output.index("too small for any verdict. It has 5 items") < output.index("generated,")
    assert "rule out nothing" in project.report
    assert "too small" not in project.run("suites", "--limit=6").output


def test_an_effect_in_points_is_refused(project):
    project.write("suites/a.yaml", SUITE + "smallest_effect: 5")
    assert "write 0.05" in project.run("suites").output
