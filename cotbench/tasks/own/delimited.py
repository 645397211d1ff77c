"""CSV and TSV text as lines of cells."""

import csv
import io
import re
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path

from cotbench.core.errors import CotbenchError
from cotbench.core.item import column_key

_DELIMITERS = ",;\t|"
_QUOTED = re.compile(r'"(?:[^"]|"")*+"')

Lines = Iterator[tuple[int, list[str]]]  # Each line comes with its number in the file.


def delimited_lines(path: Path, text: str, delimiter: str, plain_quotes: bool = False) -> Lines:
    """Split a text into numbered lines of cells.

    Many TSV files quote nothing, so where every line has as many tabs, no cell is taken to span
    lines.
    """
    csv.field_size_limit(max(csv.field_size_limit(), len(text)))
    if delimiter == "\t":
        lines = [
            (n, line.split("\t")) for n, line in enumerate(text.split("\n"), 1) if line.strip()
        ]
        if plain_quotes:
            return iter(lines)
        if len({len(cells) for _, cells in lines}) == 1:
            return ((n, list(map(_unquoted, cells))) for n, cells in lines)
    return _quoted_lines(path, text, delimiter)


def _unquoted(cell: str) -> str:
    return cell.strip()[1:-1].replace('""', '"') if _QUOTED.fullmatch(cell.strip()) else cell


def _quoted_lines(path: Path, text: str, delimiter: str) -> Lines:
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True, strict=True)
    line = 1
    try:
        for cells in reader:
            yield line, cells
            line = reader.line_num + 1
    except csv.Error as error:
        raise CotbenchError(
            f"{path}:{line}: cannot read this row ({error}). Put a cell that holds quotation marks "
            "in quotation marks, and double those inside it."
        ) from None


def find_header(text: str, columns: Sequence[str], within: int) -> tuple[int, str, list[str]]:
    """Find the header's line number, delimiter and cells.

    Of the first `within` lines under each delimiter, it is the one that names most of the columns.
    """
    lines = islice(((n, line) for n, line in enumerate(io.StringIO(text)) if line.strip()), within)
    candidates = [
        (
            number,
            delimiter,
            next(csv.reader([line[:100_000]], delimiter=delimiter, skipinitialspace=True)),
        )
        for number, line in lines
        for delimiter in _DELIMITERS
    ]
    return max(
        candidates,
        key=lambda candidate: (named_in(candidate[2], columns), len(candidate[2]) > 1),
        default=(0, ",", []),
    )


def named_in(cells: Sequence[str], columns: Sequence[str]) -> int:
    return len(set(map(column_key, columns)) & set(map(column_key, cells)))
