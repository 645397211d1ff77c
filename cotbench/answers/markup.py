"""Blanking what is only layout. Each step keeps the text's length, so readings can point into it."""

import re
from collections.abc import Iterator

_MARKUP = re.compile(
    r"(?=[*_`\\~$<])(?:\*\*(?!\d(?<=\d\*\*\d))|__|`+|\\[()\[\]]|\\(?:text\w*|math\w+|left|right|q?quad|displaystyle)\b"
    r"|\\[ ;:]|(?<!\d)~|~(?!\s?\d)|\$(?![\d.]|-\d)|(?<![\w)\s])\*(?<!\*\*)|\*(?![\w(\s$*])|(?<=\s)\*(?=\w{1,40}\*)|\\(?=%)"
    r"|<\|\w{1,30}\|>|(?P<tag></?(?!(?i:answer|final_answer)>)[a-zA-Z_]{3,20}>|</(?i:answer|final_answer)>))"
)
_BRACES = re.compile(r"(\\[dt]?frac\s*\{[^{}]*\}\s*\{[^{}]*\}|\{,\}|\^\{-?\d+\})|[{}]")
_SENTENCE_END = re.compile(
    r"[\n。！？।]|[.!?](?<!\b[A-Z].)(?<!\bMr.)(?<!\bMrs.)(?<!\bDr.)(?<!\bSt.)(?<!\bRs.)(?<!\bJr.)"
    r"(?<!\b(?:Jan|Feb|Mar|Apr|Jun|Jul|Aug|Sep|Oct|Nov|Dec).)(?<!\bSept.)[\"')]*+(?=\s|$)"
)
_WORD = re.compile(r"\w")


def without_markup(text: str) -> str:
    """A tag also ends a sentence."""
    return _MARKUP.sub(lambda found: ("\n" if found["tag"] else "").ljust(len(found[0])), text)


def without_braces(text: str) -> str:
    return _BRACES.sub(lambda found: found[1] or " ", text)


def closing_braces(text: str) -> dict[int, int]:
    """By the place of each opening one that is closed."""
    pairs, opened = {}, []
    for brace in re.finditer(r"\\[{}]|[{}]", text):
        if brace[0] == "{":
            opened.append(brace.start())
        elif brace[0] == "}" and opened:
            pairs[opened.pop()] = brace.start()
    return pairs


def sentence_end(text: str, start: int, limit: int) -> int:
    """Of the sentence whose first word is the first after `start`."""
    content = _WORD.search(text, start, limit)
    end = _SENTENCE_END.search(text, content.start(), limit) if content else None
    return end.end() if end else limit


def sentences(text: str) -> Iterator[tuple[int, str]]:
    start = 0
    for end in [*(match.end() for match in _SENTENCE_END.finditer(text)), len(text)]:
        if _WORD.search(text, start, end):
            yield start, text[start:end]
        start = end
