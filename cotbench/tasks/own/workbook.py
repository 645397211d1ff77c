"""An Excel workbook's sheets as lines of cells, each as Excel shows it but unrounded."""

import re
import warnings
import zipfile
from collections import defaultdict
from contextlib import closing
from datetime import datetime, time
from decimal import Decimal
from itertools import islice
from pathlib import Path
from typing import Any

from cotbench.core.errors import CotbenchError, unknown
from cotbench.files.text import MEBIBYTE
from cotbench.tasks.own.cells import NOT_CALCULATED
from cotbench.tasks.own.delimited import Lines

_MOST_COLUMNS = 1000
# This matches the literal text in a number format, which scales nothing.
_LITERAL = re.compile(r'"[^"]*"|[\\_*].|\[[^\]]*\]')


def read_sheets(
    path: Path, sheet: str | None, most_bytes: int, most_rows: int
) -> dict[str, list[tuple[int, list[str]]]]:
    import openpyxl

    try:
        with zipfile.ZipFile(path) as packed:
            if sum(member.file_size for member in packed.infolist()) > most_bytes:
                raise CotbenchError(
                    f"{path}: unpacks past the limit of {most_bytes // MEBIBYTE} MiB"
                )
        with (
            warnings.catch_warnings(action="ignore"),
            closing(openpyxl.load_workbook(path, read_only=True, data_only=True)) as book,
        ):
            if sheet is not None and sheet not in book.sheetnames:
                raise CotbenchError(f"{path}: {unknown('sheet', sheet, book.sheetnames)}")
            chosen = [
                worksheet
                for worksheet in book.worksheets
                if worksheet.title == sheet or (not sheet and worksheet.sheet_state == "visible")
            ]
            return {
                worksheet.title: list(islice(_lines(worksheet), most_rows)) for worksheet in chosen
            }
    except CotbenchError:
        raise
    except Exception as error:  # Each part of the format has its own errors.
        raise CotbenchError(f"{path}: not a readable Excel workbook: {error}") from None


def _lines(sheet: Any) -> Lines:
    """Yield a sheet's numbered lines. A cell merged downwards belongs to each of its rows."""
    sheet.reset_dimensions()  # Some programs record too few rows or columns.
    merged, uncalculated = _merged_and_uncalculated(sheet)
    # For each column, this holds the last row that its merged cell spans, and the text.
    above: dict[int, tuple[int, str]] = {}
    for number, row in enumerate(sheet.iter_rows(), 1):
        cells = {
            column: _displayed_text(cell) for column, cell in enumerate(row[:_MOST_COLUMNS], 1)
        }
        cells |= dict.fromkeys(uncalculated[number], NOT_CALCULATED)
        if any(cells.values()):
            above = {column: span for column, span in above.items() if span[0] >= number}
            for columns, last in merged[number]:
                above |= dict.fromkeys(columns, (last, cells.get(columns[0], "")))
            cells |= {column: text for column, (_, text) in above.items()}
            width = min(max(cells), _MOST_COLUMNS)
            yield number, [cells.get(column, "") for column in range(1, width + 1)]


def _merged_and_uncalculated(
    sheet: Any,
) -> tuple[dict[int, list[tuple[range, int]]], dict[int, list[int]]]:
    """Find the merged cells and the formulas without a value, by row.

    They are read from the XML, because openpyxl drops them as it streams.
    """
    from openpyxl.utils.cell import coordinate_to_tuple, range_boundaries
    from openpyxl.xml.functions import iterparse

    merged, uncalculated = defaultdict(list), defaultdict(list)
    with sheet._get_source() as source:
        for _, element in iterparse(source):
            tag = element.tag.rpartition("}")[2]
            if tag == "mergeCell":
                left, first, right, last = range_boundaries(element.get("ref"))
                if first < last and left <= _MOST_COLUMNS:
                    merged[first].append((range(left, min(right, _MOST_COLUMNS) + 1), last))
            elif tag == "c" and element.find("{*}f") is not None:
                if not element.findtext("{*}v") and element.get("t") != "str":
                    row, column = coordinate_to_tuple(element.get("r"))
                    uncalculated[row].append(column)
            elif tag == "row":
                element.clear()
    return merged, uncalculated


def _displayed_text(cell: Any) -> str:
    value = cell.value
    if isinstance(value, datetime) and value.time() == time():
        return value.date().isoformat()
    if isinstance(value, bool) or not isinstance(value, int | float):
        return "" if value is None else str(value)
    form = _LITERAL.sub("", cell.number_format or "")
    scaled = 100 * value if "%" in form else value
    number = f"{Decimal(format(scaled, '.15g')):f}"
    return f"{number}%" if "%" in form else number.zfill(len(form) if set(form) == {"0"} else 0)
