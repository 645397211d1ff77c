import pytest

from cotbench.answers import grade
from cotbench.core.request import Request
from cotbench.files.text import shipped
from cotbench.prompting.library import ExemplarLibrary
from cotbench.tasks.catalogue import GENERATED, ON_THE_HUB, TASK_NAMES, builtin_task
from cotbench.tasks.sampling import split
from cotbench.tasks.task import Task
from tests.support.scripted import answer


@pytest.mark.parametrize("difficulty", [1, 2, 5, 40])
@pytest.mark.parametrize("name", GENERATED)
def test_the_golds_are_what_a_separate_solver_finds(name, difficulty):
    test, train = split(builtin_task(name, difficulty=difficulty), 0, True)
    assert not {item.question for item in test} & {item.question for item in train}
    for item in test[:50] + train[:50]:
        said, question = answer(Request(item.question.text, 1), standard=100).text, item.question
        assert grade(said, item.gold, question.answer_type, question.choices).correct


def test_the_open_and_closed_forms_ask_the_same_questions():
    forms = [
        split(builtin_task(f"arithmetic_{f}_generated"), 3, False)[0] for f in ("open", "closed")
    ]
    assert [i.question.stem for i in forms[0]] == [i.question.stem for i in forms[1]]


def test_a_task_without_a_train_side_spares_two_fifths():
    task = Task("t", "open", None, "numbers", builtin_task("last_letter_generated").load_test)
    test, train = split(task, 0, True)
    assert (len(test), len(train), set(test) & set(train)) == (300, 200, set())
    assert len(split(task, 0, False)[0]) == 500


@pytest.mark.parametrize("name", [name for name in TASK_NAMES if name not in ON_THE_HUB])
def test_the_two_prompts_differ_in_their_rationales_alone(name):
    library, names = ExemplarLibrary([shipped("prompts")]), builtin_task(name).names
    pairs = list(zip(library.find("standard", *names), library.find("cot", *names), strict=True))
    assert len(pairs) == 4
    for standard, cot in pairs:
        assert standard.question == cot.question
        assert cot.answer.endswith(standard.answer.replace("The answer", "So the answer"))
