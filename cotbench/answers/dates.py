"""Dates in their usual spellings. With slashes the month comes first, as in the Date task."""

import re

from cotbench.answers.values import NO_ANSWER, Found, hedged

_MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
_MONTH = rf"(?P<month>{'|'.join(_MONTHS)})[a-z]*\.?"
_DAY = r"(?P<day>\d{1,2})(?:st|nd|rd|th)?"
_YEAR = r"(?P<year>\d{4})"
_SPELLINGS = [
    re.compile(rf"(?<![\w/]){spelling}(?![\d/])", re.I)
    for spelling in (
        rf"(?P<month>\d{{1,2}})\s?[/-]\s?(?P<day>\d{{1,2}})\s?[/-]\s?{_YEAR}",
        rf"{_YEAR}[/-](?P<month>\d{{1,2}})[/-](?P<day>\d{{1,2}})",
        rf"{_MONTH}\s+(?:the\s+)?{_DAY}(?:,\s*|\s+(?:of\s+)?){_YEAR}",
        rf"{_DAY}[\s-]+(?:of\s+)?{_MONTH},?[\s-]+{_YEAR}",
    )
]


def find_dates(text: str) -> list[Found]:
    found = []
    for match in (match for spelling in _SPELLINGS for match in spelling.finditer(text)):
        name, day = match["month"].lower(), int(match["day"])
        month = _MONTHS.index(name) + 1 if name in _MONTHS else int(name)
        found.append(Found(f"{month:02}/{day:02}/{match['year']}", *match.span()))
    return sorted(found, key=lambda each: each.start)


def stated(text: str) -> Found | None:
    found = find_dates(text)
    return NO_ANSWER if hedged(text, found) else next(iter(found), None)


def concluded(sentence: str) -> Found | None:
    found = find_dates(sentence)
    return NO_ANSWER if hedged(sentence, found[-2:]) else next(reversed(found), None)
