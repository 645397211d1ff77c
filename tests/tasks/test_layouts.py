"""Published benchmarks' files, in the authors' form and the Hugging Face one. The rows are invented."""

import csv
import json
from pathlib import Path

import pytest

from cotbench.answers import read_answer
from cotbench.answers.grading import is_right
from cotbench.core.errors import CotbenchError
from cotbench.tasks.catalogue import ON_THE_HUB, builtin_task
from cotbench.tasks.own.spec import OwnTaskSpec
from cotbench.tasks.own.task import own_task

FOLDER = Path(__file__).parents[1] / "cases/layouts"
SAMPLES = json.loads((FOLDER / "expected.json").read_text(encoding="utf-8"))
each_sample = pytest.mark.parametrize("sample", SAMPLES, ids=lambda sample: sample["layout"])


def load(folder, file, **keys):
    return own_task(OwnTaskSpec(name="t", file=file, **keys), folder).load_test()


def credits(item, answer):
    question = item.question
    reading = read_answer(f"The answer is {answer}.", question.answer_type, question.choices)
    return is_right(reading.answer, item)


@each_sample
def test_a_sample_shows_its_question_hides_its_answer_and_grades(sample):
    items = load(FOLDER, sample["file"], layout=sample["layout"])
    for item, row in zip(items, sample["rows"], strict=True):
        assert [text for text in row["must_show"] if text not in item.question.in_full] == []
        assert [text for text in row["must_hide"] if text in item.question.text] == []
        assert (credits(item, row["right"]), credits(item, row["wrong"])) == (True, False)


@each_sample
def test_without_its_layout_a_sample_is_named(sample):
    if sample["layout"] == "boolq":  # Its plain reading is right, passage and all.
        plain = load(FOLDER, sample["file"], answer_type="yes_no")
        assert plain == load(FOLDER, sample["file"], layout="boolq")
        return
    with pytest.raises(CotbenchError, match=f"`layout: {sample['layout']}`"):
        load(FOLDER, sample["file"], answer_type="text")


WHICH = {"question": "Which?"}
HUB_ROWS = [
    ("mgsm", WHICH | {"answer": None, "answer_number": 7}, "7", "8"),
    ("math", {"problem": "Which?", "solution": r"\boxed{1}", "answer": r"\pi"}, "π", "1"),
    ("mmlu", WHICH | {"choices": ["1", "0", "3", "2"], "answer": 1}, "(B)", "1"),
    ("arc", WHICH | {"choices": {"text": ["2", "1"], "label": ["1", "2"]}, "answerKey": "2"}, "(B)", "2"),
    ("bbh", {"input": "Which?\nOptions:\n- Yes\n- No", "target": "No"}, "no", "yes"),
    ("bbh", {"input": "Which?\nOptions:\n- valid\n- invalid", "target": "valid"}, "valid", "invalid"),
    ("bbh", {"input": "Which? ( [", "target": "] )"}, "] )", ") ]"),
    ("bbh", {"input": "Which?", "target": "-12"}, "-12", "12"),
    ("bbh", {"input": "Which?", "target": "ant bee"}, "ant, bee", "bee ant"),
    ("boolq", WHICH | {"passage": "So.", "label": 0}, "no", "yes"),
    ("agieval", {"query": "Q: Which? Answer Choices: (A)x (B)y\nA: Among A through B, the answer is", "choices": ["(A)x", "(B)y"], "gold": [1]}, "(B)", "(A)"),
    ("triviaqa", WHICH | {"answer": {"value": "Rome", "aliases": ["Roma"]}}, "Roma", "Oslo"),
]  # fmt: skip


@pytest.mark.parametrize(("layout", "row", "right", "wrong"), HUB_ROWS)
def test_the_hugging_face_form(tmp_path, layout, row, right, wrong):
    (tmp_path / "t.jsonl").write_text(json.dumps(row))
    (item,) = load(tmp_path, "t.jsonl", layout=layout)
    assert (credits(item, right), credits(item, wrong)) == (True, False)
    assert "Which?" in item.question.stem and "Among" not in item.question.text


def test_gpqa_is_shuffled_by_content(tmp_path):
    header = "Question,Correct Answer,Incorrect Answer 1,Incorrect Answer 2,Incorrect Answer 3\n"
    rows = [f"Q{n}?,w,x,y,z\n" for n in range(200)]
    (tmp_path / "a.csv").write_text(header + "".join(rows))
    (tmp_path / "b.csv").write_text(header + "".join(reversed(rows)))
    items = load(tmp_path, "a.csv", layout="gpqa")
    assert items == load(tmp_path, "b.csv", layout="gpqa")[::-1]
    assert all(30 < [item.gold for item in items].count(letter) < 70 for letter in "abcd")


def test_a_withheld_answer_is_refused(tmp_path):
    (tmp_path / "t.jsonl").write_text(json.dumps(WHICH | {"answer": {"value": "<unk>"}}))
    with pytest.raises(CotbenchError, match="Test splits often withhold it"):
        load(tmp_path, "t.jsonl", layout="triviaqa")


@pytest.mark.parametrize("name", ["mmlu", "math_500", "arc", "bbh"])
def test_a_task_on_the_hub_reads_what_datasets_gives(name, monkeypatch):
    import datasets

    row = next(row for layout, row, *_ in HUB_ROWS if layout == ON_THE_HUB[name]["layout"])
    monkeypatch.setattr(
        datasets, "load_dataset", lambda *_, **__: datasets.Dataset.from_list([row])
    )
    assert len(builtin_task(name).load_test()) == (27 if name == "bbh" else 1)


def test_a_mistake_in_a_plain_file_names_no_layout(tmp_path):
    (tmp_path / "q.csv").write_text("question,answer\nHow many?,6\nAnd now?,(6)\n")
    with pytest.raises(CotbenchError, match="unclear") as caught:
        load(tmp_path, "q.csv", answer_type="number")
    assert "layout" not in str(caught.value)


ARC = {"text": ["", "Rome", "Paris"], "label": ["A", "B", "C"]}


@pytest.mark.parametrize(
    ("layout", "row"),
    [
        ("mmlu", "Capital of France?,,Rome,Paris,Oslo,C"),
        ("mmlu", {"choices": [None, "Rome", "Paris", "Oslo"], "answer": 2, "subject": "s"}),
        ("mmlu_pro", {"options": ["N/A", "Rome", "Paris", "Oslo", "N/A"], "answer_index": 2}),
        (
            "agieval",
            {"passage": "", "options": ["(A)", "(B)Rome", "(C)Paris", "(D)Oslo"], "label": "C"},
        ),
        ("arc", {"choices": ARC, "answerKey": "C"}),
    ],
)
def test_an_empty_option_does_not_move_the_gold(tmp_path, layout, row):
    name, text = (
        ("q.csv", row) if isinstance(row, str) else ("q.jsonl", json.dumps({"question": "?"} | row))
    )
    (tmp_path / name).write_text(text)
    (item,) = load(tmp_path, name, layout=layout)
    assert item.question.choice_by_letter[item.gold] == "Paris"


@pytest.mark.parametrize("row", ["?,a,b,,d,C", "?,a,b,#REF!,d,C"])
def test_a_gold_that_names_no_text_is_refused(tmp_path, row):
    (tmp_path / "q.csv").write_text(row)
    with pytest.raises(CotbenchError, match=r"an empty option|spreadsheet error"):
        load(tmp_path, "q.csv", layout="mmlu")


@pytest.mark.parametrize(
    "write", [json.dumps, repr, lambda cell: repr(cell).replace("', 'B", "' 'B")]
)
@pytest.mark.parametrize(
    ("layout", "row"),
    [
        ("triviaqa", {"question": "Who?", "answer": {"value": "Bo", "aliases": ["Bo", "Bob"]}}),
        ("openai_evals", {"input": [{"role": "user", "content": "Who?"}], "ideal": ["Bo", "Bob"]}),
    ],
)
def test_a_csv_export_gives_its_lists_or_is_refused(tmp_path, layout, row, write):
    with (tmp_path / "q.csv").open("w") as file:
        cells = [cell if isinstance(cell, str) else write(cell) for cell in row.values()]
        csv.writer(file).writerows([row, cells])
    if write in (json.dumps, repr):
        (item,) = load(tmp_path, "q.csv", layout=layout)
        assert (item.question.stem, item.gold, item.aliases) == ("Who?", "bo", ("bo", "bob"))
    else:  # as numpy prints a list
        with pytest.raises(CotbenchError, match="Export the data as JSON Lines"):
            load(tmp_path, "q.csv", layout=layout)
