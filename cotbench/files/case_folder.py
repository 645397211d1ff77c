"""A case's folder under `cases/`: its transcript, and the details that judging derives from it."""

import json
from contextlib import suppress
from dataclasses import fields
from functools import cache
from pathlib import Path
from typing import Any

from pydantic import BaseModel, TypeAdapter, ValidationError

from cotbench.core.arm_result import answers_digest
from cotbench.core.details import Curves, Details, ItemColumns, ItemRow, replies_digest
from cotbench.core.errors import CotbenchError
from cotbench.core.results import CaseResult
from cotbench.core.transcript import TRANSCRIPT_FORMAT, Transcript
from cotbench.files.migrations.transcripts import transcript_from_format_1
from cotbench.files.results import RESULTS_FILE
from cotbench.files.text import MEBIBYTE, read_text, remove, write_text
from cotbench.files.versioned import read_versioned

TRANSCRIPT_FILE = "transcript.json"
COMPLETIONS_FILE = "completions.jsonl"
CURVES_FILE = "curves.json"
PROMPTS_FILE = "prompts.json"
COLUMNS_FILE = "columns.json"
_LARGEST = 4096 * MEBIBYTE


def _as_json(value: object, compact: bool = False) -> str:
    return json.dumps(value, default=_fields, separators=(",", ":") if compact else None)


def _fields(record: Any) -> dict[str, Any]:
    if isinstance(record, BaseModel):
        return dict(record)
    return {name: getattr(record, name) for name in _field_names(record.__class__)}


@cache
def _field_names(kind: Any) -> list[str]:
    return [field.name for field in fields(kind) if field.metadata.get("stored", True)]


@cache
def _adapter(kind: Any) -> TypeAdapter[Any]:
    """Return a cached adapter, since making one takes longer than reading a small case."""
    return TypeAdapter(kind)


def write_transcript(folder: Path, transcript: Transcript) -> None:
    write_text(folder / TRANSCRIPT_FILE, _as_json(transcript) + "\n")


def read_transcript(folder: Path) -> Transcript:
    path = folder / TRANSCRIPT_FILE
    return read_versioned(
        path, Transcript, "transcript", TRANSCRIPT_FORMAT, _LARGEST, [transcript_from_format_1]
    )


def write_details(folder: Path, details: Details | None) -> None:
    """Write a case's details. If there are none, remove those of an earlier run."""
    if details is None:
        for name in (COMPLETIONS_FILE, CURVES_FILE, PROMPTS_FILE, COLUMNS_FILE):
            remove(folder / name)
        return
    lines = (_as_json(row, compact=True) + "\n" for row in details.rows)
    write_text(folder / COMPLETIONS_FILE, "".join(lines))
    write_text(folder / CURVES_FILE, _as_json(details.curves))
    write_text(folder / PROMPTS_FILE, _as_json(details.prompts))
    write_text(folder / COLUMNS_FILE, _as_json(details.columns))


def read_prompts(folder: Path) -> dict[str, str]:
    """Read each arm's prompt. There are none if the file is gone."""
    with suppress(CotbenchError, ValidationError):
        return TypeAdapter(dict[str, str]).validate_json(read_text(folder / PROMPTS_FILE, _LARGEST))
    return {}


def read_curves(folder: Path, items: list[str]) -> Curves:
    """Read a case's curves.

    They are empty if the file is gone or is about other items, as a report can do without them.
    """
    with suppress(CotbenchError, ValidationError):
        curves = _adapter(Curves).validate_json(read_text(folder / CURVES_FILE, _LARGEST))
        if curves.items == items:
            return curves
    return Curves(items, {})


def read_columns(folder: Path, items: list[str]) -> ItemColumns:
    """Read what is known of a case's items. It is empty if the file is gone or is about others."""
    with suppress(CotbenchError, ValueError):
        known = _adapter(ItemColumns).validate_python(
            json.loads(read_text(folder / COLUMNS_FILE, _LARGEST))
        )
        if known.items == items:
            return known
    return ItemColumns(items, [], {})


def read_item_rows(folder: Path) -> list[ItemRow]:
    lines = read_text(path := folder / COMPLETIONS_FILE, _LARGEST).split("\n")
    try:
        return _adapter(list[ItemRow]).validate_python(list(map(json.loads, filter(None, lines))))
    except ValueError:
        raise CotbenchError(f"{path} is damaged. `cotbench rejudge` writes it again.") from None


def read_all_rows_of(case: CaseResult, folder: Path) -> list[ItemRow]:
    """Read the rows of every seed, and raise an error if they are another run's."""
    if not are_rows_of(case, rows := read_item_rows(folder)):
        raise CotbenchError(f"{folder} is of another run than {RESULTS_FILE}.")
    return rows


def read_rows_of(case: CaseResult, folder: Path) -> list[ItemRow]:
    """Read the rows of every seed.

    There are none if the file is gone or is another run's, as happens beside a baseline that was
    copied.
    """
    try:
        rows = read_item_rows(folder)
    except CotbenchError:
        return []
    return rows if are_rows_of(case, rows) else []


def are_rows_of(case: CaseResult, rows: list[ItemRow]) -> bool:
    if case.replies_digest:
        return replies_digest(rows) == case.replies_digest
    # The first release had no digest of the replies.
    by_arm = {name: [row for row in rows if row.arm == name] for name in case.arms}
    return all(
        answers_digest((row.item for row in of_arm), (row.answer for row in of_arm))
        == case.arms[name].answers_digest
        for name, of_arm in by_arm.items()
    )
