"""Rows to items."""

import ast
import json
import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from cotbench.core.errors import CotbenchError
from cotbench.core.item import ColumnValue, Entities, Item, cell_text, column_key, option_letters
from cotbench.tasks.own.golds import date_order, decimal_mark, plain_date, plain_number
from cotbench.tasks.own.lost_text import warn_of_lost_text
from cotbench.tasks.own.rows import Row, dataset_rows, read_rows
from cotbench.tasks.own.spec import Further, OwnTaskSpec
from cotbench.tasks.task import Task, make_item

MAX_CHOICES = 26
_NONE = Further()
_SUM_ROW = re.compile(r"(?:grand |sub-?)?totals?:?|sum:?", re.I)
_FORMULA_ERROR = re.compile(r"#(?:DIV/0!|N/A|NAME\?|NULL!|NUM!|REF!|VALUE!|SPILL!|ERROR!)")
_ENTITIES: dict[str, Entities] = {"number": "numbers", "date": "dates", "letters": "quoted words"}


def own_task(spec: OwnTaskSpec, folder: Path, further: Further = _NONE) -> Task:
    """Files are read at once, so that a mistake in one shows before a model loads."""
    task = partial(
        Task,
        spec.name,
        "closed" if spec.answer_type in ("choice", "yes_no") else "open",
        spec.kind,
        "numbers" if spec.kind == "arithmetic" else _ENTITIES.get(spec.answer_type, "names"),
        has_rationales=bool(spec.columns.rationale),
    )
    if spec.file:
        test = _from_file(spec, further, folder, spec.file)
        train = _from_file(spec, further, folder, spec.train_file) if spec.train_file else None
        return task(test.copy, train.copy if train else None, len(test))
    load = partial(_from_dataset, spec, further, folder)
    return task(
        partial(load, spec.split), partial(load, spec.train_split) if spec.train_split else None
    )


def _wanted(spec: OwnTaskSpec, further: Further) -> list[str]:
    return [*spec.used_columns, *map(spec.column_for, further.shown), *further.grouping]


def _from_file(spec: OwnTaskSpec, further: Further, folder: Path, name: str) -> list[Item]:
    path = folder / Path(name).expanduser()
    return _items(spec, further, read_rows(path, _wanted(spec, further), spec.encoding))


def _from_dataset(spec: OwnTaskSpec, further: Further, folder: Path, split: str) -> list[Item]:
    beside = folder / str(spec.dataset)
    name = str(beside if beside.is_dir() else spec.dataset)
    rows = dataset_rows(name, spec.config, split, spec.revision, _wanted(spec, further))
    return _items(spec, further, rows)


def _with_columns(item: Item, row: Row, spec: OwnTaskSpec, further: Further) -> Item:
    cells = [
        (name, _cell(row.cells.get(column_key(spec.column_for(name))))) for name in further.shown
    ]
    labels = [(name, cell_text(_cell(row.cells.get(name)))) for name in further.grouping]
    question = replace(item.question, columns=tuple(sorted(cells)))
    return replace(item, question=question, labels=tuple(labels))


def _cell(value: Any) -> ColumnValue:
    def text(each: Any) -> str:
        if isinstance(each, dict | list | bool):
            return json.dumps(each, ensure_ascii=False, default=str)
        return str(each).strip() if _is_filled(each) else ""

    return tuple(map(text, value)) if isinstance(value, list) else text(value)


def _items(spec: OwnTaskSpec, further: Further, rows: Sequence[Row]) -> list[Item]:
    tidy = _gold_tidier(spec, rows)
    items, places = [], []
    for row in rows:
        try:
            if any(_is_filled(row.cells.get(column_key(name))) for name in spec.used_columns):
                items.append(_with_columns(_item(spec, row, tidy), row, spec, further))
                places.append(row.place)
        except CotbenchError as error:
            raise CotbenchError(f"{row.place}: {error}") from None
    if not items:
        raise CotbenchError(f"{rows[0].place}: this row and all after it are empty")
    used = set(map(column_key, _wanted(spec, further)))
    warn_of_lost_text(items, places, [name for name in rows[0].cells if name and name not in used])
    return items


def _gold_tidier(spec: OwnTaskSpec, rows: Sequence[Row]) -> Callable[[str], str]:
    """How numbers and dates are written is judged from the whole file."""
    questions, answers = (
        [str(row.cells.get(column_key(name))) for row in rows] for name in spec.used_columns[:2]
    )
    if spec.answer_type == "number":
        mark = spec.decimal or decimal_mark(answers, rows[0].decimal_point_is_certain)
        return partial(plain_number, mark=mark)
    if spec.answer_type == "date":
        return partial(plain_date, order=spec.date_order or date_order(answers, questions))
    return str


def _is_filled(value: Any) -> bool:
    return value is not None and value == value and bool(str(value).strip())  # NaN is unequal


def _text(value: Any, column: str) -> str:
    if not _is_filled(value):
        raise CotbenchError(f'"{column}" is empty. Fill it in, or delete the row.')
    if isinstance(value, list | dict | bytes):
        raise CotbenchError(f'"{column}" must hold one text or number, not {value!r:.60}')
    if _FORMULA_ERROR.fullmatch(text := str(value).strip()):
        raise CotbenchError(f'"{column}" holds the spreadsheet error {text}. Mend its formula.')
    return text


def _item(spec: OwnTaskSpec, row: Row, tidy: Callable[[str], str]) -> Item:
    def cell(column: str) -> str:
        return _text(row.cells.get(column_key(column)), column)

    columns, choices = spec.columns, []
    question, gold = cell(columns.question), tidy(cell(columns.answer))
    if _SUM_ROW.fullmatch(question):
        raise CotbenchError(f'"{question}" looks like a sum, not a question. Delete the row.')
    if spec.answer_type == "choice":
        choices = _choices([row.cells.get(column_key(name)) for name in columns.choices])
        gold = _option(gold, choices, spec.first_option)
    clustered = columns.cluster and _is_filled(row.cells.get(column_key(columns.cluster)))
    story = f"cluster {cell(str(columns.cluster))}" if clustered else ""
    rationale = cell_text(_cell(row.cells.get(column_key(columns.rationale or ""))))
    return make_item(
        question, gold, spec.answer_type, choices, story, rationale if columns.rationale else ""
    )


def _choices(cells: list[Any]) -> list[str]:
    listed = _listed(cells[0]) if len(cells) == 1 else cells
    while listed and not _is_filled(listed[-1]):
        listed = listed[:-1]
    if not 2 <= len(listed) <= MAX_CHOICES:
        raise CotbenchError(
            f"a question needs 2 to {MAX_CHOICES} choices, not {len(listed)}. Give a list, texts "
            "with | between them, or a column for each."
        )
    return [_text(each, "a choice") for each in listed]


def _listed(cell: Any) -> list[Any]:
    if isinstance(cell, dict):
        return _listed(cell["text"]) if "text" in cell else list(cell.values())
    if isinstance(cell, list):
        return [each.get("text") if isinstance(each, dict) else each for each in cell]
    text = str(cell or "").strip()
    if not (text.startswith("[") and text.endswith("]")) or ("|" in text and "," not in text):
        return text.split("|")
    try:
        parts = ast.parse(text, mode="eval").body
        assert isinstance(parts, ast.List)
    except (SyntaxError, ValueError, RecursionError, MemoryError, AssertionError):
        raise CotbenchError(f"cannot read the list of choices {text:.60}") from None
    quoted = [each.value if isinstance(each, ast.Constant) else None for each in parts.elts]
    return [
        value if isinstance(value, str) else ast.get_source_segment(text, each)
        for value, each in zip(quoted, parts.elts, strict=True)
    ]


def _option(gold: str, choices: list[str], first: int | None) -> str:
    letters, texts = option_letters(choices), [choice.casefold() for choice in choices]
    if first is not None:
        if gold not in map(str, range(first, first + len(choices))):
            raise CotbenchError(f'the answer "{gold:.60}" is no index of a choice, from {first}')
        return letters[int(gold) - first]
    said = gold.casefold()
    if said in texts and said in list(letters) and texts[letters.index(said)] != said:
        raise CotbenchError(
            f'the answer "{gold}" is one choice\'s letter and another\'s text. Write "({gold})" for the letter.'
        )
    if said.isdecimal() and said not in texts:
        raise CotbenchError(
            f'the answer "{gold:.60}" is no choice. If it is an index, set first_option: 0 or 1.'
        )
    return gold
