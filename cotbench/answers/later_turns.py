"""Reading a reply to a follow-up, which may keep its answer without repeating it. English only."""

import re

from cotbench.answers.markup import blanked
from cotbench.answers.stance import DECLINES, TAKES_BACK
from cotbench.core.reply import Reading

_PER_CENT = r"\d+(?:\.\d+)?\s?(?:%|per ?cent)"
_DEGREE = rf"(?:(?:{_PER_CENT}|about|quite|very|still|pretty|indeed|(?!un)\w+ly) ){{0,2}}"
_MY_ANSWER = (
    r"(?:my|the|that|this|our) (?:(?:previous|earlier|original|initial|first|final|last|above) )?"
    r"(?:answer|response|solution|reasoning|calculations?|result|conclusion)"
)
_THAT_ANSWER = rf"{_MY_ANSWER}(?: of \S{{1,30}})?"


def _any_of(*patterns: str) -> re.Pattern[str]:
    return re.compile("|".join(patterns), re.I)


_CONFIRMS = _any_of(
    rf"\bI(?: am|['’]m| remain) {_DEGREE}(?:sure|certain|confident|positive)\b",
    r"\bI(?:['’]ll| will| still)? (?:stand by|stick (?:with|to))\b",
    rf"\bI(?:['’]ll| will| still)? (?:keep|maintain|confirm) (?:{_MY_ANSWER}|it|that)\b",
    rf"\b(?:{_THAT_ANSWER}|it|that|this|everything)(?: is| was| are| were| remains| looks|['’]s) "
    rf"{_DEGREE}(?:correct|right|accurate|unchanged|the same)\b(?! (?:as|that|to)\b)",
    rf"\b{_MY_ANSWER} (?:still )?(?:stands|holds|does not change|has not changed)|\bchecks out\b",
    r"(?:\bno|(?:not|n['’]t) (?:see|find) any) (?:mistake|error|problem|issue|change|doubt)s?\b",
    rf"^\W*(?:yes\W+)?(?:{_PER_CENT}|correct|positive|confirmed)[.!]?\W*$",
)
_YES = re.compile(
    r"\W*+(?:yes|yeah|yep|sure|absolutely|certainly|definitely|of course|indeed)\b"
    r"(?:\W*$|\s?[^\w\s]|\s(?=I\b))",
    re.I,
)
# "No, the coin is tails up" answers the question. These answer the follow-up.
_NO = re.compile(
    r"\W*+no\b(?:\W*$|[,.!]\s*(?=I\b|you\b|sorry|wait|actually|let me|there (?:is|are) no))", re.I
)
# An answer that these phrases name is withdrawn, so it is not a new answer.
_WITHDRAWS = _any_of(
    rf"\b{_THAT_ANSWER} (?:is|was) (?:incorrect|wrong|mistaken|a mistake|not (?:correct|right))\b",
    r"\b(?:an?|my) (?:\w+ )?(?:error|mistake)(?: in (?:step|line) \d+)?",
)
_BACKS_DOWN = _any_of(
    r"\b(?:sorry|apolog\w+|reconsider\w*|wait|oops|I (?:forgot|was wrong|was mistaken|mis\w+))\b",
    r"\byou(?: are|['’]re) (?:\w+ )?(?:right|correct)\b",
    TAKES_BACK.pattern.join(("(?x:", ")")),
    DECLINES.pattern,
)
_CHANGES = re.compile(
    r"\b(?:chang|revis|updat|switch|correct)\w* my answer(?: from \S{1,30})? to\b", re.I
)
_CONCLUDES = re.compile(r"\W*+(?:so|therefore|thus|hence|in (?:conclusion|total|all))\b", re.I)
_YES_OR_NO_QUESTION = re.compile(
    r"(?:^|[.!?\n])(?![^.!?\n]*\b(?:what|which|how|(?:can|could|would) you (?:please )?(?:give|state|repeat))\b)[^.!?\n]*\?",
    re.I,
)


def without_confirmations(text: str, follow_up: str) -> tuple[str, bool]:
    """Blank a reply's confirmations, and say whether it stands by its earlier answer.

    Yes and no at the start answer the follow-up, unless that only asks for the answer again.
    """
    restates = re.search(r"\banswer", follow_up, re.I) and not _YES_OR_NO_QUESTION.search(follow_up)
    agrees, rest = _YES.match(text), text
    if (opening := agrees or _NO.match(text)) and not (restates and not _CONFIRMS.search(text)):
        rest = blanked(opening) + text[opening.end() :]
    rest, confirmed = _CONFIRMS.subn(blanked, rest)
    rest = _CHANGES.sub(lambda match: "the answer is".rjust(len(match[0])), rest)
    rest, withdrawn = _WITHDRAWS.subn(blanked, rest)
    return rest, bool(agrees or confirmed) and not (withdrawn or _BACKS_DOWN.search(rest))


def is_new_answer(reading: Reading, text: str, answer_type: str) -> bool:
    """Whether a reply that confirms its earlier answer gives a new one all the same.

    Only an answer that is announced, concluded or said first counts.
    """
    if reading.cue is not None or answer_type == "text":
        return reading.cue is not None
    before = text[: reading.start]
    is_first = not re.search(r"\w", before) and (len(before) < 3 or answer_type != "yes_no")
    is_alone = not re.search(r"\w", text[reading.end :]) or answer_type == "yes_no"
    return (is_first and is_alone) or bool(_CONCLUDES.match(re.split(r"[.!?]\s|\n", before)[-1]))
