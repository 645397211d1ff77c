"""Yes or no, in those words or as a verdict such as "does not seem plausible". English only."""

import re
from collections.abc import Iterator, Sequence

from cotbench.answers.markup import blanked
from cotbench.answers.stance import CONCLUDES, DOUBTS, TAKES_BACK
from cotbench.answers.values import NO_ANSWER, Found, hedged

Sentence = tuple[int, str]  # The number is its position in the reply.

_NEARBY = 200
_WORD = re.compile(
    r"""\b(?:
        (?P<no>no\b(?!\s+(?!because|since|as|or|and|it|the|he|she|they|i\b)[a-z])) | (?P<yes>yes)
      | (?P<verdict>(?P<approves>true|plausible)|false|untrue|implausible)
    )\b(?!,\ (?:I\ am|I['’]m)\ (?:\w+\ )?(?:sure|certain|confident)|,\ I\ apologi|,\ you(?:\ are|['’]re)\ right)""",
    re.X | re.I,
)
_GOLDS = dict.fromkeys(["yes", "y", "true", "1", "plausible"], "yes")
_GOLDS |= dict.fromkeys(["no", "n", "false", "0", "implausible"], "no")
_HALF_ANSWER = re.compile(
    r"\byes\s*(?:/|and)\s*no\b|\bpart(?:ial)?ly\s+(?:yes|no|true|false|plausible)\b|\bbut (?:\w+ ){0,2}not (?:certain|sure)\b",
    re.I,
)

# The words in these stretches say nothing for or against the verdict.
_NEUTRAL = re.compile(
    r"""["“][^"“”\n]*["”] | \([^()\n]*\) | (?<=\bnot),\ [\w\ ]{1,20}, | \bnot\ (?:only|just|merely)\b
      | \b(?:no|without(?:\ a)?|not|\w+n['’]t)\ doubt\b
      | \b(?:statement|claim|sentence|idea|assertion)\ that\b[^,;:.\n]*(?=\ (?:is|was|seems)\b)""",
    re.X | re.I,
)
_NEW_CLAUSE = re.compile(
    r"[,;:.!?\n—–]|\s-\s|\b(?:so(?!\s*$)|(?<!anything )but|and|yet|therefore(?!\s*$)|thus|hence|because|since|which|making|(?:al)?though|while)\b",
    re.I,
)
_NEGATION = re.compile(
    r"""\b(?:in\ no\ way|by\ no\ means|no\ longer|not|cannot|\w+n['’]t|never|neither|no|nothing|none|hardly|scarcely
        |unlikely|far\ from|anything\ but|less\ than|fails?\ to|impossible|doubt(?:ful)?)\b""",
    re.X | re.I,
)
_LINK = (
    r"(?:(?!necessarily)\w+ly|very|quite|too|so|that|at|all|even|therefore|be|been|to|an?|as|me|it|this"
    r"|(?:seem|sound|look|appear|hold|ring|make|strike|count|consider|deem|regard|call)\w*|find)"
)
_OPINION = r"(?:think|believe|feel|consider|find|call|make|the\ case|true)\b"
# What may stand between a negation and the verdict that it turns round.
_REACHES = re.compile(
    rf"""(?:not|\w+n['’]t|never)\ (?:\w+ly\ )?{_OPINION}(?:\s+[\w'’-]+){{0,12}}\s+
      | (?:wouldn['’]t\ say|doubt|doubtful|unlikely)(?:\s+[\w'’-]+){{0,12}}\s+
      | (?:{_NEGATION.pattern})(?:\s+{_LINK}\b)*+\s+
      | neither(?:\s+[\w'’-]+){{1,6}}\s+nor\s+""",
    re.X | re.I,
)
_UNDECIDED = re.compile(r"\b(?:if|whether|unless|less)\b(?! than\s*$)", re.I)
_WOULD = re.compile(r"\b(?:would|could|might)\b", re.I)
_PROVIDED = re.compile(r"\W*+(?:only )?(?:if|had)\b", re.I)

_VERSION = r"(?:sentence|statement|version|information|scenario|alternative)"
_AMENDED = (
    rf"\b(?:corrected|revised|amended|rewritten|modified|fixed|new)\ {_VERSION}|\bthis\ version"
)
_AMENDS = re.compile(
    rf"""{_AMENDED}
      | ^\W*+(?:\w+,\ )?(?:here(?:\ is|['’]s)\ )?(?:the\ |an?\ )?(?:more\ )?(?:correct|accurate|plausible|better)\ {_VERSION}
            (?:\W{{0,3}}:|\ (?:would|should|could|might|is)\b(?!\ that\ (?:it|this|the\ \w+)\ is\ (?:plausible|true)))
      | ^\W*+(?:corrected|revised|rewritten)\W{{0,3}}: | \bto\ make\ (?:it|this|the\ \w+)\ (?:more\ )?(?:plausible|true|correct)
      | \b(?:would|could)\ (?:only\ )?be\ (?:more\ )?(?:plausible|true)\ (?:only\ )?(?:if|to\ say)\b
      | ^\W*+(?:\w+,\ )?(?:by\ )?(?:replac|chang|swapp|substitut)ing\b.*\b(?:plausible|true)\b
      | ^\W*+(?:however|but|instead|by\ contrast),?\ ["“]""",
    re.X | re.I,
)
_ABOUT_THE_AMENDED = re.compile(_AMENDED, re.X | re.I)
_CONCEDES = re.compile(r"\W*+(?:\w+, )?it(?: is|['’]s) (?:true|plausible) that\b", re.I)
_TURNS = re.compile(r"\W*+(?:however|but|yet|still|that said|on the other hand)\b", re.I)
_OPENS_ON_A_VERDICT = re.compile(
    r"\W*+(?:(?:the|this|that) (?:sentence|statement|claim)|it|this|that)\b", re.I
)


def _verdict(text: str, word: re.Match[str]) -> Found | None:
    """Read a word such as "plausible" as yes or no.

    The result is None if the word is only supposed, or if a negation in its clause may or may not
    apply to it.
    """
    start = max(word.start() - _NEARBY, 0)
    lead = _NEUTRAL.sub(blanked, text[start : word.start()])
    clause = _NEW_CLAUSE.split(lead)[-1]
    if _UNDECIDED.search(clause) or (_WOULD.search(clause) and _PROVIDED.match(text, word.end())):
        return None
    negations = list(_NEGATION.finditer(clause))
    if not negations:
        return Found("yes" if word["approves"] else "no", *word.span())
    if len(negations) > 1 or not _REACHES.fullmatch(clause, at := negations[0].start()):
        return None
    return Found("no" if word["approves"] else "yes", word.start() - len(clause) + at, word.end())


def _find_answers(text: str) -> Iterator[Found]:
    for word in _WORD.finditer(text):
        if not word["verdict"]:
            yield Found(word.lastgroup, *word.span())
        elif found := _verdict(text, word):
            yield found


def _first_unless_hedged(text: str, answers: Sequence[Found]) -> Found | None:
    if hedged(text, answers) or _HALF_ANSWER.search(text):
        return NO_ANSWER
    return next(iter(answers), None)


def stated(text: str) -> Found | None:
    return _first_unless_hedged(text, list(_find_answers(text)))


def concluded(sentence: str) -> Found | None:
    answers = list(_find_answers(sentence))
    agree = len({answer.value for answer in answers}) == 1
    return _first_unless_hedged(sentence, answers) if agree else None


def _answer_values(sentence: str) -> set[str | None]:
    return {answer.value for answer in _find_answers(sentence)}


def gold(text: str) -> str | None:
    return _GOLDS.get(text.lower().rstrip("."))


def without_amendments(sentences: Sequence[Sentence]) -> list[Sentence]:
    """Drop the sentences after a "no" that say what would have been right.

    Such an amendment lasts until the reply concludes again.
    """
    kept, last, amending = [], set[str | None](), False
    for at, sentence in sentences:
        if TAKES_BACK.search(sentence) or DOUBTS.match(sentence):
            amending = False
        elif amending:
            amending = not CONCLUDES.match(sentence) or bool(_ABOUT_THE_AMENDED.search(sentence))
        elif last == {"no"}:
            amending = bool(_AMENDS.search(sentence))
        if not amending:
            kept.append((at, sentence))
            last = _answer_values(sentence) or last
    return kept


def deciding(sentences: Sequence[Sentence]) -> Sentence:
    """The sentence that decides the answer, which is empty if none does.

    It is the last, unless the first gives a verdict that the rest only explain.
    """
    (_, first), (last_at, last) = sentences[0], sentences[-1]
    values = [_answer_values(sentence) for _, sentence in sentences]
    verdicts = list(filter(None, values))
    if _CONCEDES.match(last) and verdicts[-2:] == [{"no"}, {"yes"}]:
        return last_at, ""
    opens = values[0] and _OPENS_ON_A_VERDICT.match(first) and not _CONCEDES.match(first)
    turns = (each.match(text) for _, text in sentences for each in (DOUBTS, CONCLUDES, _TURNS))
    moves_on = any(turns) or any(TAKES_BACK.search(text) for _, text in sentences)
    return sentences[0] if opens and len(verdicts) == 1 and not moves_on else sentences[-1]
