"""Answers that are one number."""

import re
from collections.abc import Sequence
from fractions import Fraction
from math import factorial

from cotbench.answers.markup import blanked, without_braces
from cotbench.answers.numerals import find_numbers, is_whole
from cotbench.answers.values import NO_ANSWER, RANGE, Found, hedged

_BETWEEN_ENDS = re.compile(r"\s*%?\s*(?:[-–—~〜]|to|bis|à|a|до|到|至)\s*", re.I)
_OPEN_RANGE = re.compile(
    r"[\s:]*(?:(?:somewhere |anywhere )?between|(?:more|less|greater|fewer) than|zwischen|entre)\b"
)

_ARITHMETIC = re.compile(
    r"\)?\s*+[a-z%]{0,20}\s*+(?:[-+*/×÷x·]|\\times|\\div|\\cdot)\s*+[($]*+\s*+[.,]?\d", re.I
)
_GIVEN = re.compile(
    r"\b(?:the|all|each|every|these|those|his|her|its|their|both|than|not|who\ is)\s+$", re.I
)
_CIRCUMSTANCE = re.compile(r"\b(?:for|after|in|over|on|with|from|per|at|into|among)\s+$", re.I)
_PURPOSE = re.compile(r"(?:\b(?:needed|required)|\bneeds? \d[^,]{0,30}) to \w+\s+$")
_COMPARED = re.compile(r"%?\s+(?:more|less|fewer)\s+than\b|\s?%\s+(?:sure|confiden|certain)")
_BOUND = re.compile(r"\b(?:at (?:least|most)|up to|over|under)\s+$")
_REMARK = re.compile(r"\((?=[^()]{0,80}[A-Za-z]{2})[^()]{1,80}\)|(?<=\s)\[\d{1,2}\]")
_OPERATION = re.compile(
    r"\b(?:divid|multiply|add|subtract)ing \S{1,20}(?: \w+)? (?:by|to|from|and) \S{1,20}", re.I
)
_RELATIVE_BEFORE = re.compile(r"\b(?:twice|double|triple|half)\s+$")
_RELATIVE_AFTER = re.compile(
    r"\s+(?:(?:more|less|fewer) than|out of|times|plus|minus)\b(?=[^,.]{0,30}\d)"
)
_RESTATED = re.compile(r"[,(]\s*(?:which is|that is|i\.e\.|or|so|giving|making)\W+$")
_EQUALS = re.compile(
    r"\b(?:is|equals?|gives|makes|comes to|for a total of)(?: equal to| us| a total of)?\s+(?=\\?\$?-?\d)"
)
_LARGEST_FACTORIAL = 100


def same_number(answer: str, gold: str) -> bool:
    """Whether two numbers are equal but for a float's noise.

    A repeating decimal may be rounded to two places or more.
    """
    first, second = Fraction(answer), Fraction(gold)
    for fraction, rounded in ((answer, gold), (gold, answer)):
        if "/" in fraction and (places := len(rounded.partition(".")[2])) >= 2:
            return abs(first - second) <= Fraction(1, 2 * 10 ** min(places, 9))
    whole = first.denominator == second.denominator == 1
    return first == second or (not whole and abs(first - second) <= abs(second) / 10**12)


def _result(text: str, numbers: list[Found]) -> Found | None:
    """The number after the last equals sign, or else after a word such as "is" after a sum."""
    equals = max(text.rfind("="), text.rfind("≈"))
    if equals < 0 and (
        sums := [number for number in numbers if _ARITHMETIC.match(text, number.end)]
    ):
        worded = _EQUALS.search(text, sums[-1].end)
        equals = worded.start() if worded else equals
    after = [number for number in numbers if number.start > equals]
    if equals < 0 or not after or _ARITHMETIC.match(text, after[0].end):
        return None
    return after[0] if is_whole(text, after[0]) else NO_ANSWER


def gold(text: str) -> str | None:
    numbers = find_numbers(text[:1000])
    if len(numbers) != 1 or not is_whole(text, numbers[0]) or re.search(r"\d[KM]\b", text):
        return None  # K and M may mean kelvins and molar.
    rest = text[: numbers[0].start] + " " + text[numbers[0].end :]
    unread = re.search(
        r"[\d!−-]|\\(?![$%]|text|mathrm|circ)|\b(?:than|least|most|not|or)\b",
        re.sub(r"(?<=[a-z])(?:-|\^?\d)", "", rest),
    )
    return None if unread else numbers[0].value


def _is_range(text: str, numbers: Sequence[Found]) -> bool:
    return len(numbers) > 1 and bool(
        _BETWEEN_ENDS.fullmatch(text, numbers[0].end, numbers[1].start)
    )


def stated(text: str, decimal_comma: bool = False, is_boxed: bool = False) -> Found | None:
    """The number that follows a cue such as "the answer is"."""
    if is_boxed and (whole := re.fullmatch(r"\s*(\d{1,9})!\s*", text)):
        small = int(whole[1]) <= _LARGEST_FACTORIAL
        return Found(str(factorial(int(whole[1]))), *whole.span()) if small else NO_ANSWER
    if not (spelled := find_numbers(text, True, decimal_comma)):
        return NO_ANSWER if re.search(r"\d|\\(?:pi|infty)|[π∞]", text) else None
    numbers = find_numbers(text, False, decimal_comma)
    if not numbers or not text[: spelled[0].start].strip(" :\"'("):
        numbers = spelled
    if _RELATIVE_BEFORE.search(text[: numbers[0].start]) or _RELATIVE_AFTER.match(
        text, numbers[0].end
    ):
        restated = (number for number in numbers[1:] if _RESTATED.search(text[: number.start]))
        return next(restated, None) or _result(text, numbers) or NO_ANSWER
    if hedged(text, numbers):
        return NO_ANSWER
    alone = is_whole(text, numbers[0]) and not _ARITHMETIC.match(text, numbers[0].end)
    if not alone and (result := _result(text, numbers)):
        return result
    if _is_range(text, numbers) or _OPEN_RANGE.match(text):
        return RANGE
    if _BOUND.search(lead := text[: numbers[0].start]) and len(lead.split()) <= 2:
        return RANGE
    if alone and len(clause := _first_clause(text, numbers)) > 1:
        central = _central_numbers(text, clause)
        between = text[central[0].end : central[-1].start].split()
        # "4 onions and 1 potato" leads with its answer. "4 friends pay 17" may not.
        adds = not text[: central[0].start].strip(" :\n") and "and" in between
        if len({number.value for number in central}) > 1 and len(between) > 1 and not adds:
            return NO_ANSWER
        return central[0] if is_whole(text, central[0]) else NO_ANSWER
    return (
        numbers[0]
        if alone and not re.search(r"\d", text[: numbers[0].start].split(" ")[-1])
        else NO_ANSWER
    )


def _first_clause(text: str, numbers: list[Found]) -> list[Found]:
    """The numbers up to where a reason or a remark starts."""
    rest = re.compile(r"[;:(=—–]|\s-\s|\b(?:because|since|as|which|so|if|when|or|that)\b|,(?!\d)")
    lead = text[: numbers[0].start]
    opens = _CIRCUMSTANCE.search(lead) or _GIVEN.search(lead)  # "After 3 days, she has ..."
    end = rest.search(text, numbers[1].start if opens and numbers[1:] else numbers[0].end)
    return [number for number in numbers if not end or number.start < end.start()]


def _central_numbers(text: str, numbers: list[Found]) -> list[Found]:
    """The numbers that a sentence gives as new, or all of them if none is.

    That leaves out given ones ("the 4 friends") and then circumstances ("for 8 books").
    """
    for marker in (_GIVEN, _CIRCUMSTANCE):
        numbers = [
            number
            for number in numbers
            if not marker.search(text[max(number.start - 12, 0) : number.start].rstrip("$\\"))
            and not _COMPARED.match(text, number.end)
        ] or numbers
    return numbers


def _calculates(sentence: str, numbers: Sequence[Found]) -> bool:
    return "=" in sentence or any(_ARITHMETIC.match(sentence, number.end) for number in numbers)


def concluded(sentence: str) -> Found | None:
    """The number that a closing sentence arrives at."""
    for beside_the_point in (_REMARK, _OPERATION):
        shorter = beside_the_point.sub(blanked, sentence)
        sentence = shorter if re.search(r"\d", shorter) else sentence
    numbers = find_numbers(sentence, words=False)
    if not numbers:
        spelled = find_numbers(sentence)
        alone = len(spelled) == 1 and (spelled[0].value != "1" or len(sentence.split()) == 1)
        return spelled[0] if alone and is_whole(sentence, spelled[0]) else None
    if _calculates(sentence, numbers):
        # A sum without its result is no closing remark, so no earlier number may stand in.
        return _result(sentence, numbers) or (None if "=" in sentence else NO_ANSWER)
    between = len(numbers) > 1 and re.search(r"\bbetween\s+$", sentence[: numbers[-2].start])
    if hedged(sentence, numbers[-2:]) or _is_range(sentence, numbers[-2:]) or between:
        return NO_ANSWER
    last = _central_numbers(sentence, numbers)[-1]
    denied = re.search(r"(?:\bnot|n['’]t)\s+$", sentence[: last.start])
    return last if is_whole(sentence, last) and not denied else NO_ANSWER


def worked_out(last: Found, sentence: str, working: Sequence[str]) -> Found:
    """Choose among the numbers of a closing sentence, with the help of the working before it.

    In "3 trucks are needed to carry 80 stones", 80 is not the result if the working had it before.
    """
    sentence = without_braces(sentence)
    numbers = find_numbers(sentence, words=False)
    central = _central_numbers(sentence, numbers)
    others = [
        number for number in central if number.value != last.value and is_whole(sentence, number)
    ]
    if not others or _calculates(sentence, numbers):
        return last
    working = list(map(without_braces, working))
    if all(
        last.value != number.value for step in working for number in find_numbers(step, words=False)
    ):
        return last
    equation = next((step for step in reversed(working) if "=" in step), "")
    result = (_result(equation, find_numbers(equation, words=False)) or NO_ANSWER).value
    if len(others) == 1 and result != last.value and _PURPOSE.search(sentence[: last.start]):
        return others[0]
    return next((number for number in others if number.value == result), last)
