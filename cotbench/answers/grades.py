"""Reading a judge's grade from its own last words. Where they leave doubt, there is none."""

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
_LONGEST = 400  # characters of a sentence that are looked at
_ECHO_WORDS = 5  # a shorter sentence may be the reply's and the judge's own alike
_LAST = 2000  # characters


def read_grade(done: Completion, reply: str, scale: Grades | None) -> float | None:
    if done.truncated or done.refused:
        return None
    text = without_thinking(done.text, prompted=False)[-_LAST:]
    grade_of = partial(_number, scale=scale) if scale else _yes_or_no
    if (fields := _as_json(text)) is not None:
        named = [str(value) for key, value in fields.items() if re.fullmatch(_GRADE, key, re.I)]
        return grade_of(named[0]) if len(named) == 1 else None
    lines = [
        " ".join(each.split()) for each in _unquoted(text).split("\n") if re.search(r"[\w…]", each)
    ]
    if not lines or (lines[1:] and _INTRODUCES_A_QUOTATION.search(lines[-2])):
        return None
    sentences = [_bare(each) for line in lines for each in _SENTENCE_END.split(line) if _bare(each)]
    last = sentences[-1] if sentences else ""
    if len(last.split()) >= _ECHO_WORDS and last in " ".join(reply.split()):
        return None
    grade = grade_of(last)
    if _STATEMENT.fullmatch(last) or _ALONE.fullmatch(_bare(lines[-1])):
        return grade
    # A remark, such as "Polite: yes", does not overrule a grade that was stated before it.
    stated = [
        *filter(_STATEMENT.fullmatch, sentences),
        *filter(_ALONE.fullmatch, map(_bare, lines)),
    ]
    listed = sum(bool(_ASPECT.fullmatch(each)) for each in sentences[-2:]) == 2
    return None if listed or set(map(grade_of, stated)) - {grade} else grade


def _as_json(text: str) -> dict[str, Any] | None:
    with suppress(ValueError, RecursionError):
        if isinstance(found := json.loads(re.sub(r"^```\w*|```$", "", text.strip())), dict):
            return found
    return None


def _unquoted(text: str) -> str:
    def own_or_left_out(found: re.Match[str]) -> str:
        """Only a grade that stands alone, or after the judge's own word for it, is its own."""
        before = text[: found.start()]
        is_own = not before.strip() or re.fullmatch(
            rf"\W*{_GRADE}(?: is)?\W*", before.rsplit("\n", 1)[-1], re.I
        )
        return found[0].strip("\"'“”`>") if is_own and len(found[0].split()) == 1 else " … "

    return _MARKUP.sub("", _QUOTATION.sub(own_or_left_out, text))


def _bare(sentence: str) -> str:
    return re.sub(
        r"(?: stars?| points?| \((?:where|on a scale)[^()]*\))?[^\w?…]*$", "", sentence[-_LONGEST:]
    )


def _ending(lead: str, value: str, sentence: str) -> re.Match[str] | None:
    """Not in what the sentence reports someone else to say."""
    return (
        None if _REPORTS.search(sentence) else re.search(rf"(?:{lead})\s*{value}$", sentence, re.I)
    )


def _yes_or_no(sentence: str) -> float | None:
    said = {each.lower() for each in _YES_OR_NO.findall(sentence)}
    opening = re.match(r"(?:(?:grade|verdict):\s*)?(yes|no)\s*[,;:–—-]\s", sentence, re.I)
    found = opening or _ending(_BEFORE_A_WORD, "(yes|no)", sentence)
    if not found or len(said) != 1 or re.search(r"\?$|\byes or no\b", sentence, re.I):
        return None
    return float(found[1].lower() == "yes")


def _number(sentence: str, scale: Grades) -> float | None:
    found = _ending(_BEFORE_A_NUMBER, rf"{_NUMBER}(?:\s*(?:/|out of)\s*{_NUMBER})?", sentence)
    if not found or re.search(r"\d\s*(?:[,–—-]|or)$", sentence[: found.start(1)].rstrip()):
        return None
    grade, out_of = float(found[1]), float(found[2] or scale[1])
    return grade if scale[0] <= grade <= scale[1] == out_of else None
