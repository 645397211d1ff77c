"""Answers in free text."""

import re

from cotbench.answers.dates import find_dates
from cotbench.answers.values import Found, plain_words

gold = plain_words


def stated(text: str) -> Found | None:
    if not re.search(r"\w", text):  # The answer may be a row of brackets, for example.
        signs = plain_words(text)
        return Found(signs, len(text) - len(text.lstrip()), len(text.rstrip())) if signs else None
    match = re.match(
        r"[\s:\"'“]*+(.+?)[\s\"'”.!。]*(?:$|(?:です|입니다)[.。]?\s*$|,?\s+(?:because|since)\b|,\s+(?:who|which|not|but not)\b|\s\()",
        text,
        re.S,
    )
    return Found(plain_words(match[1]), *match.span(1)) if match and plain_words(match[1]) else None


def concluded(sentence: str) -> Found | None:
    """Read a bare name, or what a closing sentence says that something is."""
    lead = re.match(r".*\b(?:is|was|are|were)\s", sentence)
    start = lead.end() if lead else 0
    return stated(" " * start + sentence[start:])


def same(answer: str, gold: str) -> bool:
    if answer == gold or not (dates := find_dates(gold)):
        return answer == gold
    whole = dates[0].end - dates[0].start == len(gold)
    return whole and [date.value for date in find_dates(answer)] == [dates[0].value]
