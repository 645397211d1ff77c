"""A data file as rows, each with the place that an error should name. No value is converted."""

import csv
import io
import json
import os
import re
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from cotbench.core.errors import CotbenchError, unknown
from cotbench.core.item import column_key
from cotbench.files.text import MEBIBYTE, check_size, read_text

MAX_BYTES = 64 * MEBIBYTE
MAX_ROWS = 200_000
_TITLE_ROWS = 20  # that may stand above the header
_DELIMITERS = ",;\t|"


class MissingColumnError(CotbenchError):
    def __init__(self, column: str, problem: str) -> None:
        super().__init__(f"{problem} Name the task's columns under `columns:`.")
        self.column = column
        self.problem = problem


class Row(NamedTuple):
    place: str
    cells: dict[str, Any]  # by column_key
    decimal_point_is_certain: bool = True


def read_rows(path: Path, columns: Sequence[str], encoding: str) -> list[Row]:
    match path.suffix.lower():
        case ".csv" | ".tsv" | ".txt":
            rows = _delimited(path, read_text(path, MAX_BYTES, encoding), columns)
        case ".json" | ".jsonl" | ".ndjson":
            rows = _json(path, read_text(path, MAX_BYTES, encoding), columns)
        case ".parquet":
            rows = _parquet(path, columns)
        case _:
            raise CotbenchError(f"{path}: save it as .csv, .tsv, .json, .jsonl or .parquet.")
    found = list(islice(rows, MAX_ROWS + 1))
    _check_count(str(path), len(found))
    return found


def _check_count(source: str, rows: int) -> None:
    if not rows:
        raise CotbenchError(f"{source}: there are no questions in it.")
    if rows > MAX_ROWS:
        raise CotbenchError(f"{source}: more than the limit of {MAX_ROWS:,} rows")


def _check_columns(place: str, present: Sequence[str], columns: Sequence[str]) -> None:
    keys = list(map(column_key, present))
    for name in columns:
        if keys.count(column_key(name)) > 1:
            raise CotbenchError(f'{place}: the column "{name}" occurs twice. Rename one.')
        if column_key(name) not in keys:
            known = [key[:40] for key in keys if key][:20]
            raise MissingColumnError(name, f"{place}: {unknown('column', name, known)}")


def _records(path: Path, text: str, delimiter: str) -> Iterator[tuple[int, list[str]]]:
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True, strict=True)
    line = 1
    try:
        for cells in reader:
            if any(cell.strip() for cell in cells):
                yield line, cells
            line = reader.line_num + 1
    except csv.Error as error:
        raise CotbenchError(
            f"{path}:{line}: cannot read this row ({error}). Put a cell that holds quotation marks "
            "in quotation marks, and double those inside it."
        ) from None


def _header(text: str, columns: Sequence[str]) -> tuple[int, str, list[str]]:
    """Of the first lines under each delimiter, the one that names most of the columns."""
    lines = islice(
        ((n, line) for n, line in enumerate(io.StringIO(text)) if line.strip()), _TITLE_ROWS
    )
    candidates = [
        (
            number,
            delimiter,
            next(csv.reader([line[:100_000]], delimiter=delimiter, skipinitialspace=True)),
        )
        for number, line in lines
        for delimiter in _DELIMITERS
    ]
    wanted = set(map(column_key, columns))
    return max(
        candidates,
        key=lambda each: (len(wanted & set(map(column_key, each[2]))), len(each[2]) > 1),
        default=(0, ",", []),
    )


def _delimited(path: Path, text: str, columns: Sequence[str]) -> Iterator[Row]:
    above, delimiter, names = _header(text, columns)
    if not names:
        return
    _check_columns(f"{path}:{above + 1}", names, columns)
    keys = list(map(column_key, names))
    width = max(i for i, key in enumerate(keys) if key) + 1
    body = "\n" * (above + 1) + "".join(text.split("\n", above + 1)[above + 1 :])
    for line, cells in _records(path, body, delimiter):
        if any(cell.strip() for cell in cells[width:]):
            raise CotbenchError(
                f"{path}:{line}: {len(cells)} cells under {width} headings. "
                f"Put a cell that holds {delimiter!r} in quotation marks."
            )
        if list(map(column_key, cells[:width])) != keys[:width]:  # files that were joined
            yield Row(f"{path}:{line}", dict(zip(keys, cells, strict=False)), delimiter != ";")


def _json(path: Path, text: str, columns: Sequence[str]) -> Iterator[Row]:
    """One list of objects, or one object after another."""
    decoder = json.JSONDecoder(
        parse_int=str, parse_float=str, parse_constant=lambda _: None, object_pairs_hook=_object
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
        if isinstance(value, dict) and column_key(columns[0]) not in map(column_key, value):
            lists = [
                v for v in value.values() if isinstance(v, list) and v and isinstance(v[0], dict)
            ]
            value = lists[0] if len(lists) == 1 else value  # such as {"examples": [...]}
        if isinstance(value, list):
            yield from _objects(str(path), value, columns)
        else:
            yield _row(f"{path}:{line}", value, columns)


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for key, value in pairs:
        if key in found:
            raise CotbenchError(f'the key "{key}" is repeated')
        found[key] = value
    return found


def _objects(source: str, values: Sequence[Any], columns: Sequence[str]) -> Iterator[Row]:
    for number, value in enumerate(values, 1):
        yield _row(f"{source}, row {number}", value, columns)


def _row(place: str, value: Any, columns: Sequence[str]) -> Row:
    if not isinstance(value, dict):
        raise CotbenchError(f'{place}: expected an object with the key "{columns[0]}"')
    _check_columns(place, list(value), columns)
    return Row(place, {column_key(name): cell for name, cell in value.items()})


def _used(source: str, present: Sequence[str], columns: Sequence[str]) -> list[str]:
    _check_columns(source, present, columns)
    return [name for name in present if column_key(name) in map(column_key, columns)]


def _parquet(path: Path, columns: Sequence[str]) -> Iterator[Row]:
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
        values = file.read(_used(str(path), file.schema_arrow.names, columns)).to_pylist()
    except (ArrowException, OSError) as error:
        raise CotbenchError(f"{path}: not a readable Parquet file: {error}") from None
    return _objects(str(path), _with_names(values, file.schema_arrow.names), columns)


def _with_names(values: list[dict[str, Any]], present: Sequence[str]) -> list[dict[str, Any]]:
    """Columns that were not read still show in the first row, as they do in other formats."""
    return [dict.fromkeys(present) | values[0], *values[1:]]


def dataset_rows(
    name: str, config: str | None, split: str, revision: str | None, columns: Sequence[str]
) -> list[Row]:
    os.environ.setdefault("HF_UPDATE_DOWNLOAD_COUNTS", "0")
    import datasets

    try:
        dataset = datasets.load_dataset(name, config, split=split, revision=revision)
    except Exception as error:
        raise CotbenchError(f"cannot load the dataset {name}, split {split}: {error}") from None
    source = f"{name} ({split})"
    _check_count(source, len(dataset))
    used = dataset.select_columns(_used(source, dataset.column_names, columns))
    return list(_objects(source, _with_names(used.to_list(), dataset.column_names), columns))
