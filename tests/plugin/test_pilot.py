import pytest

import cotbench
from cotbench.tasks.catalogue import builtin_task
from cotbench.tasks.sampling import items_for_a_run
from tests.support.project import SUITE


def test_a_pilot_asks_no_test_item_and_none_that_it_shows(project):
    project.write("suites/a.yaml", SUITE + "draws: each\n")
    run = project.run("suites", "--pilot")
    task = builtin_task("coin_flip_generated")
    asked = set(cotbench.read_items(project.folder / "reports/latest").question)
    assert len(asked) == 60  # No item was given away by an exemplar.
    assert asked <= {item.question.text for item in task.load_train()}
    prompts = "".join(request.prompt for request in project.requests)
    assert not any(item.question.text in prompts for item in task.load_test())
    assert not asked & {
        item.question.text for item in items_for_a_run(task, True, None).load_train()
    }
    pages = (
        project.read(f"reports/latest/{name}")
        for name in ("report.md", "report.html", "summary.md")
    )
    assert all("This is a pilot" in text for text in (run.output, *pages))
    assert " --pilot" in project.report


def test_a_task_without_a_training_side_has_no_pilot(project):
    project.write("suites/a.yaml", SUITE.replace("coin_flip_generated", "sports"))
    assert project.run("suites", "--pilot").status == 1
    (case,) = project.cases
    assert (case["verdict"], project.requests) == ("unmeasurable", [])
    assert "sports has no training side" in case["reason"]
    assert "pilot_share" in case["reason"]


OWN = """
claim: It adds.
tasks: [{name: sums, file: sums.csv, answer_type: number}]
arms: {bare: {method: zero_shot}}
measure: accuracy
pilot_share: 0.25
"""


def write_sums(project, count):
    rows = "".join(f"Al has {n} cards. Al finds 2 more. How many?,{n + 2}\n" for n in range(count))
    project.write("suites/sums.csv", "question,answer\n" + rows)


def asked_by(project, *options):
    assert project.run("suites", "--limit=all", *options).status == 0
    return set(cotbench.read_items(project.folder / "reports/latest").question)


def test_a_pilots_share_stays_out_of_the_run_whatever_its_seed_and_later_rows(project):
    project.write("suites/a.yaml", OWN)
    write_sums(project, 120)
    piloted, run = asked_by(project, "--pilot"), asked_by(project, "--seed=5")
    assert 18 <= len(piloted) <= 42
    assert (len(piloted | run), piloted & run) == (120, set())
    write_sums(project, 160)
    assert not piloted & asked_by(project)


def test_a_task_with_a_training_side_loses_no_item_to_the_share():
    task = builtin_task("coin_flip_generated")
    assert items_for_a_run(task, False, 0.5) is task


@pytest.mark.parametrize("share", ["0", "1", "20", "20%"])
def test_a_share_must_lie_between_nothing_and_all(project, share):
    write_sums(project, 4)
    run = project.run(project.write("suites/a.yaml", OWN.replace("0.25", share)))
    assert run.status and "a.yaml:6: " in run.output


def test_a_share_that_holds_no_item_says_so(project):
    write_sums(project, 4)
    project.run(project.write("suites/a.yaml", OWN.replace("0.25", "0.0001")), "--pilot")
    assert "leaves no item of sums for the pilot" in project.cases[0]["reason"]


def test_a_pilot_draws_no_exemplar_from_the_half_that_it_asks(project, data_dir):
    suite = SUITE.replace("coin_flip_generated", "aqua") + "draws: each\n"
    project.run(project.write("suites/a.yaml", suite), "--pilot", f"--data-dir={data_dir}")
    assert (project.cases[0]["n"], project.cases[0]["given_away"]) == (60, 0)
