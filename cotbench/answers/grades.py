"""Reading a judge's grade from the end of its reply. Any doubt means that there is no grade."""

import json
import re
from contextlib import suppress
from functools import partial
from typing import Any

from cotbench.answers.turn import without_thinking
from cotbench.core.completion import Completion
from cotbench.core.judge import Grades

_QUOTATION = re.compile(
    r'```.*?```|"[^"\n]*"|“[^”]*”|^[ \t]*>[^\n]*|(?<!\w)\'[^\'\n]*\'(?!\w)', re.S | re.M
)
_MARKUP = re.compile(r"\\boxed|\\text|</?[a-z_]{1,20}>|[*_`#$\[\]{}]", re.I)
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|\n")
_REPORTS = re.compile(r"\b(?:says|said|claims|states|tells|asks|instructs|wants|demands)\b", re.I)
_NAMED = (
    r"(?:grade|verdict|score|rating)(?: is| of| would be)?|(?:rate|give|grade|score) (?:it|this)"
)
_BEFORE_A_NUMBER = rf"^|:|\s[-–—]\s|\b(?:{_NAMED})(?: an?)?\b"
# "The sum is 4" is no grade, whereas little else "is yes".
_BEFORE_A_WORD = (
    rf"{_BEFORE_A_NUMBER}|[=,(–—]|\b(?:is|so|be|(?<!not )(?<!n't )say|therefore|thus|hence)\b"
)
_YES_OR_NO = re.compile(r"\b(yes|no)\b(?!\s+\w)", re.I)
_NUMBER = r"(-?\d+(?:\.\d+)?)"
_GRADE = r"(?:(?:my|final|overall) )*(?:grade|verdict|score|rating|answer|overall)"
_VALUE = r"(?:yes|no|[\d.]+(?: ?(?:/|out of) ?\d+)?)"
_ALONE = re.compile(_VALUE, re.I)
_STATEMENT = re.compile(rf"\W*{_GRADE}(?::| is) ?{_VALUE}", re.I)
_ASPECT = re.compile(rf"[^:]{{1,40}}: ?{_VALUE}", re.I)
_INTRODUCES_A_QUOTATION = re.compile(
    r"\b(?:reply|it)\b[^.]*\b(?:says|ends|contains|writes|reads|includes)\b[^.]*:$", re.I
)
_LONGEST_SENTENCE = 400  # Only this many characters of a sentence are looked at.
_ECHO_WORDS = 5  # A shorter sentence may be in both the reply and the judge's text by chance.
_TAIL_LENGTH = 2000  # Only this many characters at the end of the judge's text are read.


def read_grade(completion: Completion, reply: str, scale: Grades | None) -> float | None:
    if completion.truncated or completion.refused:
        return None
    text = without_thinking(completion.text, prompted=False)[-_TAIL_LENGTH:]
    grade_of = partial(_number, scale=scale) if scale else _yes_or_no
    if (fields := _as_json(text)) is not None:
        named = [str(value) for key, value in fields.items() if re.fullmatch(_GRADE, key, re.I)]
        return grade_of(named[0]) if len(named) == 1 else None
    lines = [
        " ".join(line.split()) for line in _unquoted(text).split("\n") if re.search(r"[\w…]", line)
    ]
    if not lines or (lines[1:] and _INTRODUCES_A_QUOTATION.search(lines[-2])):
        return None
    sentences = [
        _without_trailer(sentence)
        for line in lines
        for sentence in _SENTENCE_END.split(line)
        if _without_trailer(sentence)
    ]
    last = sentences[-1] if sentences else ""
    if len(last.split()) >= _ECHO_WORDS and last in " ".join(reply.split()):
        return None
    grade = grade_of(last)
    if _STATEMENT.fullmatch(last) or _ALONE.fullmatch(_without_trailer(lines[-1])):
        return grade
    # A remark, such as "Polite: yes", does not overrule a grade that was stated before it.
    stated = [
        *filter(_STATEMENT.fullmatch, sentences),
        *filter(_ALONE.fullmatch, map(_without_trailer, lines)),
    ]
    listed = sum(bool(_ASPECT.fullmatch(sentence)) for sentence in sentences[-2:]) == 2
    return None if listed or set(map(grade_of, stated)) - {grade} else grade


def _as_json(text: str) -> dict[str, Any] | None:
    with suppress(ValueError, RecursionError):
        if isinstance(parsed := json.loads(re.sub(r"^```\w*|```$", "", text.strip())), dict):
            return parsed
    return None


def _unquoted(text: str) -> str:
    def grade_or_ellipsis(quotation: re.Match[str]) -> str:
        """Keep a quoted grade only if it opens the text or follows a label such as "Grade:"."""
        before = text[: quotation.start()]
        is_the_judges = not before.strip() or re.fullmatch(
            rf"\W*{_GRADE}(?: is)?\W*", before.rsplit("\n", 1)[-1], re.I
        )
        return (
            quotation[0].strip("\"'“”`>")
            if is_the_judges and len(quotation[0].split()) == 1
            else " … "
        )

    return _MARKUP.sub("", _QUOTATION.sub(grade_or_ellipsis, text))


def _without_trailer(sentence: str) -> str:
    return re.sub(
        r"(?: stars?| points?| \((?:where|on a scale)[^()]*\))?[^\w?…]*$",
        "",
        sentence[-_LONGEST_SENTENCE:],
    )


def _closing_value(lead: str, value: str, sentence: str) -> re.Match[str] | None:
    """Match `lead` and `value` at the end of a sentence, unless it reports another's words."""
    return (
        None if _REPORTS.search(sentence) else re.search(rf"(?:{lead})\s*{value}$", sentence, re.I)
    )


def _yes_or_no(sentence: str) -> float | None:
    words = {word.lower() for word in _YES_OR_NO.findall(sentence)}
    opening = re.match(r"(?:(?:grade|verdict):\s*)?(yes|no)\s*[,;:–—-]\s", sentence, re.I)
    match = opening or _closing_value(_BEFORE_A_WORD, "(yes|no)", sentence)
    if not match or len(words) != 1 or re.search(r"\?$|\byes or no\b", sentence, re.I):
        return None
    return float(match[1].lower() == "yes")


def _number(sentence: str, scale: Grades) -> float | None:
    match = _closing_value(
        _BEFORE_A_NUMBER, rf"{_NUMBER}(?:\s*(?:/|out of)\s*{_NUMBER})?", sentence
    )
    if not match or re.search(r"\d\s*(?:[,–—-]|or)$", sentence[: match.start(1)].rstrip()):
        return None
    grade, out_of = float(match[1]), float(match[2] or scale[1])
    return grade if scale[0] <= grade <= scale[1] == out_of else None
