"""Numbers as models write them."""

import re
from decimal import Decimal
from fractions import Fraction

from cotbench.answers.values import NO_ANSWER, Found, hedged

_SMALL = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen "
    "fifteen sixteen seventeen eighteen nineteen"
)
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_WORDS = {word: value for value, word in enumerate(_SMALL.split())}
_WORDS |= {word: 10 * value for value, word in enumerate(_TENS.split(), start=2)}
_SCALES = {"hundred": 100, "thousand": 10**3, "million": 10**6, "billion": 10**9}
_WORD, _SCALE = "|".join(_WORDS), "|".join(_SCALES)
_MAX_DIGITS = 200  # longer is a model looping on a digit

_NUMBER = re.compile(
    rf"""
    (?P<sign>(?<![\w)])(?<![\d)]\s)[-−–](?=[$€£¥₹\\]{{0,2}}[\d.]|\\[dt]?frac)|\b(?:negative|minus)\s(?<!\d\sminus\s))?
    [$€£¥₹\\]{{0,2}}
    (?:
        (?:(?P<whole>\d+)\s?(?=\\|(?<=\s)\d+/\d))?
        (?: \\[dt]?frac\s*\{{\s*(?P<top>-?\d+)\s*\}}\s*\{{\s*(?P<bottom>\d+)\s*\}}
          | (?<![\d.])(?P<over>\d+)/(?P<under>\d+)(?!\d|[./]\d) )
      | (?<![A-Za-z\d^])
        (?P<digits>(?:\d{{1,3}}(?:(?:,|\{{,\}}|,\\!|\\,|[\u202f\u2009])\d{{3}}(?!\d))+|\d+)(?:\.\d+)?|(?<![\w.])\.\d+)
        (?:e(?P<exponent>[-+]?\d{{1,2}})\b|\s*(?:×|x|\\times)\s*10\^\{{?(?P<power>-?\d{{1,2}})\}}?)?
        (?:\s(?P<scale>{_SCALE})\b)?
      | \b(?P<words>(?:{_WORD})\b(?:(?:[ -]|(?<=[dn])\sand\s)(?:{_WORD}|{_SCALE})\b){{0,12}})
    )
    """,
    re.X | re.I,
)
_ARITHMETIC = re.compile(
    r"(?:\s*[a-z%]*\s*(?:[-+*/×÷x]|\\times|\\div|\\cdot)\s*[($]*\s*[\d.,]*\d\)?)+", re.I
)
_CIRCUMSTANCE = re.compile(
    r"\b(?:for|after|in|over|on|with|from|per|each|all|the|than|at)\s+$", re.I
)


def find_numbers(text: str, words: bool = True) -> list[Found]:
    found = []
    for match in _NUMBER.finditer(text):
        if (words or not match["words"]) and (value := _value(match)) is not None:
            found.append(Found(_written(-value if match["sign"] else value), *match.span()))
    return found


def _value(match: re.Match[str]) -> Fraction | None:
    if len(match[0]) > _MAX_DIGITS:
        return None
    if match["words"]:
        return Fraction(_spelled(match["words"]))
    if match["digits"]:
        value = Fraction(re.sub(r"[^\d.]", "", match["digits"]))
        value *= Fraction(10) ** int(match["exponent"] or match["power"] or 0)
        return value * _SCALES.get((match["scale"] or "").lower(), 1)
    top, bottom = int(match["top"] or match["over"]), int(match["bottom"] or match["under"])
    return int(match["whole"] or 0) + Fraction(top, bottom) if bottom else None


def _spelled(words: str) -> int:
    total = group = 0
    for word in re.findall(r"[a-z]+", words.lower()):
        if word == "hundred":
            group *= 100
        elif word in _SCALES:
            total, group = total + group * _SCALES[word], 0
        else:
            group += _WORDS.get(word, 0)
    return total + group


def _written(value: Fraction) -> str:
    if value.denominator == 1:
        return str(value.numerator)
    decimal = Decimal(value.numerator) / value.denominator
    return f"{decimal:f}" if Fraction(decimal) == value else str(value)


def same_number(answer: str, gold: str) -> bool:
    """Equal but for a float's noise. A repeating decimal may be rounded to two places or more."""
    first, second = Fraction(answer), Fraction(gold)
    for fraction, rounded in ((answer, gold), (gold, answer)):
        if "/" in fraction and (places := len(rounded.partition(".")[2])) >= 2:
            return abs(first - second) <= Fraction(1, 2 * 10 ** min(places, 9))
    whole = first.denominator == second.denominator == 1
    return first == second or (not whole and abs(first - second) <= abs(second) / 10**12)


def stated(text: str) -> Found | None:
    """The number that follows a cue such as "the answer is"."""
    found = find_numbers(text, words=False)
    spelled = find_numbers(text)
    if spelled and (not found or not text[: spelled[0].start].strip(" :\"'(")):
        found = spelled
    if not found:
        return None
    if hedged(text, found) or re.match(r"\s*between\b", text):
        return NO_ANSWER
    rest = text[found[0].end :]
    if sums := _ARITHMETIC.match(rest):
        return _result(text, found) or (NO_ANSWER if sums[0].strip()[0] in "+*×÷" else found[0])
    return found[0]


def _result(text: str, found: list[Found]) -> Found | None:
    """The number after the last equals sign."""
    equals = max(text.rfind("="), text.rfind("≈"))
    after = [each for each in found if each.start > equals]
    return after[0] if equals >= 0 and after and not _ARITHMETIC.match(text, after[0].end) else None


def concluded(sentence: str) -> Found | None:
    """The number that a closing sentence arrives at."""
    found = find_numbers(sentence, words=False)
    if not found:
        spelled = find_numbers(sentence)
        alone = len(spelled) == 1 and (spelled[0].value != "1" or len(sentence.split()) == 1)
        return spelled[0] if alone else None
    if "=" in sentence or any(_ARITHMETIC.match(sentence, each.end) for each in found):
        return _result(sentence, found)
    if hedged(sentence, found[-2:]):
        return NO_ANSWER
    central = [each for each in found if not _CIRCUMSTANCE.search(sentence[: each.start])]
    return (central or found)[-1]
