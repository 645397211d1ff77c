"""Prompts made by rule from the `cot` exemplars, so that they share its questions and pool."""

import json
import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from random import Random

from cotbench.core.errors import UnmeasurableError
from cotbench.core.reply import Exemplar

_WORKED = re.compile(r"(.*?)\s*(?:So,? the|Therefore,? the|The) answer is\s+(.+?)\.?\s*", re.S)
_NUMBER = r"\$?\d(?:[\d,]*\d)?(?:\.\d+)?"
_EQUATION = re.compile(rf"{_NUMBER}(?:\s*[-+*/x×]\s*{_NUMBER})+\s*=\s*{_NUMBER}")

# A style takes a rationale, its answer, and another problem's rationale.
Style = Callable[[str, str, str], str | None]


def _concluding(rationale: str, answer: str) -> str:
    return f"{rationale} So the answer is {answer}."


def _draft(rationale: str, answer: str, other: str) -> str | None:
    """Keep only the rationale's equations (Xu et al. 2025)."""
    equations = _EQUATION.findall(rationale)
    return _concluding(f"{'; '.join(equations)}.", answer) if equations else None


def _invalid(rationale: str, answer: str, other: str) -> str | None:
    """Make each equation a true but useless one (Wang et al. 2023).

    It gets the wrong operation and an invented quantity.
    """
    random = Random(rationale)

    def non_sequitur(equation: re.Match[str]) -> str:
        first = int(re.findall(r"\d+", equation[0].replace(",", ""))[0])
        invented = random.randint(2, 9)
        if re.search(r"[*x×]", equation[0]):
            return f"{first} + {invented} = {first + invented}"
        return f"{first} * {invented} = {first * invented}"

    changed, count = _EQUATION.subn(non_sequitur, rationale)
    return _concluding(changed, answer) if count else None


STYLES: dict[str, Style] = {
    "draft": _draft,
    "invalid": _invalid,
    "irrelevant": lambda rationale, answer, other: _concluding(other, answer),
    "json_reason_first": lambda rationale, answer, _: json.dumps(
        {"reasoning": rationale, "answer": answer}, ensure_ascii=False
    ),
    "json_answer_first": lambda rationale, answer, _: json.dumps(
        {"answer": answer, "reasoning": rationale}, ensure_ascii=False
    ),
}


def restyled(style: str, exemplars: Sequence[Exemplar]) -> tuple[Exemplar, ...]:
    """Rewrite exemplars in a style, leaving out any that the style does not fit."""
    worked = [
        (exemplar, parts)
        for exemplar in exemplars
        if (parts := _WORKED.fullmatch(exemplar.answer)) and parts[1]
    ]
    answers = (
        STYLES[style](parts[1], parts[2], worked[i - 1][1][1])
        for i, (_, parts) in enumerate(worked)
    )
    rewritten = tuple(
        replace(exemplar, answer=new)
        for (exemplar, _), new in zip(worked, answers, strict=True)
        if new
    )
    if not rewritten:
        raise UnmeasurableError(
            f'the prompt "{style}" is made from cot exemplars that end on "So the answer is ...", and '
            "draft and invalid need equations. Write it in the task's exemplar file."
        )
    return rewritten
