"""Prompts that are made from the cot exemplars."""

import json
import re

import pytest

from cotbench.core.reply import Exemplar
from cotbench.prompting.styles import restyled
from tests.support.project import SUITE

COT = [
    Exemplar("a", "Al has 7. Then Al has 7 + 5 = 12. So the answer is 12."),
    Exemplar("b", "Bo has 3 * 4 = 12, and 12 - 1 = 11. The answer is (c)."),
]


@pytest.mark.parametrize(
    ("style", "second"),
    [
        ("draft", "3 * 4 = 12; 12 - 1 = 11. So the answer is (c)."),
        ("irrelevant", "Al has 7. Then Al has 7 + 5 = 12. So the answer is (c)."),
        ("json_answer_first", json.dumps({"answer": "(c)", "reasoning": COT[1].answer[:-19]})),
    ],
)
def test_a_style_keeps_the_question_and_the_answer(style, second):
    assert restyled(style, COT)[1] == Exemplar("b", second)


def test_invalid_steps_are_true_equations_with_another_operation():
    found = re.fullmatch(
        r"Al has 7. Then Al has 7 \* (\d) = (\d+). So the answer is 12.",
        restyled("invalid", COT)[0].answer,
    )
    assert 7 * int(found[1]) == int(found[2])


def test_exemplars_that_a_style_does_not_fit_are_unmeasurable(project):
    project.write("suites/s.yaml", SUITE.replace("prompt: cot", "prompt: draft"))
    project.run("suites", "--limit=4")
    (case,) = project.cases
    assert (case["verdict"], "need equations" in case["reason"]) == ("unmeasurable", True)
