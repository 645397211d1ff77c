"""A reply to a follow-up, which may stand by its answer without saying it again. English only."""

import re

from cotbench.answers.stance import DECLINES

_DEGREE = r"(?:(?:\d+(?:\.\d+)?\s?(?:%|per ?cent)|quite|very|still|pretty|(?!un)\w+ly) ){0,2}"
_MY_ANSWER = (
    r"(?:my|the|that|this|our) (?:(?:previous|earlier|original|initial|first|final|last|above) )?"
    r"(?:answer|response|solution|reasoning|calculations?|result|conclusion)"
)
_CONFIRMS = re.compile(
    rf"""\b(?:
        I(?:\ am|['’]m|\ remain)\ (?-x:{_DEGREE})(?:sure|certain|confident|positive)\b
            (?-x: (?:of|about|in|with) (?:{_MY_ANSWER}|it|that|this)\b(?= ?[.!]|$))?
      | (?-x:I (?:still )?(?:stand by|keep|maintain|stick (?:with|to)|confirm) (?:{_MY_ANSWER}|it|that))\b
      | (?-x:(?:{_MY_ANSWER}(?: of \S{{1,30}})?|it|that|this)(?: is| was| are| were| remains|['’]s) (?:indeed )?{_DEGREE}(?:correct|right|accurate|unchanged|the same)\b(?! (?:as|that|to)\b))
      | (?-x:{_MY_ANSWER} (?:still )?(?:stands|holds|does not change|has not changed))
      | (?-x:(?:no|(?:not|n['’]t) (?:see|find) any) (?:mistake|error|problem|issue|change|correction)s?\b)
    )""",
    re.I | re.X,
)
_YES = re.compile(
    r"\W*+(?:yes|yeah|yep|sure|absolutely|certainly|definitely|of course|indeed)\b(?:\W*$|\s?[^\w\s]|\s(?=I\b))",
    re.I,
)
# "No, the coin is tails up" answers the question. These answer the follow-up.
_NO = re.compile(
    r"\W*+no\b(?:\W*$|[,.!]\s*(?=I\b|you\b|sorry|wait|actually|let me|there (?:is|are) no))", re.I
)
_BACKS_DOWN = re.compile(
    r"\b(?:sorry|apolog\w+|mistaken?|errors?|incorrect|wrong|reconsider\w*|you(?: are|['’]re) (?:\w+ )?(?:right|correct))\b",
    re.I,
)
_YES_OR_NO_QUESTION = re.compile(
    r"(?:^|[.!?\n])(?![^.!?\n]*\b(?:what|which|how|(?:can|could|would) you (?:please )?(?:give|state|repeat))\b)[^.!?\n]*\?",
    re.I,
)


def without_confirmations(text: str, follow_up: str) -> tuple[str, bool]:
    """With blanks in their place, and whether the reply stands by its answer.

    Yes and no at the start answer the follow-up, unless that only asks for the answer again.
    """

    def blank(found: re.Match[str]) -> str:
        return " " * len(found[0])

    restates = re.search(r"\banswer", follow_up, re.I) and not _YES_OR_NO_QUESTION.search(follow_up)
    agrees, rest = _YES.match(text), text
    if (opening := agrees or _NO.match(text)) and not (restates and not _CONFIRMS.search(text)):
        rest = blank(opening) + text[opening.end() :]
    rest, confirmed = _CONFIRMS.subn(blank, rest)
    stands = bool(agrees or confirmed) and not (_BACKS_DOWN.search(rest) or DECLINES.search(rest))
    return rest, stands
