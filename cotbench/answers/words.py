"""Answers in words: yes or no, a string of letters, and free text."""

import re
import unicodedata

from cotbench.answers.dates import find_dates
from cotbench.answers.values import NO_ANSWER, Found, hedged, plain_words

_YES_NO = re.compile(
    r"""\b(?:
        (?P<no>no\b(?!\s+(?!because|since|as|or|and|it|the|he|she|they|i\b)[a-z])|false|untrue|implausible
               |(?:never|not\ the\ case\ that(?:\ \w+){1,9}?|not|\w+n['’]t)\s+(?:true|plausible))
      | (?P<yes>yes|true|plausible|(?:not|\w+n['’]t)\s+(?:false|implausible))
    )\b(?!,\ (?:I\ am|I['’]m)\ (?:\w+\ )?(?:sure|certain|confident)|,\ I\ apologi|,\ you(?:\ are|['’]re)\ right)""",
    re.X | re.I,
)
_GOLDS = dict.fromkeys(["yes", "y", "true", "1", "plausible"], "yes")
_GOLDS |= dict.fromkeys(["no", "n", "false", "0", "implausible"], "no")
_HALF_ANSWER = re.compile(
    r"\byes\s*(?:/|and)\s*no\b|\bpart(?:ial)?ly\s+(?:yes|no|true|false|plausible)\b|\bbut (?:\w+ ){0,2}not (?:certain|sure)\b",
    re.I,
)
_SPELLED_OUT = r"[^\W\d_](?:[\"']?(?:\s*[-,+]\s*|\s)[\"']?[^\W\d_]\b)+"
_LETTERS = re.compile(
    rf"[\s:\"'“‘(]*(?P<letters>{_SPELLED_OUT}|[^\W\d_]+)[\s\"'”’)]*(?P<rest>.*)", re.S
)
_QUOTED = re.compile(r"[\"“'‘]([^\W\d_](?:[^\W\d_]|[ ,-])*)[.,]?[\"”'’]")


def _yes_or_no(text: str) -> list[Found]:
    return [Found(match.lastgroup, *match.span()) for match in _YES_NO.finditer(text)]


def stated_yes_no(text: str) -> Found | None:
    found = _yes_or_no(text)
    if hedged(text, found) or _HALF_ANSWER.search(text):
        return NO_ANSWER
    return next(iter(found), None)


def concluded_yes_no(sentence: str) -> Found | None:
    said = {each.value for each in _yes_or_no(sentence)}
    return stated_yes_no(sentence) if len(said) == 1 else None


def _letters_at(match: re.Match[str], group: int | str) -> Found:
    return Found(only_letters(match[group]), *match.span(group))


def stated_letters(text: str) -> Found | None:
    match = _LETTERS.match(text)
    if match and re.match(r"or\b", match["rest"]):
        return NO_ANSWER
    if match and re.match(r"$|[.,;!(]|because|since|which", match["rest"]):
        return _letters_at(match, "letters")
    quoted = list(_QUOTED.finditer(text))
    return _letters_at(quoted[-1], 1) if quoted else None


def concluded_letters(sentence: str) -> Found | None:
    if re.search(r"\bletter of\b", sentence):  # a step, not the result
        return None
    lead = re.match(r".*(?:\b(?:is|gives?(?: us)?|get|yields?|be)\b|[:=])|", sentence, re.S)
    start = lead.end() if lead else 0
    return stated_letters(" " * start + sentence[start:])


def stated_text(text: str) -> Found | None:
    if not re.search(r"\w", text):  # such as a row of brackets
        signs = plain_words(text)
        return Found(signs, len(text) - len(text.lstrip()), len(text.rstrip())) if signs else None
    match = re.match(
        r"[\s:\"'“]*+(.+?)[\s\"'”.!。]*(?:$|(?:です|입니다)[.。]?\s*$|,?\s+(?:because|since)\b|,\s+(?:who|which|not|but not)\b|\s\()",
        text,
        re.S,
    )
    return Found(plain_words(match[1]), *match.span(1)) if match and plain_words(match[1]) else None


def concluded_text(sentence: str) -> Found | None:
    """A bare name, or what a closing sentence says that something is."""
    lead = re.match(r".*\b(?:is|was|are|were)\s", sentence)
    start = lead.end() if lead else 0
    return stated_text(" " * start + sentence[start:])


def yes_no_gold(text: str) -> str | None:
    return _GOLDS.get(text.lower().rstrip("."))


def only_letters(text: str) -> str:
    kept = (each for each in text if unicodedata.category(each)[0] in "LM")
    return unicodedata.normalize("NFC", "".join(kept)).casefold()


def same_text(answer: str, gold: str) -> bool:
    if answer == gold or not (dates := find_dates(gold)):
        return answer == gold
    whole = dates[0].end - dates[0].start == len(gold)
    return whole and [each.value for each in find_dates(answer)] == [dates[0].value]
