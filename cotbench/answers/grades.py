"""Reading a judge's grade from its own last words. Where they leave doubt, there is none."""

import re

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
_ECHO_WORDS = 5  # a shorter sentence may be the reply's and the judge's own alike
_LAST = 2000  # characters


def read_grade(done: Completion, reply: str, scale: Grades | None) -> float | None:
    if done.truncated or done.refused:
        return None
    last = _last_sentence(without_thinking(done.text, prompted=False)[-_LAST:])
    if len(last.split()) >= _ECHO_WORDS and last in " ".join(reply.split()):
        return None
    return _number(last, scale) if scale else _yes_or_no(last)


def _last_sentence(text: str) -> str:
    def unquoted(found: re.Match[str]) -> str:
        """Only a grade that stands alone, or after a colon of the judge's, is its own."""
        line = text[: found.start()].rsplit("\n", 1)[-1]
        is_own = not text[: found.start()].strip() or re.fullmatch(
            r"\W*(?:final )?(?:grade|verdict)\W*", line, re.I
        )
        return found[0].strip("\"'“”`>") if is_own and len(found[0].split()) == 1 else " … "

    plain = _MARKUP.sub("", _QUOTATION.sub(unquoted, text))
    sentences = [each for each in _SENTENCE_END.split(plain) if re.search(r"[\w…]", each)]
    return " ".join(sentences[-1].split()).rstrip(".!) ") if sentences else ""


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
