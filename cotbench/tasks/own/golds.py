"""Numbers and dates as people type them into an answer column."""

import re
from collections.abc import Sequence

from cotbench.core.errors import CotbenchError

_ONLY_WITH_COMMA = re.compile(
    r"(?<![\d,])\d+,(?:\d{1,2}|\d{4,})(?![\d,.])|\b0,\d|\d\.\d{3}[.,]\d|\d{4},\d"
)
_ONLY_WITH_POINT = re.compile(
    r"(?<![\d.])\d*\.(?:\d{1,2}|\d{4,})(?![\d,.])|\b0\.\d|\d,\d{3}[.,]\d|\d{4}\.\d"
)
_EITHER = re.compile(r"\d[.,]\d")
_GROUPING = re.compile(r"(?<=\d)[ '’\u00a0\u202f\u2009](?=\d{3}(?!\d)(?!/))")
_UNCLEAR = re.compile(r"^\(.*\d.*\)$|\d\s*[-−]$|\d\s?(?:k|K|M|bn)$|^[<>≤≥]")
_SHORT_DATE = re.compile(
    r"\b(\d{1,2})\s?[-/.]\s?(\d{1,2})\s?(?:[-/.]\s?(?=\d{4})|[/.])(\d{4}|\d\d)\b"
)


def decimal_mark(answers: Sequence[str], point_is_usual: bool) -> str | None:
    """The mark that a file's answers show, or None where they leave it open."""
    comma, point = (
        any(map(pattern.search, answers)) for pattern in (_ONLY_WITH_COMMA, _ONLY_WITH_POINT)
    )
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


def date_order(answers: Sequence[str], questions: Sequence[str]) -> str | None:
    """The order of day and month that a file shows, by a day above 12 or by asking for MM/DD."""
    dates = [match for match in map(_SHORT_DATE.search, answers) if match]
    day_first = any(int(match[1]) > 12 for match in dates)
    month_first = any(int(match[2]) > 12 for match in dates) or "MM/DD" in " ".join(questions)
    if day_first == month_first:
        return None
    return "day_first" if day_first else "month_first"


def plain_date(answer: str, order: str | None) -> str:
    if not (match := _SHORT_DATE.search(answer)):
        return answer
    first, second, year = match.groups()
    if order is None and int(first) != int(second):
        raise CotbenchError(
            f'the order of day and month in "{answer:.60}" is in doubt. Write dates as 2021-05-31, '
            "or set date_order: month_first or day_first in the task"
        )
    return f"{second}/{first}/{year}" if order == "day_first" else f"{first}/{second}/{year}"
