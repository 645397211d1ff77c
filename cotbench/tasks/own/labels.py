"""A file of people's labels, as a spreadsheet saves it."""

import re
from collections.abc import Sequence
from pathlib import Path

from cotbench.core.errors import CotbenchError
from cotbench.core.item import cell_text
from cotbench.core.judge import Grades, Label, grades_in_words, label_key
from cotbench.tasks.own.plain_rows import column_value
from cotbench.tasks.own.rows import MissingColumnError, Row, WantedColumns, read_rows

COLUMNS = ("question", "reply", "label")
_WORDS = dict.fromkeys(["yes", "y", "true", "right", "correct", "pass"], 1.0)
_WORDS |= dict.fromkeys(["no", "n", "false", "wrong", "incorrect", "fail"], 0.0)


def label_rows(path: Path) -> list[Row]:
    try:
        return read_rows(
            path, WantedColumns(COLUMNS, ["rubric"]), "utf-8-sig", advice='Save it as "CSV UTF-8".'
        )
    except MissingColumnError as error:
        raise CotbenchError(f"{error.problem} Labels need question, reply and label.") from None


def key_of(row: Row, *columns: str) -> str:
    """The key of a row's label. Without a rubric, it stands for the reply under any rubric."""
    cells = map(row.cells.get, columns or ("question", "reply", "rubric"))
    return label_key(*("" if cell is None else str(cell) for cell in cells))


def read_labels(path: Path, scale: Grades | None) -> tuple[Label, ...]:
    return labels_in(label_rows(path), path, scale)


def labels_in(rows: Sequence[Row], path: Path, scale: Grades | None) -> tuple[Label, ...]:
    labels_by_key: dict[str, Label] = {}
    for row in rows:
        try:
            value = _label_value(cell_text(column_value(row.cells, "label")), scale)
        except CotbenchError as error:
            raise CotbenchError(f"{row.place}: {error}") from None
        place = path.name + row.place.removeprefix(str(path))
        label = Label(key_of(row), value, place, key_of(row, "question"))
        first = labels_by_key.setdefault(label.key, label)
        if first.value is None:
            labels_by_key[label.key] = label
        elif value not in (None, first.value):
            raise CotbenchError(f"{row.place}: {first.place} gives the same reply another label")
    return tuple(labels_by_key.values())


def _label_value(cell: str, scale: Grades | None) -> float | None:
    text = cell.casefold().lstrip("'").rstrip(".")
    if not cell:
        return None
    number = float(text.replace(",", ".")) if re.fullmatch(r"-?\d+(?:[.,]\d{1,2})?", text) else None
    if scale is None and (text in _WORDS or number in (0, 1)):
        return _WORDS.get(text, number)
    if scale is not None and number is not None and scale[0] <= number <= scale[1]:
        return number
    expected = grades_in_words(scale)
    raise CotbenchError(f'the label "{cell:.40}" is not {expected}')
