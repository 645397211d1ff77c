"""Turning a row with the user's own columns into an item."""

import ast
import json
import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from itertools import pairwise
from typing import Any

import regex

from cotbench.core.errors import CotbenchError
from cotbench.core.item import FREE, ColumnValue, Item, cell_text, column_key, option_letters
from cotbench.tasks.own.cells import without_errors
from cotbench.tasks.own.conversation import read_conversation
from cotbench.tasks.own.golds import date_order, decimal_mark, plain_date, plain_number
from cotbench.tasks.own.rows import Row
from cotbench.tasks.own.spec import OwnTaskSpec
from cotbench.tasks.task import make_item

MAX_CHOICES = 26
# A bar within brackets, as in P(A|B), is no separator.
_BAR = regex.compile(r"([(\[{](?:[^()\[\]{}]++|(?1))*+[)\]}])(*SKIP)(*FAIL)|\|")
_SUM_ROW = re.compile(r"(?:grand |sub-?)?totals?:?|sum:?", re.I)


def plain_converter(spec: OwnTaskSpec, rows: Sequence[Row]) -> Callable[[Row], Item]:
    return partial(_item, spec, tidy=_gold_tidier(spec, rows))


def _gold_tidier(spec: OwnTaskSpec, rows: Sequence[Row]) -> Callable[[str], str]:
    """A function that puts a gold in plain form.

    How numbers and dates are written is judged from the whole file.
    """
    if spec.answer_type == FREE:
        return str
    questions, answers = (
        [str(row.cells.get(column_key(name))) for row in rows] for name in spec.used_columns[:2]
    )
    if spec.answer_type == "number":
        mark = spec.decimal or decimal_mark(answers, rows[0].decimal_point_is_certain)
        return partial(plain_number, mark=mark)
    if spec.answer_type == "date":
        return partial(plain_date, order=spec.date_order or date_order(answers, questions))
    return str


def is_filled(value: Any) -> bool:
    # NaN is not equal to itself.
    return value is not None and value == value and bool(str(value).strip())


def column_value(cells: dict[str, Any], column: str) -> ColumnValue:
    def text(cell: Any) -> str:
        if isinstance(cell, dict | list | bool):
            return json.dumps(cell, ensure_ascii=False, default=str)
        return without_errors(str(cell).strip(), column) if is_filled(cell) else ""

    value = cells.get(column_key(column))
    return tuple(map(text, value)) if isinstance(value, list) else text(value)


def _required_text(value: Any, column: str) -> str:
    if not is_filled(value):
        raise CotbenchError(f'"{column}" is empty. Fill it in, or delete the row.')
    if isinstance(value, list | dict | bytes):
        raise CotbenchError(f'"{column}" must hold one text or number, not {value!r:.60}')
    return without_errors(str(value).strip(), column)


def _item(spec: OwnTaskSpec, row: Row, tidy: Callable[[str], str]) -> Item:
    def cell(column: str) -> str:
        return _required_text(row.cells.get(column_key(column)), column)

    columns, choices = spec.columns, []
    is_free = spec.answer_type == FREE
    earlier, question, reply = (
        read_conversation(row.cells.get(column_key(columns.messages)), columns.messages)
        if columns.messages
        else ((), cell(columns.question), "")
    )
    written = (
        cell_text(column_value(row.cells, columns.answer)) or reply
        if is_free
        else cell(columns.answer)
    )
    gold = tidy(written)
    if _SUM_ROW.fullmatch(question):
        raise CotbenchError(f'"{question}" looks like a sum, not a question. Delete the row.')
    if spec.answer_type == "choice":
        listed = [row.cells.get(column_key(name)) for name in columns.choices]
        if listed == [None]:
            question, listed = _without_its_options(question)
        choices = _choices(listed)
        gold = _gold_option(gold, choices, spec.first_option)
    passage, rationale = (
        cell_text(column_value(row.cells, name)) if name else ""
        for name in (columns.context, columns.rationale)
    )
    item = make_item(question, gold, str(spec.answer_type), choices, rationale=rationale)
    return replace(
        item, question=replace(item.question, passage=passage, earlier=earlier), written=written
    )


def _without_its_options(question: str) -> tuple[str, list[Any]]:
    """Split off the options with which a question ends, each after its letter."""
    for marker in (r"(?:^|\s)\(([A-Za-z])\)\s", r"\n\s*([A-Za-z])[.):]\s", r"\s([A-Za-z])\)\s"):
        stem, *rest = re.split(marker, question)
        letters, texts = "".join(rest[::2]).lower(), rest[1::2]
        if texts[1:] and letters == option_letters(texts) and "\n" not in texts[-1].strip():
            return re.sub(r"(?i)\s*(?:answer choices|options|choices):\s*$", "", stem), texts
    raise CotbenchError(
        'there is no column "choices", and the question does not end on options such as (A) and (B). '
        "Name the task's columns under `columns:`."
    )


def _choices(cells: list[Any]) -> list[str]:
    listed = _choices_in_cell(cells[0]) if len(cells) == 1 else cells
    while listed and not is_filled(listed[-1]):
        listed = listed[:-1]
    if not 2 <= len(listed) <= MAX_CHOICES:
        raise CotbenchError(
            f"a question needs 2 to {MAX_CHOICES} choices, not {len(listed)}. Give a list, texts "
            "with | between them, or a column for each."
        )
    return [_required_text(choice, f"choice {place}") for place, choice in enumerate(listed, 1)]


def _choices_in_cell(cell: Any) -> list[Any]:
    if isinstance(cell, dict):
        return _choices_in_cell(cell["text"]) if "text" in cell else list(cell.values())
    if isinstance(cell, list):
        return [choice.get("text") if isinstance(choice, dict) else choice for choice in cell]
    text = without_errors(str(cell or "").strip(), "choices")
    split = _BAR.split(text)[::2]
    if split[1:] or not (text.startswith("[") and text.endswith("]")):
        # Separators are all spaced alike, and have an option on each side.
        spacings = {(left[-1:] == " ", right[:1] == " ") for left, right in pairwise(split)}
        if spacings and (len(spacings) > 1 or not all(map(str.strip, split)) or r"\|" in text):
            raise CotbenchError(
                f'a | in "{text:.60}" may be part of a choice. Write the choices as a list, such as '
                '["|x|", "2"], or give each a column.'
            )
        return split
    try:
        parts = ast.parse(text, mode="eval").body
        assert isinstance(parts, ast.List)
    except (SyntaxError, ValueError, RecursionError, MemoryError, AssertionError):
        raise CotbenchError(f"cannot read the list of choices {text:.60}") from None
    quoted = [node.value if isinstance(node, ast.Constant) else None for node in parts.elts]
    return [
        value if isinstance(value, str) else ast.get_source_segment(text, node)
        for value, node in zip(quoted, parts.elts, strict=True)
    ]


def _gold_option(gold: str, choices: list[str], first: int | None) -> str:
    letters, texts = option_letters(choices), [choice.casefold() for choice in choices]
    if first is not None:
        if gold not in map(str, range(first, first + len(choices))):
            raise CotbenchError(f'the answer "{gold:.60}" is no index of a choice, from {first}')
        return letters[int(gold) - first]
    folded = gold.casefold()
    if folded in texts and folded in list(letters) and texts[letters.index(folded)] != folded:
        raise CotbenchError(
            f'the answer "{gold}" is one choice\'s letter and another\'s text. Write "({gold})" for the letter.'
        )
    if folded.isdecimal() and folded not in texts:
        raise CotbenchError(
            f'the answer "{gold:.60}" is no choice. If it is an index, set first_option: 0 or 1.'
        )
    return gold
