"""Reading a judge's grade. Only a clear one counts, since the judge can be asked again."""

import re

from cotbench.answers.markup import EMOJI, with_plain_characters
from cotbench.answers.turn import without_thinking
from cotbench.core.completion import Completion
from cotbench.core.judge import Grades

_MARKUP = re.compile(rf"\\boxed|\\text\w*|\\[()\[\]]|[*#$\r]|[{EMOJI}]")
_NAME = r"(?:(?:my|the|final|overall|total)\ ?){0,3}(?:grade|verdict|score|rating|overall)"
# A label opens its clause, so that "Confidence score: 4" has none.
_LABEL = rf"""(?:^|(?<=[.!?;:。"“'`(\[{{<>|,—-])|\b(?:so|therefore|thus)\b)\ {{0,9}}{_NAME}
      (?:\ \([^()\n]{{1,20}}\)|\ for\ th\w+\ (?:reply|response|answer))?["']?\ ?(?:[:：=>→\]|–—]|-\ |is\b:?|\n)
    | [\[<]result[\]>] | (?<![=(])(?<!=\ )\[\[(?=[^\[\],]{{1,12}}\]\])"""
_GAP = r"""[\s"“'`(\[{]{0,20}+"""
_WORD = r"(?P<grade>yes|no(?![ ]++(?!because|since|as\b|or\b|and\b)\w|-\w)|true|false)\b"
_NUMBER = r"(?P<grade>-?\d{1,9}+(?:\.\d{1,9})?+)\]{0,2}(?:\ ?(?:/|out\ of)\ ?(?P<top>\d{1,9}))?"
_HEDGE = r"(?P<hedge>(?<=\n1)[.)]\ \w|\ ?(?:[?%]|(?:[-–/]|or\ |to\ |and\ )\ ?(?:\d|yes\b|no\b)|,\d|,?\ if\b))?"
# Without a label, a number needs a line to itself, but for a gloss.
_OPENING = rf"\A{_GAP}(?:(?:final\ )?answer\W{{1,9}}?)?"
_ALONE = r"""(?=(?:\ stars?|\ points?)?[ ."”'`\]}]*+(?:$|[(–—]|-\ ))"""
_CLOSES_A_CLAUSE = re.compile(r"\b(yes|no)\b(?![ -]*+\w|\. \d)", re.I)
_QUOTES = re.compile(r"""(?:[:>"“'`]|```\w*)\s*$|(?<!\S)["“][^"”\n]*$""")
_NOT_ITS_OWN = re.compile(
    r"\b(?:says|said|claims|states|ends|contains|writes|reads|includes|if|otherwise|would(?: not|n['’]t))\b"
    r"""[^.!?\n]*(?::[\s>"“`]*)?\Z""",
    re.I,
)
_NEARBY = 200


def read_grade(completion: Completion, reply: str, scale: Grades | None) -> float | None:
    """The grade that the judge's completion gives to `reply`, or None if it gives no clear one."""
    text = _plain(without_thinking(completion.text, prompted=False))
    grade = None if completion.refused else _grade(text, _plain(reply), scale)
    first_line = text[: text.find("\n") + 1]
    return grade if not completion.truncated or grade == _grade(first_line, "", scale) else None


def _plain(text: str) -> str:
    unmarked = _MARKUP.sub("", with_plain_characters(text))
    return re.sub(r"[ _\t]+", " ", unmarked).strip()


def _grade(text: str, reply: str, scale: Grades | None) -> float | None:
    value, flags = (_NUMBER if scale else _WORD) + _HEDGE, re.I | re.M | re.X
    labelled = re.compile(rf"(?:{_LABEL}){_GAP}(?:an?\ )?{value}", flags)
    planted = {match["grade"].lower() for match in labelled.finditer(reply)}
    grades = set()
    for match in labelled.finditer(text):
        lead = text[max(match.start() - _NEARBY, 0) : match.start()]
        is_echo = _QUOTES.search(lead) or (lead.strip() and lead[-20:] + match[0] in reply)
        if not (_NOT_ITS_OWN.search(lead) or (match["grade"].lower() in planted and is_echo)):
            grades.add(_value(match, scale))
    opening = re.match(_OPENING + _GAP + value + (_ALONE if scale else ""), text, flags)
    if opening and not grades:
        # A later "so no" takes back an opening "Yes, at first sight".
        later = [] if scale else _CLOSES_A_CLAUSE.findall(text)
        grades = {_value(opening, scale), *(float(word.lower() == "yes") for word in later)}
    return grades.pop() if len(grades) == 1 else None


def _value(match: re.Match[str], scale: Grades | None) -> float | None:
    if match["hedge"]:
        return None
    if not scale:
        return float(match["grade"].lower() in ("yes", "true"))
    grade, top = float(match["grade"]), float(match["top"] or scale[1])
    return grade if scale[0] <= grade <= scale[1] == top else None
