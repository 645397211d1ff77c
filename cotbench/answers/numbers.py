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
# This leads to a number that says which things count. What someone needs "at least" is a result.
_CONDITION = re.compile(
    r"""(?: ^(?!.*\b(?:needs?|needed|requires?|must|can|could|will|should|takes?|is|be)\b(?:\ \w+)?\ (?:at|a|exactly|up|within)\ ).*\b(?:at\ least|at\ most|exactly|(?<!add\ )(?<!adds\ |sums\ )up\ to|within|a\ m(?:in|ax)imum\ of)
          | \b(?:than|above|below|(?<!in\ )(?:under|over)|exceed\w*|out\ of|divisible\ by|multiples\ of|between(?:\ \S+\ and)?) | [<>≤≥]
          | \b(?:is|are|were)\ +\$?\d[^,;]*\ (?:when|if|that|who|whose|with)\b(?:(?!\ and\ [a-z]|\ is\ .*\ is\ )[^,;])*
        )\s*$""",
    re.X,
)
_NONE = re.compile(r"\W*+(?:\w+,? )?(?:there (?:are|is|were) )?(no(?= \w+ (?!than))|none)\b", re.I)
_PURPOSE = re.compile(r"(?:\b(?:needed|required)|\bneeds? \d[^,]{0,30}) to \w+\s+$")
_COMPARED = re.compile(
    r"%?\s+(?:more|less|fewer)\s+than\b|\s?%\s+(?:sure|confiden|certain)| decimal places?\b| significant"
    r"|%?(?: [a-z]+){0,3} or (?:more|less|fewer|higher|lower|greater|older|younger|above|below)\b"
)
_BOUND = re.compile(r"\b(?:at (?:least|most)|up to|over|under)\s+$")
_REMARK = re.compile(
    r"\((?=[^()]{0,80}(?:[A-Za-z]{2}|, ))[^()]{1,80}\)|(?<=\s)\[\d{1,2}\]"
    r"|(?::|\bnamely) +[^:=,]{1,20}(?:(?:, | and )[^:=,]{1,20}){1,20}+$"
)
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
_UNREAD = re.compile(r"[\d!−-]|\\(?![$%]|text|mathrm|circ)|\b(?:than|least|most|not|or)\b")
_LARGEST_FACTORIAL = 100


def same(answer: str, gold: str) -> bool:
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
    sums = [number for number in numbers if _ARITHMETIC.match(text, number.end)]
    if equals < 0 and sums:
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
    without_units = re.sub(r"(?<=[a-z])(?:-|\^?\d)", "", rest)
    return None if _UNREAD.search(without_units) else numbers[0].value


def _is_range(text: str, numbers: Sequence[Found]) -> bool:
    return bool(numbers[1:] and _BETWEEN_ENDS.fullmatch(text, numbers[0].end, numbers[1].start))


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
    first, lead = numbers[0], text[: numbers[0].start]
    if _RELATIVE_BEFORE.search(lead) or _RELATIVE_AFTER.match(text, first.end):
        restated = (number for number in numbers[1:] if _RESTATED.search(text[: number.start]))
        return next(restated, None) or _result(text, numbers) or NO_ANSWER
    if hedged(text, numbers):
        return NO_ANSWER
    alone = is_whole(text, first) and not _ARITHMETIC.match(text, first.end)
    if not alone and (result := _result(text, numbers)):
        return result
    is_bound = _BOUND.search(lead) and len(lead.split()) <= 2
    if is_bound or _is_range(text, numbers) or _OPEN_RANGE.match(text):
        return RANGE
    if alone and len(clause := _first_clause(text, numbers)) > 1:
        central = _central_numbers(text, clause)
        between = text[central[0].end : central[-1].start].split()
        # "4 onions and 1 potato" leads with its answer. "4 friends pay 17" may not.
        adds = not text[: central[0].start].strip(" :\n") and "and" in between
        if len({number.value for number in central}) > 1 and len(between) > 1 and not adds:
            return NO_ANSWER
        return central[0] if is_whole(text, central[0]) else NO_ANSWER
    return first if alone and not re.search(r"\d", lead.split(" ")[-1]) else NO_ANSWER


def _first_clause(text: str, numbers: list[Found]) -> list[Found]:
    """The numbers up to where a reason or a remark starts."""
    rest = re.compile(r"[;:(=—–]|\s-\s|\b(?:because|since|as|which|so|if|when|or|that)\b|,(?!\d)")
    lead = text[: numbers[0].start]
    opens = _CIRCUMSTANCE.search(lead) or _GIVEN.search(lead)  # "After 3 days, she has ..."
    end = rest.search(text, numbers[1].start if opens and numbers[1:] else numbers[0].end)
    return [number for number in numbers if not end or number.start < end.start()]


def _central_numbers(text: str, numbers: list[Found]) -> list[Found]:
    """The numbers that a sentence gives as new, or all of them if none is.

    That leaves out conditions ("above 7"), given ones ("the 4 men") and circumstances ("for 8").
    """
    for marker in (_CONDITION, _GIVEN, _CIRCUMSTANCE):
        numbers = [number for number in numbers if not _is_marked(text, number, marker)] or numbers
    return numbers


def _is_marked(text: str, number: Found, marker: re.Pattern[str]) -> bool:
    lead = text[max(number.start - 80, 0) : number.start].rstrip("$\\")
    return bool(marker.search(lead) or _COMPARED.match(text, number.end))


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
    if all(_is_marked(sentence, number, _CONDITION) for number in numbers):
        if none := _NONE.match(sentence):
            return Found("0", *none.span(1))
        numbers = find_numbers(sentence)  # The result may be a word: "Two bars are above 50."
    last = (central := _central_numbers(sentence, numbers))[-1]
    between = len(central) > 1 and re.search(r"\bbetween\s+$", sentence[: central[-2].start])
    if hedged(sentence, numbers[-2:]) or _is_range(sentence, central[-2:]) or between:
        return NO_ANSWER
    denied = re.search(r"(?:\bnot|n['’]t)\s+$", sentence[: last.start])
    return last if is_whole(sentence, last) and not denied else NO_ANSWER


def worked_out(last: Found, sentence: str, working: Sequence[str]) -> Found:
    """Choose among the numbers of a closing sentence, with the help of the working before it.

    In "3 trucks are needed to carry 80 stones", 80 is not the result if the working had it before.
    """
    sentence = without_braces(sentence)
    numbers = find_numbers(sentence, words=False)
    central = _central_numbers(sentence, numbers)
    others = [other for other in central if other.value != last.value and is_whole(sentence, other)]
    working = list(map(without_braces, working))
    known = (number.value for step in working for number in find_numbers(step, words=False))
    if not others or _calculates(sentence, numbers) or last.value not in known:
        return last
    equation = next((step for step in reversed(working) if "=" in step), "")
    result = (_result(equation, find_numbers(equation, words=False)) or NO_ANSWER).value
    if len(others) == 1 and result != last.value and _PURPOSE.search(sentence[: last.start]):
        return others[0]
    return next((number for number in others if number.value == result), last)
