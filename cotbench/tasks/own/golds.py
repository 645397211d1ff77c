"""Numbers as people type them into an answer column."""

import re
from collections.abc import Sequence

from cotbench.errors import CotbenchError

_ONLY_WITH_COMMA = re.compile(
    r"(?<![\d,])\d+,(?:\d{1,2}|\d{4,})(?![\d,.])|\b0,\d|\d\.\d{3}[.,]\d|\d{4},\d"
)
_ONLY_WITH_POINT = re.compile(
    r"(?<![\d.])\d*\.(?:\d{1,2}|\d{4,})(?![\d,.])|\b0\.\d|\d,\d{3}[.,]\d|\d{4}\.\d"
)
_EITHER = re.compile(r"\d[.,]\d")
_GROUPING = re.compile(r"(?<=\d)[ '’\u00a0\u202f\u2009](?=\d{3}(?!\d)(?!/))")
_UNCLEAR = re.compile(r"^\(.*\d.*\)$|\d\s*[-−]$|\d\s?(?:k|K|M|bn)$|^[<>≤≥]")


def decimal_mark(answers: Sequence[str], point_is_usual: bool) -> str | None:
    """The mark that a file's answers show, or None where they leave it open."""
    comma, point = (any(map(each.search, answers)) for each in (_ONLY_WITH_COMMA, _ONLY_WITH_POINT))
    if comma != point:
        return "," if comma else "."
    return "." if point_is_usual and not comma else None


def plain_number(answer: str, mark: str | None) -> str:
    if _UNCLEAR.search(answer):
        raise CotbenchError(f'the answer "{answer:.60}" is unclear. Write it out, as in -5 or 5000')
    against = {",": _ONLY_WITH_POINT, ".": _ONLY_WITH_COMMA, None: _EITHER}[mark]
    if against.search(answer):
        raise CotbenchError(
            f'the decimal mark in "{answer:.60}" is in doubt. Use one mark throughout, and name it '
            'in the task with decimal: "." or decimal: ","'
        )
    grouped = _GROUPING.sub("", answer)
    return grouped.translate({ord("."): None, ord(","): "."}) if mark == "," else grouped
