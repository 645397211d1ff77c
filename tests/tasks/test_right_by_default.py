"""Files that would give a wrong result if they were read naively."""

import json
from collections import Counter

import numpy as np
import pyarrow as pa
import pyarrow.parquet
import pytest

import cotbench
from cotbench.core.errors import CotbenchError
from cotbench.core.item import Question
from cotbench.prompting.library import ExemplarLibrary
from cotbench.tasks.catalogue import builtin_task
from cotbench.tasks.own.spec import Further, OwnTaskSpec
from cotbench.tasks.own.task import own_task
from cotbench.tasks.sampling import given_away, items_for_a_run, split


@pytest.fixture
def task(tmp_path):
    def made(rows, answer_type="text", shown=(), **keys):
        (tmp_path / "q.jsonl").write_text("\n".join(map(json.dumps, rows)))
        spec = OwnTaskSpec(name="mine", file="q.jsonl", answer_type=answer_type, **keys)
        return own_task(spec, tmp_path, Further(shown))

    return made


@pytest.fixture(params=[{"file": "hub/test.parquet"}, {"dataset": "hub"}], ids=["file", "dataset"])
def from_table(request, tmp_path):
    def items(columns, names=None, shown=(), **keys):
        table = pa.table(columns)
        if names:
            import datasets

            label = {"answer": datasets.ClassLabel(names=names)}
            features = datasets.Features(datasets.Features.from_arrow_schema(table.schema) | label)
            table = table.cast(features.arrow_schema)
        (tmp_path / "hub").mkdir()
        pyarrow.parquet.write_table(table, tmp_path / "hub/test.parquet")
        spec = OwnTaskSpec(name="mine", **request.param, **keys)
        return own_task(spec, tmp_path, Further(shown)).load_test()

    return items


@pytest.mark.parametrize(
    ("names", "keys", "golds"),
    [
        (["yes", "no"], {"answer_type": "yes_no"}, ["yes", "no"]),
        (["yes", "no"], {"layout": "boolq"}, ["yes", "no"]),
        (["y", "x"], {"answer_type": "choice"}, ["b", "a"]),
        (["1", "2"], {"answer_type": "choice", "first_option": 0}, ["a", "b"]),
        (["1", "2"], {"layout": "mmlu"}, ["a", "b"]),
    ],
)
def test_a_class_label_is_its_name(from_table, names, keys, golds):
    rows = {"question": ["A?", "B?"], "passage": ["P", "P"], "choices": [["x", "y"]] * 2}
    assert [item.gold for item in from_table(rows | {"answer": [0, 1]}, names, **keys)] == golds


def test_a_withheld_label_is_refused(from_table):
    with pytest.raises(CotbenchError, match='row 2: "answer" is empty'):
        from_table({"question": ["A?", "B?"], "answer": [0, -1]}, ["a", "b"], answer_type="text")


@pytest.mark.parametrize("width", [np.float16, np.float32])
def test_a_narrow_float_keeps_its_digits(from_table, width):
    numbers = pa.array(np.array([3.1, 4112], width))
    listed = pa.ListArray.from_arrays([0, 2, 2], numbers)
    columns = {"question": ["A?", "B?"], "answer": numbers, "sizes": listed}
    first, second = from_table(columns, shown=["sizes"], answer_type="number")
    assert (first.gold, second.gold) == ("3.1", "4112")
    assert first.question.columns == (("sizes", ("3.1", "4112.0")),)


def quiz(places, last="none"):
    options = ([f"{n} cats", f"{n} dogs", f"{n} hens", last] for n in range(len(places)))
    return [
        {"question": f"Q{n}?", "choices": choices, "answer": choices[place]}
        for n, (choices, place) in enumerate(zip(options, places, strict=True))
    ]


@pytest.mark.parametrize("places", [[0] * 40, [2] * 40, [0] * 39 + [1]])
def test_a_right_option_that_is_always_in_one_place_is_moved(task, places):
    items = task(rows := quiz(places), "choice").load_test()
    assert max(Counter(item.gold for item in items).values()) < 20
    assert [i.question.choice_by_letter[i.gold] for i in items] == [row["answer"] for row in rows]


@pytest.mark.parametrize("places", [[0] * 3, [0, 0, 1] * 9])
def test_other_files_keep_their_order(task, places):
    items = task(rows := quiz(places), "choice").load_test()
    assert [list(item.question.choices) for item in items] == [row["choices"] for row in rows]


@pytest.mark.parametrize("last", ["All of the above", "A and B"])
def test_options_that_cannot_be_moved_are_refused(task, last):
    with pytest.raises(CotbenchError, match=f'q.jsonl:1: .*"{last}"'):
        task(quiz([0] * 9, last), "choice")


@pytest.mark.parametrize(
    "options",
    [("P(A|B)", "P(B | A)"), ("{x | f(x) > 0}", "E[X|Y]"), ("[0, 1]", "(1, 2]", "[2, 3]")],
)
@pytest.mark.parametrize("bar", ["|", " | "])
def test_a_bar_in_brackets_is_no_separator(task, options, bar):
    rows = [{"question": "Q?", "choices": bar.join(options), "answer": "B"}]
    assert task(rows, "choice").load_test()[0].question.choices == options


@pytest.mark.parametrize("cell", ["|x| | 2", "1|y = |x|", "1 | 2|x| + 1 | 3", "a || b | c"])
def test_a_bar_that_may_be_part_of_an_option_is_refused(task, cell):
    with pytest.raises(CotbenchError, match=r"q\.jsonl:1: .*Write the choices as a list"):
        task([{"question": "Q?", "choices": cell, "answer": "A"}], "choice")


def test_an_exemplar_with_its_options_in_another_order_gives_an_item_away(task):
    first, second = task(quiz([0, 1]), "choice").load_test()
    shown = Question("q0?", "choice", first.question.choices[::-1])
    assert given_away([first, second], [shown]) == {first.id}


def test_copies_of_a_question_are_on_one_side(task):
    rows = [{"question": f"What is {n}?", "answer": n} for n in range(40)]
    copies = [row | {"question": row["question"].upper().replace(" ", "  ")} for row in rows]
    plain, doubled = task(rows), task(rows + copies)

    def in_pilot(whole, pilot=True):
        return {item.gold for item in items_for_a_run(whole, pilot, 0.3).load_test()}

    assert in_pilot(doubled) == in_pilot(plain)
    assert not in_pilot(doubled) & in_pilot(doubled, False)
    test, train = split(doubled, 0, True)
    assert len(train) == 32 and not {item.gold for item in test} & {item.gold for item in train}


def test_the_questions_that_chose_saved_exemplars_are_given_away(project):
    items = builtin_task("arithmetic_open_generated").load_train()
    questions, answers = [item.question.text for item in items], [item.gold for item in items]
    model = cotbench.load_model("scripted/cot50")
    found = cotbench.select_demonstrations(model, questions, answers, "number", m=6, n=3, k=2)
    found.save(project.folder / "mine.yaml")
    saved = ExemplarLibrary([project.folder]).find("cot", "mine")
    assert len(given_away(items, [saved[0].asked])) == 6 + 3


def test_a_name_may_have_any_accents():
    names = [OwnTaskSpec(name=name, file="q", layout="bbh").name for name in ("cafe\u0301", "हिंदी")]
    assert names == ["café", "हिंदी"]


@pytest.mark.parametrize("column", ["context", "Passage"])
def test_a_passage_is_shown_unless_the_suite_says_otherwise(task, column):
    rows = [{column: f"Al has {n}.", "question": "How many?", "answer": n} for n in range(3)]
    passages = [
        task(rows, **keys).load_test()[1].question.passage
        for keys in ({}, {"columns": {"context": None}}, {"shown": [column.lower()]})
    ]
    assert passages == ["Al has 1.", "", ""]


def test_one_prompt_with_two_golds_is_refused_unless_it_is_rare(task):
    rows = [{"story": n, "question": f"Q{n % 99}?", "answer": n} for n in range(100)]
    assert len(task(rows).load_test()) == 100
    with pytest.raises(CotbenchError, match=r"q\.jsonl:2: .*`columns: \{context: story\}`"):
        task(rows[::99])
