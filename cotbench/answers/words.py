"""Answers in words: a string of letters, and free text."""

import re
import unicodedata

from cotbench.answers.dates import find_dates
from cotbench.answers.values import NO_ANSWER, Found, plain_words

_SPELLED_OUT = r"[^\W\d_](?:[\"']?(?:\s*[-,+]\s*|\s)[\"']?[^\W\d_]\b)+"
_LETTERS = re.compile(
    rf"[\s:\"'“‘(]*(?P<letters>{_SPELLED_OUT}|[^\W\d_]+)[\s\"'”’)]*(?P<rest>.*)", re.S
)
_QUOTED = re.compile(r"[\"“'‘]([^\W\d_](?:[^\W\d_]|[ ,-])*)[.,]?[\"”'’]")


def _letters_at(match: re.Match[str], group: int | str) -> Found:
    return Found(only_letters(match[group]), *match.span(group))


def stated_letters(text: str) -> Found | None:
    match = _LETTERS.match(text)
    if match and re.match(r"or\b", match["rest"]):
        return NO_ANSWER
    if match and re.match(r"$|[.,;!(]|because|since|which", match["rest"]):
        return _letters_at(match, "letters")
    quoted = list(_QUOTED.finditer(text))
    return _letters_at(quoted[-1], 1) if quoted else None


def concluded_letters(sentence: str) -> Found | None:
    if re.search(r"\bletter of\b", sentence):  # This is a step, not the result.
        return None
    lead = re.match(r".*(?:\b(?:is|gives?(?: us)?|get|yields?|be)\b|[:=])|", sentence, re.S)
    start = lead.end() if lead else 0
    return stated_letters(" " * start + sentence[start:])


def stated_text(text: str) -> Found | None:
    if not re.search(r"\w", text):  # The answer may be a row of brackets, for example.
        signs = plain_words(text)
        return Found(signs, len(text) - len(text.lstrip()), len(text.rstrip())) if signs else None
    match = re.match(
        r"[\s:\"'“]*+(.+?)[\s\"'”.!。]*(?:$|(?:です|입니다)[.。]?\s*$|,?\s+(?:because|since)\b|,\s+(?:who|which|not|but not)\b|\s\()",
        text,
        re.S,
    )
    return Found(plain_words(match[1]), *match.span(1)) if match and plain_words(match[1]) else None


def concluded_text(sentence: str) -> Found | None:
    """Read a bare name, or what a closing sentence says that something is."""
    lead = re.match(r".*\b(?:is|was|are|were)\s", sentence)
    start = lead.end() if lead else 0
    return stated_text(" " * start + sentence[start:])


def only_letters(text: str) -> str:
    kept = (character for character in text if unicodedata.category(character)[0] in "LM")
    return unicodedata.normalize("NFC", "".join(kept)).casefold()


def same_text(answer: str, gold: str) -> bool:
    if answer == gold or not (dates := find_dates(gold)):
        return answer == gold
    whole = dates[0].end - dates[0].start == len(gold)
    return whole and [date.value for date in find_dates(answer)] == [dates[0].value]
