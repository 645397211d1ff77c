"""`skip` gives a suite items that an earlier run did not ask."""

import pytest

from tests.support.project import SUITE


def items_of(project, text, *options):
    project.write("suites/a.yaml", text)
    project.run("suites", *options)
    return project.cases[0]["items"]


@pytest.mark.parametrize("more", ["", "draws: each\n", "draws: 12\n"])
def test_it_asks_the_items_that_follow_those_of_a_run_with_that_limit(project, more):
    both = items_of(project, SUITE + more, "--limit=90", "--seed=3")
    asked = len(project.requests)
    assert items_of(project, SUITE + more + "skip: 30\n", "--seed=3") == both[30:]
    assert len(project.requests) == asked  # Each item keeps its draw.
    assert "its skip from 0 to 30" in project.report


def test_a_skipped_items_cluster_is_skipped_too(project):
    rows = "".join(f"What is {n} + 2?,{n + 2},{n // 2}\n" for n in range(40))
    project.write("suites/sums.csv", "question,answer,pair\n" + rows)
    suite = """\
claim: It adds.
tasks: [{name: sums, file: sums.csv, answer_type: number, columns: {cluster: pair}}]
arms: {bare: {method: zero_shot}}
measure: accuracy
"""
    assert len(items_of(project, suite + "skip: 1\n")) == 38
    assert "besides any others of their clusters: 1." in project.report
    batches = [items_of(project, suite + f"skip: {n}\n", "--limit=10") for n in (0, 10, 20)]
    assert len(set().union(*batches)) == sum(map(len, batches)) > 20
    items_of(project, suite + "skip: 40\n")
    assert "skip: 40 leaves none of the 40 items" in project.cases[0]["reason"]


def test_a_pilot_skips_nothing(project):
    assert items_of(project, SUITE + "skip: 30\n", "--pilot") == items_of(project, SUITE, "--pilot")


def test_what_is_published_names_and_repeats_the_skip_that_was_asked(project):
    items_of(project, SUITE + "skip: 30\n")
    project.write("suites/a.yaml", SUITE + "skip: 31\n")
    project.cotbench("rejudge", "reports/latest")
    assert project.cotbench("publish", "reports/latest", "--report-dir=out").status == 0
    assert "after the first 30 of that order" in project.read("out/methods.md")
    assert "skip: 30\n" in project.read("out/project/suites/a.yaml")


def test_a_gated_run_keeps_to_its_own_skip(project):
    old = items_of(project, SUITE + "skip: 60\n")
    project.cotbench("rejudge", "reports/latest", "--report-dir=old")
    assert project.run("suites", "--baseline=old/results.json").status == 0
    assert project.cotbench("compare", "old", "reports/latest").status == 0
    assert project.cotbench("compare", "old", "reports/latest", "--report-dir=old").status == 2
    project.write("suites/a.yaml", SUITE + "skip: 120\n")
    assert project.run("suites", "--baseline=old/results.json").status == 1
    assert not set(old) & set(project.cases[0]["items"])


def test_judging_again_says_that_other_items_were_not_asked(project):
    def said(suite):
        project.write("suites/a.yaml", suite)
        output = project.cotbench("rejudge", "reports/latest").output
        return [key for key in ("limit", "skip") if f"changed its {key} since" in output]

    items_of(project, SUITE + "skip: 30\n")
    assert said(SUITE + "skip: 30\n") == []
    assert said(SUITE.replace("60", "40")) == ["limit", "skip"]
    items_of(project, SUITE + "skip: 30\n", "--limit=10", "--pilot")
    assert said(SUITE + "skip: 30\n") == []
