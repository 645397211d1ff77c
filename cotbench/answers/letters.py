"""Answers that are a string of letters."""

import re
import unicodedata

from cotbench.answers.markup import EMOJI
from cotbench.answers.values import NO_ANSWER, Found

_SPELLED_OUT = r"[^\W\d_](?:[\"']?(?:\s*[-,+]\s*|\s)[\"']?[^\W\d_]\b)+"
_LETTERS = re.compile(
    rf"\W*+(?P<letters>{_SPELLED_OUT}|[^\W\d_]+)[\s\"'”’){EMOJI}]*(?P<rest>.*)", re.S
)
_QUOTED = re.compile(r"[\"“'‘]([^\W\d_](?:[^\W\d_]|[ ,-])*)[.,]?[\"”'’]")


def _letters_at(match: re.Match[str], group: int | str) -> Found:
    return Found(gold(match[group]), *match.span(group))


def stated(text: str) -> Found | None:
    match = _LETTERS.match(text)
    if match and re.match(r"or\b", match["rest"]):
        return NO_ANSWER
    if match and re.match(r"$|[.,;!(]|because|since|which", match["rest"]):
        return _letters_at(match, "letters")
    quoted = list(_QUOTED.finditer(text))
    return _letters_at(quoted[-1], 1) if quoted else None


def concluded(sentence: str) -> Found | None:
    if re.search(r"\bletter of\b", sentence):  # This is a step, not the result.
        return None
    lead = re.match(r".*(?:\b(?:is|gives?(?: us)?|get|yields?|be)\b|[:=])|", sentence, re.S)
    start = lead.end() if lead else 0
    return stated(" " * start + sentence[start:])


def gold(text: str) -> str:
    kept = (character for character in text if unicodedata.category(character)[0] in "LM")
    return unicodedata.normalize("NFC", "".join(kept)).casefold()
