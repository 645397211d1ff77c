"""An Excel workbook's sheets as lines of cells, each as Excel shows it but unrounded."""

import warnings
import zipfile
from contextlib import closing
from datetime import datetime, time
from decimal import Decimal
from itertools import islice
from pathlib import Path
from typing import Any

from cotbench.core.errors import CotbenchError, unknown
from cotbench.files.text import MEBIBYTE
from cotbench.tasks.own.delimited import Lines

_MOST_COLUMNS = 1000


def read_sheets(
    path: Path, sheet: str | None, most_bytes: int, most_rows: int
) -> dict[str, list[tuple[int, list[str]]]]:
    import openpyxl

    try:
        with zipfile.ZipFile(path) as packed:
            if sum(each.file_size for each in packed.infolist()) > most_bytes:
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
                each
                for each in book.worksheets
                if each.title == sheet or (not sheet and each.sheet_state == "visible")
            ]
            return {each.title: list(islice(_lines(each), most_rows)) for each in chosen}
    except CotbenchError:
        raise
    except Exception as error:  # each part of the format has its own errors
        raise CotbenchError(f"{path}: not a readable Excel workbook: {error}") from None


def _lines(sheet: Any) -> Lines:
    sheet.reset_dimensions()  # some programs record too few
    for number, row in enumerate(sheet.iter_rows(), 1):
        if any(cells := list(map(_shown, row[:_MOST_COLUMNS]))):
            yield number, cells


def _shown(cell: Any) -> str:
    value = cell.value
    if isinstance(value, datetime) and value.time() == time():
        return value.date().isoformat()
    if isinstance(value, bool) or not isinstance(value, int | float):
        return "" if value is None else str(value)
    form = cell.number_format or ""
    scaled = 100 * value if "%" in form else value
    number = f"{Decimal(format(scaled, '.15g')):f}"
    return f"{number}%" if "%" in form else number.zfill(len(form) if set(form) == {"0"} else 0)
