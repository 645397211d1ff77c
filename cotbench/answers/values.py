"""What the readers of each answer type have in common."""

import re
import unicodedata
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import regex


class Found(NamedTuple):
    """An answer in normal form, and where it stands in the text that was searched."""

    value: str | None  # This is None if the text declines, or hedges between answers.
    start: int = 0
    end: int = 0


NO_ANSWER = Found(None)
# This differs from NO_ANSWER only by identity. It leaves an earlier answer standing.
RANGE = Found(None)

_ARTICLES = ("a", "an", "the")
_OR = re.compile(
    r"[\s)\"'%,]*+(?:\w+\s+)?(?:or|and/or|oder|ou|o|или|或者?|または|또는)(?:\s+(?:maybe|perhaps|possibly))?[\s(\"'$]*",
    re.I,
)
_TOKEN = regex.compile(
    r"""
      (?<![\w-])-?\d+(?:[./:]\d+)*(?!\w) | (?<![\w-])-(?=\p{L}\b)
    | [\p{L}\p{M}\p{N}]+(?:\#|-(?![\w-]|\s+\w))?
    | (?<=\b\w)\s?-\s?(?=\w\b) | [\p{Sm}\p{Sc}^%] | (?<=\w\s?)\*(?=\s?\w)
    """,
    regex.X,
)


def plain_words(text: str) -> str:
    """The text in lower case, without punctuation, articles, or accents on Latin letters.

    Signs stay, and so do the marks of other scripts, where they make another word.
    """
    decomposed = unicodedata.normalize("NFKD", text.casefold().replace("−", "-"))
    bare = unicodedata.normalize("NFC", re.sub(r"(?<=[a-z])[\u0300-\u036f]+", "", decomposed))
    bare = re.sub(r"(?<=\d),(?=\d{3})|['’]", "", bare)
    if not any(map(str.isalnum, bare)):
        return " ".join(regex.findall(r"[\p{Ps}\p{Pe}\p{Sm}\p{Sc}\p{So}]", bare))
    words = [token.strip() for token in _TOKEN.findall(bare)]
    pairs = pairwise([*words, ""])
    kept = (word for word, after in pairs if word not in _ARTICLES or not after[:1].isalnum())
    return " ".join(kept)


def hedged(text: str, answers: Sequence[Found]) -> bool:
    """Whether the first answer is offered together with a different one."""
    if len(answers) < 2 or answers[0].value == answers[1].value:
        return False
    return bool(_OR.fullmatch(text[answers[0].end : answers[1].start]))
