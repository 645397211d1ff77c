"""Files as people save them give the clean file's items, or an error with the place and cause."""

import json
from datetime import datetime

import openpyxl
import pyarrow as pa
import pyarrow.parquet
import pytest

from cotbench.core.errors import CotbenchError
from cotbench.tasks.own import rows
from cotbench.tasks.own import task as own
from cotbench.tasks.own.spec import OwnTaskSpec
from cotbench.tasks.own.task import own_task

CLEAN = 'question,answer\n"Who, then?",007\nCafé?,None\n'
RECORDS = [{"question": "Who, then?", "answer": "007"}, {"question": "Café?", "answer": "None"}]
EXPECTED = [("Who, then?", "007"), ("Café?", "none")]


@pytest.fixture
def load(tmp_path):
    def items(content, name="q.csv", answer_type="text", **keys):
        if content is not None:
            (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        spec = OwnTaskSpec(name="mine", file=name, answer_type=answer_type, **keys)
        return own_task(spec, tmp_path).load_test()

    return items


def pairs(items):
    return [(item.question.stem, item.gold) for item in items]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("q.csv", CLEAN),
        ("q.CSV", "\ufeff" + CLEAN.replace("\n", "\r\n")),
        ("q.csv", "sep=;\nquestion;answer\nWho, then?;007\nCafé?;None"),
        (
            "q.csv",
            'My "quiz, v2\n\n,\n Question , ANSWER ,\n"Who, then?", 007,\n,,\n\nCafé?,None \n',
        ),
        ("q.csv", ',answer,question\n0,007,"Who, then?"\n,answer,question\n1,None,Café?\n'),
        ("q.tsv", "question\tanswer\nWho, then?\t007\nCafé?\tNone\n"),
        ("q.json", json.dumps(RECORDS, indent=2)),
        ("q.json", json.dumps({"name": "quiz", "examples": RECORDS})),
        ("q.jsonl", "\n\n".join(map(json.dumps, RECORDS))),
    ],
)
def test_a_variant_gives_the_clean_items(load, name, content):
    assert pairs(load(content, name)) == EXPECTED


def test_parquet_datasets_and_a_named_encoding(load, tmp_path):
    (tmp_path / "hub").mkdir()
    pyarrow.parquet.write_table(pa.Table.from_pylist(RECORDS), tmp_path / "hub/test.parquet")
    dataset = own_task(OwnTaskSpec(name="d", dataset="hub", answer_type="text"), tmp_path)
    assert pairs(load(None, "hub/test.parquet")) == pairs(dataset.load_test()) == EXPECTED
    assert pairs(load(CLEAN.encode("cp1252"), encoding="cp1252")) == EXPECTED


@pytest.mark.parametrize(
    ("answers", "keys", "golds"),
    [
        (["3,5", "1.250", "-2"], {}, ["3.5", "1250", "-2"]),
        (["3.5", "1,250", "$4"], {}, ["3.5", "1250", "4"]),
        (["1 250", "1'250", "2 1/2"], {}, ["1250", "1250", "2.5"]),
        (["1,250"], {"decimal": ","}, ["1.25"]),
    ],
)
def test_decimal_marks(load, answers, keys, golds):
    content = "question;answer\n" + "".join(f"Q{i}?;{answer}\n" for i, answer in enumerate(answers))
    assert [item.gold for item in load(content, answer_type="number", **keys)] == golds


@pytest.mark.parametrize(
    ("row", "keys"),
    [
        ({"choices": ["x", "007"], "answer": "B"}, {}),
        ({"choices": "x | 007", "answer": "007"}, {}),
        ({"choices": "['x', '007']", "answer": "(b)"}, {}),
        ({"choices": {"label": ["A", "B"], "text": ["x", "007"]}, "answer": "B"}, {}),
        ({"choices": ["x", "007"], "answer": 1}, {"first_option": 0}),
        ({"A": "x", "B": "007", "C": "", "answer": "b"}, {"columns": {"choices": list("ABC")}}),
    ],
)
def test_choices(load, row, keys):
    (item,) = load(json.dumps({"question": "Which?", **row}), "q.jsonl", "choice", **keys)
    assert (item.question.choices, item.gold) == (("x", "007"), "b")


def test_the_order_of_day_and_month_is_never_guessed(load):
    def first(other, **keys):
        return load(f"question,answer\na,05/01/2015\nb,{other}", answer_type="date", **keys)[0].gold

    assert (first("31.12.2015"), first("12/31/2015")) == ("01/05/2015", "05/01/2015")
    assert first("2015-12-31", date_order="day_first") == "01/05/2015"
    with pytest.raises(CotbenchError, match=r"q\.csv:2: the order of day and month"):
        first("2015-12-31")


def test_named_columns_and_clusters(load):
    columns = {"question": "Text", "answer": "gold", "cluster": "story"}
    first, second, third = load("text,gold,story\na,1,s\nb,2,s\nc,3,\n", columns=columns)
    assert first.cluster == second.cluster != third.cluster


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        (
            "q.csv",
            "question,anwser\na,1",
            'q.csv:1: unknown column "answer". Did you mean "anwser"',
        ),
        ("q.csv", "question,answer,Answer\na,1,2", 'q.csv:1: the column "answer" occurs twice'),
        ("q.csv", "question,answer\na,1\nb,1,250", "q.csv:3: 3 cells under 2 headings"),
        ("q.csv", 'Title\nquestion,answer\n"a\nb",1\nTotal', 'q.csv:5: "answer" is empty'),
        ("q.csv", 'question,answer\n"a,1\nb,2\n', "q.csv:2: cannot read this row"),
        ("q.csv", "question;answer\na;1,250", 'q.csv:2: the decimal mark in "1,250" is in doubt'),
        ("q.csv", "question,answer\na,(5)", 'q.csv:2: the answer "(5)" is unclear'),
        ("q.csv", "question,answer\na,many", 'q.csv:2: the answer "many" is not one number'),
        ("q.csv", "question,answer\nCafé,1".encode("cp1252"), "q.csv:2: not UTF-8"),
        ("q.csv", "question,answer\na,1\nTotal,1", 'q.csv:3: "Total" looks like a sum'),
        ("q.csv", "question,answer\na,#DIV/0!", "holds the spreadsheet error #DIV/0!"),
        ("q.csv", "question,answer\n", "there are no questions"),
        ("q.jsonl", '{"question": "a", "answer": 1}\n{"question": "b",', "q.jsonl:2: not valid"),
        ("q.jsonl", '{"question": "a", "answer": 1, "answer": 2}', '"answer" is repeated'),
        ("q.json", '[{"question": "a", "answer": null}]', 'q.json, row 1: "answer" is empty'),
        ("q.json", "[" * 100_000, "nested too deeply"),
        ("q.parquet", "text", "not a readable Parquet file"),
        ("q.ods", "text", "save it as .csv"),
        ("q.xlsx", "text", "not a readable Excel workbook"),
        ("q.csv", CLEAN.encode("utf-16"), "give the task its `encoding`"),
        (
            "q.csv",
            CLEAN.encode("ascii", "ignore").decode().encode("utf-16-le"),
            "give the task its `encoding`",
        ),
        ("absent.csv", None, "absent.csv: No such file"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_mistake_is_named(load, name, content, message):
    with pytest.raises(CotbenchError) as caught:
        load(content, name, "number")
    assert message in str(caught.value)


def test_a_file_past_a_limit_is_refused(load, tmp_path, monkeypatch):
    monkeypatch.setattr(
        "cotbench.tasks.own.task._fitting_layout", lambda _: pytest.fail("it was read again")
    )
    with pytest.raises(CotbenchError, match="limit of 200,000 rows"):
        load("question,answer\n" + "a,1\n" * (rows.MAX_ROWS + 1))
    with (tmp_path / "big.csv").open("wb") as file:
        file.truncate(rows.MAX_BYTES + 1)
    with pytest.raises(CotbenchError, match="limit of 64 MiB"):
        load(None, "big.csv")


def workbook(path, **sheets):
    book = openpyxl.Workbook(write_only=True)
    for name, lines in sheets.items():
        sheet = book.create_sheet(name)
        for line in lines:
            sheet.append(line)
    book.save(path)


def test_a_workbook_and_its_sheets(load, tmp_path):
    clean = [["My quiz"], [], ["Question", "Answer"], ["Who, then?", "007"], ["Café?", "None"]]
    workbook(tmp_path / "q.xlsx", notes=[["Read me"]], quiz=clean)
    assert pairs(load(None, "q.xlsx")) == EXPECTED
    days = [["question", "answer"], ["When?", datetime(2021, 5, 1)]]
    workbook(tmp_path / "q.xlsx", quiz=clean, days=days)
    assert pairs(load(None, "q.xlsx", "date", sheet="days")) == [("When?", "05/01/2021")]
    with pytest.raises(CotbenchError, match="Set `sheet` to one of: days, quiz"):
        load(None, "q.xlsx")
    with pytest.raises(CotbenchError, match="is not one number"):
        load(None, "q.xlsx", "number", sheet="days")


def test_excels_dates(load):
    items = load("question,answer\na,5/31/21\nb,31-May-21", answer_type="date")
    assert [item.gold for item in items] == ["05/31/2021"] * 2


def test_a_tsv_cell_may_start_with_a_quote_and_a_csv_cell_be_long(load):
    quoted = '"Go", she said. Who?'
    assert pairs(load(f"question\tanswer\n{quoted}\tAda\n", "q.tsv")) == [(quoted, "ada")]
    assert len(load(f"question,answer\n{'x' * 200_000},Ada")[0].question.stem) == 200_000


@pytest.fixture
def sheet(tmp_path, load):
    """Gives a sheet with its headings, and the function that saves and loads it."""
    book = openpyxl.Workbook()
    book.active.append(["passage", "story", "question", "answer"])

    def items():
        book.save(tmp_path / "q.xlsx")
        return load(None, "q.xlsx", "number", columns={"context": "passage", "cluster": "story"})

    return book.active, items


def test_a_cell_that_is_merged_down_belongs_to_each_row(sheet):
    cells, items = sheet
    for n in range(40):
        cells.append([f"Passage {n // 8}", f"Story {n // 8}", f"Question {n}?", n])
    for first in range(2, 42, 8):
        for column in "AB":
            cells.merge_cells(f"{column}{first}:{column}{first + 7}")
    assert [item.question.passage for item in items()] == [f"Passage {n // 8}" for n in range(40)]
    assert len({item.cluster for item in items()}) == 5


@pytest.mark.parametrize(("form", "gold"), [('0"%"', "25"), (r"0\%", "25"), ("0%", "2500")])
def test_only_a_real_per_cent_sign_scales_a_cell(sheet, form, gold):
    cells, items = sheet
    cells.append(["P", "S", "How much?", 25])
    cells["D2"].number_format = form
    assert items()[0].gold == gold


@pytest.mark.parametrize("column", "ABCD")
@pytest.mark.parametrize(
    ("cell", "said"), [("#REF!", "spreadsheet error"), ("=F1", "without its value")]
)
def test_a_broken_formula_is_refused_in_any_column(sheet, column, cell, said):
    cells, items = sheet
    cells.append(["P", "S", "How much?", 25])
    cells[f"{column}2"] = cell
    with pytest.raises(CotbenchError, match=f":2: .*{said}[^`]*$"):
        items()


def test_suites_that_share_a_file_read_it_once_until_it_changes(tmp_path, monkeypatch):
    reads, path = [], tmp_path / "q.csv"
    really = own.read_rows
    monkeypatch.setattr(own, "read_rows", lambda *a, **k: reads.append(a) or really(*a, **k))

    def gold(name):
        spec = OwnTaskSpec(name=name, file="q.csv", answer_type="number")
        return own.own_task(spec, tmp_path).load_test()[0].gold

    path.write_text("question,answer\nOne?,1")
    assert (gold("a"), gold("b"), len(reads)) == ("1", "1", 1)
    path.write_text("question,answer\nOne?,2")
    assert gold("a") == "2"
