"""What a spreadsheet, or an export to CSV, leaves in a cell in place of its value."""

import ast
import json
import re
from contextlib import suppress
from typing import Any

from cotbench.core.errors import CotbenchError

NOT_CALCULATED = "#NOT CALCULATED!"  # This stands for a formula whose value was not saved.
_FORMULA_ERROR = re.compile(
    r"#(?:DIV/0!|N/A|NAME\?|NULL!|NUM!|REF!|VALUE!|SPILL!|CALC!|ERROR!)|Err:5\d\d"
)
_NESTED = re.compile(r"""\s*(?:\{\s*["']|\[\s*(?:["'{]|\d+\s*\]\s*$))""")


class BrokenCellError(CotbenchError):
    pass


def without_errors(text: str, column: str) -> str:
    if text == NOT_CALCULATED:
        raise BrokenCellError(
            f'"{column}" holds a formula without its value. Open the workbook, and save it again.'
        )
    if _FORMULA_ERROR.fullmatch(text.strip()):
        raise BrokenCellError(
            f'"{column}" holds the spreadsheet error {text.strip()}. Mend its formula.'
        )
    return text


def unflattened(cell: Any) -> Any:
    """Parse a cell that holds a list or an object, written as JSON or as Python prints it."""
    if not (isinstance(cell, str) and _NESTED.match(cell)):
        return cell
    with suppress(ValueError, RecursionError):
        return json.loads(cell)
    with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        # numpy prints a list without commas, which Python would read as one joined text.
        if repr(value := ast.literal_eval(cell.strip())) == cell.strip():
            return value
    raise CotbenchError(
        f"cannot read the list or object {cell:.60}. Export the data as JSON Lines."
    )
