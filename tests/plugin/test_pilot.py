import cotbench
from cotbench.tasks.catalogue import builtin_task
from cotbench.tasks.sampling import for_a_pilot
from tests.support.project import SUITE


def test_a_pilot_asks_no_test_item_and_none_that_it_shows(project):
    project.write("suites/a.yaml", SUITE + "draws: each\n")
    run = project.run("suites", "--pilot")
    task = builtin_task("coin_flip_generated")
    asked = set(cotbench.read_items(project.folder / "reports/latest").question)
    assert len(asked) == 60  # so none was given away by an exemplar
    assert asked <= {item.question.text for item in task.load_train()}
    prompts = "".join(request.prompt for request in project.requests)
    assert not any(item.question.text in prompts for item in task.load_test())
    assert not asked & {item.question.text for item in for_a_pilot(task).load_train()}
    pages = (
        project.read(f"reports/latest/{name}")
        for name in ("report.md", "report.html", "summary.md")
    )
    assert all("pilot on training items" in text for text in (run.output, *pages))
    assert " --pilot" in project.report


def test_a_task_without_a_training_side_has_no_pilot(project):
    project.write("suites/a.yaml", SUITE.replace("coin_flip_generated", "sports"))
    assert project.run("suites", "--pilot").status == 1
    (case,) = project.cases
    assert (case["verdict"], project.requests) == ("unmeasurable", [])
    assert "sports has no training side" in case["reason"]
