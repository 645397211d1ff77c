"""People's labels: drawing the sample, reading it back, and what it does to the verdict."""

import re
import shlex

import numpy as np
import pytest

from benchmarks.judge_error_rates import first, interval, simulate
from tests.docs.pages import blocks
from tests.plugin.test_judge import _text
from tests.support import judged, scripted
from tests.support.judged import MODELS, SUITE, fill_in, is_good, read_sheet, save_sheet, tickets
from tests.support.scripted import completion
from tests.support.server import Server

LABELS = "labels: labels.csv\n"
TRUTH = sum(is_good(n, True) - is_good(n, False) for n in range(400)) / 400


class Labelling:
    def __init__(self, project):
        self.project, self.sheet = project, project.folder / "suites/labels.csv"

    def run(self, suite=SUITE, *options):
        self.suite = suite
        self.project.write("suites/s.yaml", suite)
        self.project.run("suites", "--models-file=models.yaml", *options)
        return self.project.cases[0]

    def draw(self, items):
        return self.project.cotbench(
            "label", "reports/latest", f"--items={items}", f"--out={self.sheet}"
        )

    def rejudge(self, labels=LABELS):
        self.project.write("suites/s.yaml", self.suite + labels)
        self.output = self.project.cotbench("rejudge", "reports/latest").output
        return self.project.cases[0]


@pytest.fixture
def work(project, monkeypatch):
    monkeypatch.setattr(scripted, "answer", judged.answer)
    project.write("suites/tickets.csv", tickets(400))
    project.write("models.yaml", MODELS)
    return Labelling(project)


def test_labels_undo_a_lenient_judges_verdict(project, work):
    before = work.run()
    assert (before["verdict"], before["low"] > TRUTH) == ("supported", True)
    work.draw(60)
    rows = fill_in(work.sheet)
    assert (len(rows), list(rows[0])) == (120, ["question", "reply", "label", "rubric"])
    assert 15 < sum("length" in row["reply"] for row in rows[::2]) < 45
    case = work.rejudge()
    assert (case["verdict"], case["low"] < TRUTH < case["high"]) == ("inconclusive", True)
    long, short = case["correction"]["agreement"].values()
    passed = sum("Bad at" in r["reply"] and int(r["question"].split(":")[0][-1]) % 2 for r in rows)
    assert long == {"replies": 60, "same": 60 - passed, "too_high": passed, "too_low": 0}
    assert short["same"] == 60
    assert case["correction"]["before"][0] == pytest.approx(before["estimate"])
    assert "labels of 60 items" in case["covers"]
    assert re.search(r"word it was \\?\+\d.*by the labels it is.*agreement", project.report, re.S)
    assert work.run(SUITE + LABELS) == case


def test_more_labels_keep_the_old_ones_and_settle_the_case(project, work):
    work.run(SUITE.replace("long > short", "long > short - 0.15"))
    work.draw(30)
    rows = [row | {"remark": "=mine"} for row in fill_in(work.sheet)]
    save_sheet(work.sheet, rows)
    more = work.rejudge()["correction"]["more"]
    assert f"Labels of about {more} more items would settle an effect" in project.report
    assert f"{2 * more} need a label" in work.draw(30 + more).output
    assert read_sheet(work.sheet)[:60] == [row | {"remark": "'=mine"} for row in rows]
    fill_in(work.sheet)
    assert work.rejudge()["verdict"] == "supported"
    work.draw(1000)
    fill_in(work.sheet)
    assert work.rejudge()["estimate"] == pytest.approx(TRUTH)


def test_the_file_may_come_back_as_a_spreadsheet_saves_it(project, work):
    import openpyxl

    work.run(SUITE + "limit: 60\n")
    work.draw(30)
    fill_in(work.sheet)
    clean = work.rejudge()["correction"], project.cases[0]["low"]
    for words in [("N", "Y"), ("FALSE", "TRUE"), ("0", "1,0"), (" no ", "Yes.")]:
        rows = sorted(fill_in(work.sheet, words), key=lambda row: row["reply"])
        save_sheet(
            other := work.sheet.with_name("o.csv"),
            [
                {k.upper(): v.replace(" ", "\xa0 ") if k == "reply" else v for k, v in r.items()}
                for r in rows
            ],
            delimiter=";",
        )
        assert (
            work.rejudge(f"labels: {other.name}")["correction"],
            project.cases[0]["low"],
        ) == clean
    book = openpyxl.Workbook()
    for row in [
        ["reply", "question", "label"],
        *([r["reply"], r["question"], "Good" in r["reply"]] for r in rows),
    ]:
        book.active.append(row)
    book.save(work.sheet.with_name("o.xlsx"))
    assert (work.rejudge("labels: o.xlsx")["correction"], project.cases[0]["low"]) == clean


def test_text_stays_text(work, monkeypatch):
    texts = ["=1+1", "-5", "007", "1/2", "TRUE", "May 5", "a\r\nb\0", "", "'tis", "@x", "é" * 40000]

    def answer(request, **planted):
        number = int(re.findall(r"Ticket (\d+)", request.as_text)[-1])
        return completion("no" if "Rubric:" in request.as_text else texts[number % len(texts)])

    monkeypatch.setattr(scripted, "answer", answer)
    work.run(SUITE + "limit: 60\n")
    work.draw(50)
    written = {row["reply"][:8] for row in fill_in(work.sheet)}
    assert written >= {"'=1+1", "'-5", "'007", "'1/2", "'TRUE", "'May 5", "'@x", "", "'tis"}
    assert "of which 0 need" in work.draw(50).output
    case = work.rejudge()
    assert (case["correction"]["items"], case["notes"]) == (50, [])


def test_labels_that_are_picked_or_stale_are_named_and_not_used(work):
    plain = work.run(SUITE + "limit: 100\n")
    work.draw(40)
    rows = fill_in(work.sheet)
    save_sheet(work.sheet, [row for row in rows if "Good" in row["reply"]])
    case = work.rejudge()
    assert (case["correction"], case["low"]) == (None, plain["low"])
    assert case["verdict"] == "inconclusive"
    assert re.search(r"withheld.*outside the drawn sample.*labels.csv:\d+", work.output, re.S)
    label, rows[2]["label"] = rows[2]["label"], ""
    save_sheet(work.sheet, rows)
    assert work.rejudge()["verdict"] == "error"
    assert "labels.csv:4 has no label" in work.output
    rows[2]["label"], rows[79]["reply"] = label, "An older reply."
    save_sheet(work.sheet, rows)
    assert work.rejudge()["correction"]["items"] == 39
    assert re.search(r"no reply of this case.*: labels.csv:81\. ", work.output)
    assert "under its rubric, and are kept at the end: rows 82" in work.draw(40).output


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"label": "maybe"}, 'labels.csv:6: the label "maybe" is not yes or no'),
        ({}, "another label"),
    ],
)
def test_a_label_that_cannot_be_read_is_an_error_and_the_file_is_left(work, change, message):
    work.run(SUITE + "limit: 20\n")
    work.draw(2)
    rows = fill_in(work.sheet)
    save_sheet(
        work.sheet,
        [*rows, rows[0] | {"label": "no" if rows[0]["label"] == "yes" else "yes"} | change],
    )
    saved = work.sheet.read_bytes()
    work.rejudge()
    assert message in work.output
    assert (work.draw(10).status, work.sheet.read_bytes()) == (2, saved)


def test_labels_cover_the_readers_mistakes(project, work, monkeypatch):
    def answer(request, **planted):
        number = int(re.findall(r"Item (\d+)", request.as_text)[-1])
        unread = "carefully" in request.as_text and number % 2
        return completion(" Good: as many as noses." if unread else " Good. The answer is 1.")

    monkeypatch.setattr(scripted, "answer", answer)
    project.write(
        "suites/tickets.csv", "question,answer\n" + "".join(f"Item {n}?,1\n" for n in range(200))
    )
    suite = re.sub("judge: .*\n", "", SUITE).replace("free", "number").replace("judged", "accuracy")
    assert work.run(suite)["estimate"] == -0.5
    work.draw(40)
    assert "The right answer is: 1" in fill_in(work.sheet)[0]["rubric"]
    case = work.rejudge()
    assert (case["estimate"], case["verdict"]) == (0, "inconclusive")


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("expect:", "draws: 10\nexpect:"),
        ("free}", "free, columns: {cluster: story}}"),
        ("system: Be brief.", "system: Be brief., seeds: 2, temperature: 1"),
        ("system: Be brief.", "intervention: distract"),
        ("my-judge}", "my-judge, scale: [2, 5]}"),
        ("long > short", "long > max(short, long - short)"),
        ("free}]", "free}, {name: b, file: b.csv, answer_type: free}]\npool: true"),
    ],
)
def test_they_meet_the_other_features(project, work, old, new):
    project.write("suites/b.csv", tickets(90).replace("help", "aid"))
    assert work.run(SUITE.replace(old, new) + "limit: 100\n")["verdict"] != "error"
    work.draw(100)
    fill_in(work.sheet, ("2", "5") if "scale" in new else ("no", "yes"))
    case = work.rejudge()
    assert (case["correction"]["items"], "Labels" in str(case["notes"])) == (100, False)
    assert case["estimate"] < case["correction"]["before"][0] - 0.05


def test_labels_cover_the_replies_that_the_judge_is_at_a_loss_over(work, monkeypatch):
    def answer(request, **planted):
        if "Rubric:" in (text := request.as_text):
            return completion("yes" if "Good" in text else "no" if "length" in text else "Hm.")
        return judged.answer(request)

    monkeypatch.setattr(scripted, "answer", answer)
    plain = work.run(SUITE.replace("long > short", "short > long"))
    assert (plain["verdict"], plain["flags_from_judging"][0]) == (
        "inconclusive",
        "withheld",
    )
    work.draw(80)
    fill_in(work.sheet)
    case = work.rejudge()
    assert (case["n"], case["correction"]["items"], case["left_out"]) == (400, 80, {})
    assert case["low"] < -TRUTH < case["high"] < plain["low"]


def test_a_label_answers_one_rubric_unless_its_row_names_none(project, work):
    project.write(
        "suites/tickets.csv",
        "question,policy\n" + "".join(f"Ticket {n // 2},{n % 2}\n" for n in range(30)),
    )
    work.run(SUITE + "limit: 60\n")
    work.draw(30)
    rows = fill_in(work.sheet)
    assert len(rows) == 60
    assert work.rejudge()["correction"]["items"] == 30
    assert work.run(SUITE.replace("solved", "rude") + "limit: 60\n" + LABELS)["correction"] is None
    assert "60 need a label" in work.draw(30).output
    assert read_sheet(work.sheet)[60:] == rows
    save_sheet(work.sheet, [row | {"rubric": ""} for row in rows])
    assert work.rejudge("")["correction"]["items"] == 30
    assert "60 replies, of which 0 need" in work.draw(30).output


def test_another_tasks_labels_are_no_strays(project, work):
    project.write("suites/b.csv", tickets(20).replace("help", "aid"))
    work.run(
        SUITE.replace("free}]", "free}, {name: b, file: b.csv, answer_type: free}]") + "limit: 20\n"
    )
    work.draw(12)
    fill_in(work.sheet)
    work.rejudge()
    assert [(case["correction"]["items"], case["notes"]) for case in project.cases] == [
        (12, [])
    ] * 2


def test_intervals_hold_their_level_and_a_good_judge_narrows_them():
    random, misses, widths = np.random.default_rng(1), [], []
    for judge in ["passes 30%, and 5% noise", "right 95%"] * 60:
        labels, grades, units = simulate(random, judge, "items")
        _, low, high = interval("a > b", grades, units, first(labels, 60))
        misses.append(not low <= 0 <= high)
        widths.append((high - low) / np.ptp(interval("a > b", labels[:, :60], units[:60])[1:]))
    assert sum(misses) <= 10
    assert np.mean(widths[1::2]) < 0.75


def test_the_guide_as_it_is_written(project):
    suite, models, line = blocks("judge.md", "yaml")
    run, draw, again = (shlex.split(command)[1:] for command in blocks("judge.md", "sh"))
    header = blocks("judge.md", "csv")[0].split("\n")[0]
    project.write(
        "suites/tickets.csv", header + "".join(f"\nTicket {n}?,Help." for n in range(100))
    )
    project.write("suites/support.yaml", suite)
    with Server() as server:
        server.script = lambda body: (
            judged.script(text) if "Ticket" in (text := _text(body)) else None
        )
        project.write("models.yaml", re.sub(r"http://localhost:\d+/v1", server.url, models))
        assert "judge's word" in project.run(*run, model=None).output
        server.shutdown()
    assert project.cotbench(*draw).status == 0
    fill_in(project.folder / "suites/labels.csv")
    project.write("suites/support.yaml", suite + line)
    assert "by the labels it is" in project.cotbench(*again).output
    assert project.cases[0]["correction"]["items"] == 60
