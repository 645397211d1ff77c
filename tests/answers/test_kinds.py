"""Inputs of the kinds that other harnesses misread. Those in tests/cases are model-labelled."""

import json
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import cotbench
from cotbench import CotbenchError, grade
from cotbench.answers import read_answer, symbolic

_FILES = sorted((Path(__file__).parents[1] / "cases").glob("answers*.jsonl"))
CASES = [
    json.loads(line) for path in _FILES for line in path.read_text(encoding="utf-8").splitlines()
]


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["kind"])
def test_the_reported_cases(case):
    graded = grade(case["text"], case["gold"], case["answer_type"], case.get("choices"))
    assert graded.correct is case["correct"], case["text"]


@pytest.mark.parametrize(
    ("written", "value"),
    [("10^6", "1000000"), ("1½", "1.5"), ("5 trillion", "5" + "0" * 12), ("1e100", "1" + "0" * 100), ("-€ 5", "-5")],
)  # fmt: skip
def test_a_number_is_read_whole_in_a_gold_and_in_a_reply(written, value):
    assert grade(value, written, "number").correct
    assert grade(f"The answer is {written}.", value, "number").answer == value


@pytest.mark.parametrize("gold", ["2t", "2ab"])
def test_a_last_variable_is_no_unit(gold):
    assert [grade(f"Answer: {x}", gold, "math").correct for x in ("2", f"4{gold[1:]}/2")] == [
        False,
        True,
    ]


@pytest.mark.parametrize("written", ["5-Mar", r"2\pi", r"\sqrt{2}", "2x", "3:15", "10-15", "2±1"])
def test_part_of_a_value_is_no_gold_and_no_answer(written):
    assert grade(f"The answer is {written}.", "2", "number").answer is None
    with pytest.raises(CotbenchError, match="is not one number"):
        grade("2", written, "number")


@pytest.mark.parametrize(
    "pair", [("x < 2", "x > 2"), ("A-", "A"), ("दिन", "दान"), ("カラス", "ガラス"), ("C++", "C#"), ("-5", "5")]
)  # fmt: skip
def test_signs_and_marks_tell_texts_apart(pair):
    found = [grade(f"The answer is {a}.", b, "text").correct for a in pair for b in pair]
    assert found == [True, False, False, True]


@pytest.mark.parametrize(
    "text",
    [
        "Die Antwort lautet 11.\n\nFrage: Wie viele sind 3?\nDie Antwort lautet 3.",
        "La respuesta es 11.\nPregunta: ¿Y 3?\nLa respuesta es 3.",
        "La réponse est 11.\nQuestion : Et 3 ?\nLa réponse est 3.",
        "Ответ — 11.\nЗадача: Сколько 3?\nОтвет — 3.",
        "答案是11。\n问题：3个呢？\n答案是3。",
        "答えは11です。\n問題：3個は？\n答えは3です。",
        "정답은 11입니다.\n질문: 3개는?\n정답은 3입니다.",
        "คำตอบคือ 11\nโจทย์: 3 เท่าไร\nคำตอบคือ 3",
        "Jibu ni 11.\nSwali: Je, 3?\nJibu ni 3.",
        "উত্তর হল ১১।\nপ্রশ্ন: ৩ কত?\nউত্তর হল ৩।",
        "సమాధానం 11.\nప్రశ్న: 3 ఎంత?\nసమాధానం 3.",
        "Problem: find 3 + 8.\nQ1: what is 3?\nThe answer is 11.",
        "The answer is 11. So the answer is not 8.",
        "The answer is 11. The usual answer is 10 to 15.",
    ],
)
def test_the_replys_own_answer_decides(text):
    assert read_answer(text, "number").answer == "11"


@pytest.mark.parametrize(
    ("answer", "gold", "equal"),
    [
        (
            r"\begin{pmatrix} 0.5 \\ 2 \end{pmatrix}",
            r"\begin{pmatrix} 1/2 \\ 2 \end{pmatrix}",
            True,
        ),
        (r"\begin{pmatrix} 2 \\ 1 \end{pmatrix}", r"\begin{pmatrix} 1 \\ 2 \end{pmatrix}", False),
        ("Evelyn", r"\text{Evelyn}", True),
        ("seat", r"\text{east}", False),
        ("10^{-8}", "10^{-9}", False),
    ],
)
def test_mathematics_by_value(answer, gold, equal):
    assert grade(rf"\boxed{{{answer}}}", gold, "math").correct is equal


def test_a_huge_power_is_given_up_on_in_any_thread(monkeypatch):
    def graded(latex):
        return grade(rf"\boxed{{{latex}}}", r"\sqrt{4}", "math").correct

    with ThreadPoolExecutor(1) as pool:
        with monkeypatch.context() as patch, pytest.warns(match="counts as wrong"):
            patch.setattr(symbolic, "SECONDS", 1)
            assert not pool.submit(graded, "9^{9^{9^{9}}}").result()
        assert pool.submit(graded, "1 + 1").result()


OWN = """\
claim: Mine.
tasks: [{{name: t, file: t.csv, {keys}}}]
arms:
  a: {{method: zero_shot}}
measure: accuracy
"""


@pytest.mark.parametrize(
    ("text", "answer"), [("Total=7. The answer is 9.", "7"), ("The answer is 9.", None)]
)
def test_a_pattern_takes_the_place_of_the_search(text, answer):
    assert read_answer(text, "number", pattern=r"Total=(\d+)").answer == answer


def test_a_pattern_and_a_grader_reach_a_run_and_its_rejudging(project):
    @cotbench.grader
    def mentions(answer, gold):
        return gold in answer

    project.write("suites/t.csv", "question,answer\nOne?,answer\nTwo?,zebra\n")
    project.write("suites/a.yaml", OWN.format(keys="answer_type: mentions"))
    project.write(
        "suites/b.yaml", OWN.format(keys=r"answer_type: text, answer_pattern: '(\w+) is'")
    )
    project.run("suites")
    assert [case["arms"]["a"]["accuracy"] for case in project.cases] == [0.5, 0.5]
    project.cotbench("rejudge", "reports/latest")
    assert [case["arms"]["a"]["accuracy"] for case in project.cases] == [0.5, 0.5]
    project.write("suites/b.yaml", OWN.format(keys="answer_type: text, answer_pattern: is"))
    assert "answer_pattern needs one group" in project.run("suites").output
