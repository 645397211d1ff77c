"""Readers for the papers' datasets. Each takes a file's text and gives one item per row."""

import ast
import json
import re
from typing import Any

from cotbench.core.item import Item
from cotbench.tasks.task import make_item

_CLOSING = re.compile(
    r"(?:(?<=[\n.])|(?<=\d ))[^\n.\d]{0,30}\b(?:ans|answer|option)\b[^\n]{0,25}$|\n\W*[A-E]\W*$",
    re.I,
)


def _json_lines(text: str) -> list[Any]:
    return [json.loads(line) for line in text.split("\n") if line.strip()]


def _examples(text: str) -> list[Any]:
    return json.loads(text)["examples"]


def _best_target(row: dict[str, Any]) -> str:
    return max(row["target_scores"], key=row["target_scores"].get)


def _without_letter(option: str) -> str:
    return re.sub(r"^\s*([A-Ea-e])\s?\)\s*(?:\1\s?\)\s*)?", "", option)  # Some have it twice.


def gsm8k(text: str) -> list[Item]:
    items = []
    for row in _json_lines(text):
        worked, _, gold = row["answer"].rpartition("#### ")
        rationale = re.sub(r"<<.*?>>", "", worked)
        items.append(make_item(row["question"], gold, "number", rationale=rationale))
    return items


def _without_conclusion(rationale: str) -> str:
    """A rationale without its closing words, which name the option in many ways.

    It is empty if the rationale names the option earlier.
    """
    kept = _CLOSING.sub("", rationale.strip('" \n')).removeprefix("Explanation").strip(" :\n")
    return "" if re.search(r"\bans|\boption|\bchoice", kept, re.I) else kept


def svamp(text: str) -> list[Item]:
    items = []
    for row in json.loads(text):
        body = row["Body"].strip()
        ending = "" if body[-1] in ".?!," else "."
        items.append(make_item(f"{body}{ending} {row['Question']}", row["Answer"], "number"))
    return items


def aqua(text: str) -> list[Item]:
    return [
        make_item(
            row["question"],
            row["correct"],
            "choice",
            list(map(_without_letter, row["options"])),
            rationale=_without_conclusion(row.get("rationale", "")),
        )
        for row in _json_lines(text)
    ]


def mathqa(text: str) -> list[Item]:
    items = []
    for row in json.loads(text):
        listed = row["options"]
        if listed.startswith("["):
            options = ast.literal_eval(listed)
        else:
            parts = re.fullmatch(
                r"(a \).*?) , (b \).*?) , (c \).*?) , (d \).*?) , (e \).*)", listed, re.S
            )
            options = parts.groups() if parts else ()
        items.append(
            make_item(
                row["Problem"],
                row["correct"],
                "choice",
                list(map(_without_letter, options)),
                rationale=_without_conclusion(row.get("Rationale", "")),
            )
        )
    return items


def numglue(text: str) -> list[Item]:
    items = []
    for row in json.loads(text):
        question = row.get("question") or row["prompt"].split("Question:")[1].split("Reasoning:")[0]
        named = str(row["answer"]).isalpha()  # It is a weekday, a month or a person.
        items.append(make_item(question, row["answer"], "text" if named else "number"))
    return items


def csqa(text: str) -> list[Item]:
    items = []
    for row in _json_lines(text):
        choices = [choice["text"] for choice in row["question"]["choices"]]
        items.append(make_item(row["question"]["stem"], row["answerKey"], "choice", choices))
    return items


def bamboogle(text: str) -> list[Item]:
    return [make_item(row["question"], row["answer"], "text") for row in _json_lines(text)]


def strategyqa(text: str) -> list[Item]:
    return [make_item(row["input"], _best_target(row), "yes_no") for row in _examples(text)]


def sports(text: str) -> list[Item]:
    return [
        make_item(
            f'Is the following sentence plausible? "{row["input"]}."', _best_target(row), "yes_no"
        )
        for row in _examples(text)
    ]


def date(text: str) -> list[Item]:
    """Read the Date task, whose questions are asked without their options, as in paper 1."""
    return [
        make_item(
            row["input"],
            _best_target(row),
            "date",
            story=row["input"].split(" What is the date")[0].strip(),
        )
        for row in _examples(text)
    ]


def coin_flip(text: str) -> list[Item]:
    return [make_item(row["question"], row["answer"], "yes_no") for row in _examples(text)]


def last_letter(text: str) -> list[Item]:
    return [make_item(row["question"], row["answer"], "letters") for row in _examples(text)]
