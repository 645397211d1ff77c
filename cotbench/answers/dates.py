"""Dates in their usual spellings. With slashes the month comes first, as in the Date task."""

import re

from cotbench.answers.values import NO_ANSWER, RANGE, Found, hedged

MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
_MONTH = rf"(?P<month>{'|'.join(MONTHS)})[a-z]*\.?"
_DAY = r"(?P<day>\d{1,2})(?:st|nd|rd|th)?"
_YEAR = r"(?P<year>\d{4})"
_SHORT_YEAR = r"(?P<year>\d\d)"
_SPELLINGS = [
    re.compile(rf"(?<![\w/]){spelling}(?![\d/])", re.I)
    for spelling in (
        rf"(?P<month>\d{{1,2}})\s?[/-]\s?(?P<day>\d{{1,2}})\s?[/-]\s?{_YEAR}",
        rf"{_YEAR}[/-](?P<month>\d{{1,2}})[/-](?P<day>\d{{1,2}})",
        rf"{_MONTH}\s+(?:the\s+)?{_DAY}(?:,\s*|\s+(?:of\s+)?){_YEAR}",
        rf"{_DAY}[\s-]+(?:of\s+)?{_MONTH},?[\s-]+{_YEAR}",
        rf"(?P<month>\d{{1,2}})/(?P<day>\d{{1,2}})/{_SHORT_YEAR}",
        rf"{_DAY}-{_MONTH}-{_SHORT_YEAR}",
    )
]


def find_dates(text: str) -> list[Found]:
    dates = []
    for match in (match for spelling in _SPELLINGS for match in spelling.finditer(text)):
        name, day = match["month"].lower(), int(match["day"])
        month = MONTHS.index(name) + 1 if name in MONTHS else int(name)
        year = match["year"]
        century = "" if len(year) == 4 else "20" if int(year) < 30 else "19"  # Excel's rule
        dates.append(Found(f"{month:02}/{day:02}/{century}{year}", *match.span()))
    return sorted(dates, key=lambda date: date.start)


def stated(text: str) -> Found | None:
    dates = find_dates(text)
    between = text[dates[0].end : dates[1].start] if dates[1:] else ""
    if between.strip() in ("-", "–", "to", "and"):
        return RANGE
    return NO_ANSWER if hedged(text, dates) else next(iter(dates), None)


def concluded(sentence: str) -> Found | None:
    dates = find_dates(sentence)
    return NO_ANSWER if hedged(sentence, dates[-2:]) else next(reversed(dates), None)


def gold(text: str) -> str | None:
    dates = [str(date.value) for date in find_dates(text)]
    return dates[0] if len(dates) == 1 and int(dates[0][:2]) <= 12 else None
