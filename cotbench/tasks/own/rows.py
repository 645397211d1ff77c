"""A data file as rows, each with the place that an error should name. No text is converted."""

import json
import os
import re
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from cotbench.core.errors import CotbenchError, TooLargeError, unknown
from cotbench.core.item import column_key
from cotbench.files.text import MEBIBYTE, check_size, read_text
from cotbench.tasks.own.arrow import table_values
from cotbench.tasks.own.conversation import is_conversation
from cotbench.tasks.own.delimited import Lines, delimited_lines, find_header, named_in
from cotbench.tasks.own.workbook import read_sheets

MAX_BYTES = 64 * MEBIBYTE
EVERY_COLUMN = "*"
MAX_ROWS = 200_000
_ON_ENCODING = "Save the file as UTF-8, or give the task its `encoding`, such as utf-16 or cp1252."
_PLAIN = re.compile(r"(?:large_)?string|u?int|bool|float|double|date|dictionary")
_TITLE_ROWS = 20  # This many rows may stand above the header.


class MissingColumnError(CotbenchError):
    def __init__(self, column: str, problem: str) -> None:
        super().__init__(f"{problem} Name the task's columns under `columns:`.")
        self.column = column
        self.problem = problem


class Row(NamedTuple):
    place: str
    cells: dict[str, Any]  # The keys come from `column_key`.
    decimal_point_is_certain: bool = True
    is_flat: bool = False  # whether its format has nothing but text in a cell
    headings: Sequence[str] = ()  # These are the columns' names as the file has them.


class WantedColumns(NamedTuple):
    """The columns to read from a file, and how to find them."""

    columns: Sequence[str]
    optional: Sequence[str] = ()
    header: Sequence[str] | None = None  # This names the columns of a file that has no header.
    plain_quotes: bool = False
    indices: Sequence[str] = ()  # In these columns, a class label stays a number.


def read_rows(
    path: Path,
    wanted: WantedColumns,
    encoding: str,
    sheet: str | None = None,
    advice: str = _ON_ENCODING,
) -> list[Row]:
    match path.suffix.lower():
        case ".csv" | ".tsv" | ".txt":
            rows = _delimited_rows(path, _decoded_text(path, encoding, advice), wanted)
        case ".json" | ".jsonl" | ".ndjson":
            rows = _json_rows(path, _decoded_text(path, encoding, advice), wanted.columns)
        case ".parquet":
            rows = _parquet_rows(path, wanted)
        case ".xlsx" | ".xlsm":
            rows = _workbook_rows(path, wanted, sheet)
        case _:
            raise CotbenchError(f"{path}: save it as .csv, .tsv, .xlsx, .json, .jsonl or .parquet.")
    first_rows = list(islice(rows, MAX_ROWS + 1))
    _check_count(str(path), len(first_rows))
    return first_rows


def _decoded_text(path: Path, encoding: str, advice: str) -> str:
    if "\0" in (text := read_text(path, MAX_BYTES, encoding, advice)):
        raise CotbenchError(f"{path}: it has NUL characters, as UTF-16 does. {advice}")
    return text


def _check_count(source: str, rows: int) -> None:
    if not rows:
        raise CotbenchError(f"{source}: there are no questions in it.")
    if rows > MAX_ROWS:
        raise TooLargeError(f"{source}: more than the limit of {MAX_ROWS:,} rows")


def _check_columns(place: str, present: Sequence[str], columns: Sequence[str]) -> None:
    keys = list(map(column_key, present))
    for name in columns:
        if keys.count(column_key(name)) > 1:
            raise CotbenchError(f'{place}: the column "{name}" occurs twice. Rename one.')
        if column_key(name) not in keys:
            known = [key[:40] for key in keys if key][:20]
            raise MissingColumnError(name, f"{place}: {unknown('column', name, known)}")


def _delimited_rows(path: Path, text: str, wanted: WantedColumns) -> Iterator[Row]:
    if wanted.header:
        delimiter = "\t" if path.suffix.lower() == ".tsv" or wanted.plain_quotes else ","
        lines = delimited_lines(path, text, delimiter, wanted.plain_quotes)
        return _rows_under_header(str(path), 0, wanted.header, lines, wanted, delimiter)
    above, delimiter, names = find_header(text, wanted.columns or wanted.optional, _TITLE_ROWS)
    body = "\n" * (above + 1) + "".join(text.split("\n", above + 1)[above + 1 :])
    return _rows_under_header(
        str(path), above + 1, names, delimited_lines(path, body, delimiter), wanted, delimiter
    )


def _workbook_rows(path: Path, wanted: WantedColumns, sheet: str | None) -> Iterator[Row]:
    check_size(path, MAX_BYTES)
    sheets = read_sheets(path, sheet, 4 * MAX_BYTES, MAX_ROWS + _TITLE_ROWS + 1)
    headers = [
        (named_in(cells, wanted.columns or wanted.optional), name, place)
        for name, lines in sheets.items()
        for place, (_, cells) in enumerate(lines[:_TITLE_ROWS])
    ]
    if not headers:
        return iter(())
    most, name, place = max(headers, key=lambda header: header[0])
    if most and len(rivals := {name for count, name, _ in headers if count == most}) > 1:
        raise CotbenchError(
            f"{path}: several sheets have these columns. Set `sheet` to one of: {', '.join(sorted(rivals))}."
        )
    (number, names), *lines = sheets[name][place:]
    return _rows_under_header(f"{path}, {name}", number, names, iter(lines), wanted, None)


def _rows_under_header(
    source: str,
    line: int,
    names: Sequence[str],
    lines: Lines,
    wanted: WantedColumns,
    delimiter: str | None,
) -> Iterator[Row]:
    if not names:
        return
    _check_columns(f"{source}:{line or 1}", names, wanted.columns)
    keys, used = list(map(column_key, names)), list(map(column_key, wanted.columns))
    width = max(i for i, key in enumerate(keys) if key) + 1
    for line, cells in lines:
        if delimiter and any(cell.strip() for cell in cells[width:]):
            raise CotbenchError(
                f"{source}:{line}: {len(cells)} cells under {width} headings. "
                f"Put a cell that holds {delimiter!r} in quotation marks."
            )
        row = dict(zip(keys, cells, strict=False))
        # A header repeats where files were joined, or where headings are merged over two rows.
        repeats_header = used and all(column_key(row.get(key, "")[:200]) == key for key in used)
        if any(cell.strip() for cell in cells) and not repeats_header:
            yield Row(f"{source}:{line}", row, delimiter != ";", is_flat=True, headings=names)


def _json_rows(path: Path, text: str, columns: Sequence[str]) -> Iterator[Row]:
    """Read rows from one list of objects, or from one object after another."""
    decoder = json.JSONDecoder(
        parse_int=str,
        parse_float=str,
        parse_constant=lambda _: None,
        object_pairs_hook=_dict_without_repeats,
    )
    position, line, counted = 0, 1, 0
    while start := re.compile(r"\S").search(text, position):
        line, counted = line + text.count("\n", counted, start.start()), start.start()
        try:
            value, position = decoder.raw_decode(text, start.start())
        except json.JSONDecodeError as error:
            raise CotbenchError(f"{path}:{error.lineno}: not valid JSON: {error.msg}") from None
        except (RecursionError, CotbenchError) as error:
            cause = error if isinstance(error, CotbenchError) else "it is nested too deeply"
            raise CotbenchError(f"{path}:{line}: {cause}") from None
        if (
            isinstance(value, dict)
            and columns
            and column_key(columns[0]) not in map(column_key, value)
        ):
            lists = [
                v
                for v in value.values()
                if isinstance(v, list) and v and isinstance(v[0], dict) and not is_conversation(v)
            ]
            value = lists[0] if len(lists) == 1 else value  # such as {"examples": [...]}
        if isinstance(value, list):
            yield from _object_rows(str(path), value, columns)
        else:
            yield _row(f"{path}:{line}", value, columns)


def _dict_without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    fields: dict[str, Any] = {}
    for key, value in pairs:
        if key in fields:
            raise CotbenchError(f'the key "{key}" is repeated')
        fields[key] = value
    return fields


def _object_rows(source: str, values: Sequence[Any], columns: Sequence[str]) -> Iterator[Row]:
    for number, value in enumerate(values, 1):
        yield _row(f"{source}, row {number}", value, columns)


def _row(place: str, value: Any, columns: Sequence[str]) -> Row:
    if not isinstance(value, dict):
        raise CotbenchError(f"{place}: expected an object with the keys {', '.join(columns)}")
    _check_columns(place, list(value), columns)
    return Row(
        place, {column_key(name): cell for name, cell in value.items()}, headings=list(value)
    )


def _columns_to_read(source: str, schema: Any, wanted: WantedColumns) -> list[str]:
    """The wanted columns, and those of plain values. Others may be as large as pictures."""
    _check_columns(source, schema.names, wanted.columns)
    keys = set(map(column_key, [*wanted.columns, *wanted.optional]))
    return [
        field.name
        for field in schema
        if column_key(field.name) in keys or EVERY_COLUMN in keys or _PLAIN.match(str(field.type))
    ]


def _parquet_rows(path: Path, wanted: WantedColumns) -> Iterator[Row]:
    from pyarrow import ArrowException, parquet

    check_size(path, MAX_BYTES)
    try:
        file = parquet.ParquetFile(path)
        _check_count(str(path), file.metadata.num_rows)
        groups = map(file.metadata.row_group, range(file.num_row_groups))
        if sum(group.total_byte_size for group in groups) > 4 * MAX_BYTES:
            raise CotbenchError(
                f"{path}: unpacks past the limit of {4 * MAX_BYTES // MEBIBYTE} MiB"
            )
        table = file.read(_columns_to_read(str(path), file.schema_arrow, wanted))
        values = table_values(table, file.schema_arrow, wanted.indices)
    except (ArrowException, OSError) as error:
        raise CotbenchError(f"{path}: not a readable Parquet file: {error}") from None
    return _object_rows(str(path), values, wanted.columns)


def dataset_rows(
    name: str, config: str | None, split: str, revision: str | None, wanted: WantedColumns
) -> list[Row]:
    os.environ.setdefault("HF_UPDATE_DOWNLOAD_COUNTS", "0")
    import datasets

    try:
        load = partial(datasets.load_dataset, name, config, split=split, revision=revision)
        if (dataset := load()).info.builder_name == "csv":
            # The library guesses a CSV file's types, which turns 007 into 7 and "None" into a blank.
            texts = datasets.Features(dict.fromkeys(dataset.column_names, datasets.Value("string")))
            dataset = load(features=texts, keep_default_na=False)
    except Exception as error:
        raise CotbenchError(f"cannot load the dataset {name}, split {split}: {error}") from None
    source = f"{name} ({split})"
    _check_count(source, len(dataset))
    used = dataset.select_columns(_columns_to_read(source, dataset.features.arrow_schema, wanted))
    values = table_values(
        used.with_format("arrow")[:], dataset.features.arrow_schema, wanted.indices
    )
    return list(_object_rows(source, values, wanted.columns))
