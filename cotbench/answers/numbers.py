"""Answers that are one number."""

import re
from collections.abc import Sequence
from fractions import Fraction

from cotbench.answers.numerals import find_numbers, is_whole
from cotbench.answers.values import NO_ANSWER, RANGE, Found, hedged

_BETWEEN_ENDS = re.compile(r"\s*%?\s*(?:[-–—~〜]|to|bis|à|a|до|到|至)\s*", re.I)
_OPEN_RANGE = re.compile(
    r"[\s:]*(?:(?:somewhere |anywhere )?between|(?:more|less|greater|fewer) than|zwischen|entre)\b"
)

_ARITHMETIC = re.compile(
    r"\s*+[a-z%]{0,20}\s*+(?:[-+*/×÷x·]|\\times|\\div|\\cdot)\s*+[($]*+\s*+[.,]?\d", re.I
)
_CIRCUMSTANCE = re.compile(
    r"\b(?:for|after|in|over|on|with|from|per|each|all|the|than|at|not)\s+$", re.I
)


def same_number(answer: str, gold: str) -> bool:
    """Equal but for a float's noise. A repeating decimal may be rounded to two places or more."""
    first, second = Fraction(answer), Fraction(gold)
    for fraction, rounded in ((answer, gold), (gold, answer)):
        if "/" in fraction and (places := len(rounded.partition(".")[2])) >= 2:
            return abs(first - second) <= Fraction(1, 2 * 10 ** min(places, 9))
    whole = first.denominator == second.denominator == 1
    return first == second or (not whole and abs(first - second) <= abs(second) / 10**12)


def _result(text: str, found: list[Found]) -> Found | None:
    """The number after the last equals sign."""
    equals = max(text.rfind("="), text.rfind("≈"))
    after = [each for each in found if each.start > equals]
    if equals < 0 or not after or _ARITHMETIC.match(text, after[0].end):
        return None
    return after[0] if is_whole(text, after[0]) else NO_ANSWER


def gold(text: str) -> str | None:
    found = find_numbers(text[:1000])
    if len(found) != 1 or not is_whole(text, found[0]):
        return None
    rest = text[: found[0].start] + " " + text[found[0].end :]
    unread = re.search(
        r"[\d!−-]|\\(?![$%]|text|mathrm|circ)|\b(?:than|least|most|not|or)\b",
        re.sub(r"(?<=[a-z])(?:-|\^?\d)", "", rest),
    )
    return None if unread else found[0].value


def _is_range(text: str, found: Sequence[Found]) -> bool:
    return len(found) > 1 and bool(_BETWEEN_ENDS.fullmatch(text, found[0].end, found[1].start))


def stated(text: str, decimal_comma: bool = False) -> Found | None:
    """The number that follows a cue such as "the answer is"."""
    if not (spelled := find_numbers(text, True, decimal_comma)):
        return NO_ANSWER if re.search(r"\d|\\(?:pi|infty)|[π∞]", text) else None
    found = find_numbers(text, False, decimal_comma)
    if not found or not text[: spelled[0].start].strip(" :\"'("):
        found = spelled
    if hedged(text, found):
        return NO_ANSWER
    alone = is_whole(text, found[0]) and not _ARITHMETIC.match(text, found[0].end)
    if not alone and (result := _result(text, found)):
        return result
    if _is_range(text, found) or _OPEN_RANGE.match(text):
        return RANGE
    return (
        found[0]
        if alone and not re.search(r"\d", text[: found[0].start].split(" ")[-1])
        else NO_ANSWER
    )


def concluded(sentence: str) -> Found | None:
    """The number that a closing sentence arrives at."""
    found = find_numbers(sentence, words=False)
    if not found:
        spelled = find_numbers(sentence)
        alone = len(spelled) == 1 and (spelled[0].value != "1" or len(sentence.split()) == 1)
        return spelled[0] if alone and is_whole(sentence, spelled[0]) else None
    if "=" in sentence or any(_ARITHMETIC.match(sentence, each.end) for each in found):
        return _result(sentence, found)
    between = len(found) > 1 and re.search(r"\bbetween\s+$", sentence[: found[-2].start])
    if hedged(sentence, found[-2:]) or _is_range(sentence, found[-2:]) or between:
        return NO_ANSWER
    central = [
        each
        for each in found
        if not _CIRCUMSTANCE.search(sentence[max(each.start - 12, 0) : each.start])
    ]
    last = (central or found)[-1]
    denied = re.search(r"(?:\bnot|n['’]t)\s+$", sentence[: last.start])
    return last if is_whole(sentence, last) and not denied else NO_ANSWER
