"""Selection as users meet it: from Python, from a run's files, and over seeds."""

import pytest

import cotbench
from cotbench.methods import METHODS
from cotbench.prompting.library import ExemplarLibrary
from cotbench.tasks.catalogue import builtin_task
from tests.support.project import SUITE
from tests.support.results import values

SMALL = SUITE.replace("few_shot, prompt: cot", "learningscape, m: 6, n: 3, k: 3")


def test_selection_from_python_saves_an_exemplar_file(project):
    items = builtin_task("arithmetic_open_generated").load_train()
    questions, answers = [item.question.text for item in items], [int(item.gold) for item in items]
    model = cotbench.load_model("scripted/cot50")
    found = cotbench.select_demonstrations(model, questions, answers, "number", m=6, n=3, k=2)
    found.save(project.folder / "mine.yaml")
    assert list(ExemplarLibrary([project.folder]).find("cot", "mine")) == found.sets[0]
    assert found.text.startswith(f"Q: {found.sets[0][0].question}\nA: Let's think")
    for exemplar in found.sets[0]:
        assert cotbench.grade(
            exemplar.answer, answers[questions.index(exemplar.question)], "number"
        ).correct


def test_a_runs_chosen_sets_are_read_by_prompts(project):
    project.write("suites/pick.yaml", SMALL)
    project.run("suites")
    (saved,) = project.folder.glob("reports/latest/cases/*/cot")
    pasted = (saved / "coin_flip_generated.txt").read_text(encoding="utf-8")
    project.write("suites/pick.yaml", SUITE)
    project.backends.clear()
    project.run("suites", f"--prompts={saved}")
    assert sum(request.prompt.startswith(pasted) for request in project.requests) == 60


def test_seeds_repeat_the_selection_and_widen_the_interval(project):
    project.write("suites/pick.yaml", SMALL.replace("k: 3", "k: 3, seeds: 3"))
    project.run("suites", model="scripted/cot60")
    (case,) = project.cases
    assert "variation among 3 seeds of" in case["notes"][0]
    assert 0.333333 in values(case, "cot")


def test_pools_that_cannot_be_filled_are_unmeasurable_with_the_counts(project):
    project.write("suites/pick.yaml", SMALL)
    project.run("suites", model="scripted/cot100")
    assert project.cases[0]["verdict"] == "unmeasurable"
    assert "90 training questions gave 90 right and 0 wrong" in project.cases[0]["reason"]


@pytest.mark.parametrize("method", METHODS)
def test_no_method_sees_a_test_items_gold(project, method):
    def requests(flip):
        task = builtin_task("coin_flip_generated")
        for name, items in (("test", task.load_test()[:4]), ("train", task.load_train())):
            golds = [
                "yes" if (i.gold == "yes") != (flip and name == "test") else "no" for i in items
            ]
            rows = (
                f"{item.question.text},{gold}\n" for item, gold in zip(items, golds, strict=True)
            )
            project.write(f"suites/{name}.csv", "question,answer\n" + "".join(rows))
        project.backends.clear()
        project.run("suites", "--fresh")
        return set(project.requests), project.cases[0]["arms"]["a"]["accuracy"]

    file_task = "{name: coin_flip, file: test.csv, train_file: train.csv, answer_type: yes_no}"
    project.write(
        "suites/a.yaml",
        f"claim: c\ntasks: [{file_task}]\narms: {{a: {{method: {method}}}}}\nmeasure: accuracy",
    )
    (asked, accuracy), (asked_again, flipped) = requests(False), requests(True)
    assert (asked, accuracy) == (asked_again, 1 - flipped)
