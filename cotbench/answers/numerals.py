"""Numbers as people and models write them: where each stands, and its value."""

import re
import unicodedata
from decimal import Decimal
from fractions import Fraction
from math import prod

from cotbench.answers.dates import MONTHS
from cotbench.answers.languages import NUMBER_WORDS, SCALES
from cotbench.answers.values import Found

_WORD = "|".join(NUMBER_WORDS)
_SCALE = "|".join(sorted(SCALES, key=len, reverse=True))
_PARTS = {"half": 2, "halve": 2, "third": 3, "quarter": 4}
_PARTS |= {"fourth": 4, "fifth": 5, "eighth": 8, "tenth": 10}
_PART = f"(?:{'|'.join(_PARTS)})s?"
_SHORT_SCALES = {"k": 10**3, "m": 10**6, "b": 10**9}
_MAX_DIGITS = 200  # Anything longer is a model looping on a digit.
_MAX_EXPONENT = 400
_VULGAR = "¼½¾⅐⅑⅒⅓⅔⅕⅖⅗⅘⅙⅚⅛⅜⅝⅞"
_RAISED = str.maketrans("⁰¹²³⁴⁵⁶⁷⁸⁹⁻−", "0123456789--")
_MONEY = r"(?:\\?[$€£¥₹₩₽฿]\s?|\\(?=\d))?"
_SPACE = r"(?:\{,\}|,\\!|\\,|[ '’\u00a0\u202f\u2009])"
_POWER = (
    r"(?:\^|\*\*)(?:\{[-−]?\d{1,3}\}|\([-−]?\d{1,3}\)|[-−]?\d{1,3}(?!\d|\.\d))|⁻?[⁰¹²³⁴⁵⁶⁷⁸⁹]{1,3}"
)

_NUMBER = re.compile(
    rf"""
    (?P<sign>(?<![A-Za-z\d)])(?<![\d)]\s)[-−–](?={_MONEY}[\d.{_VULGAR}]|\\[dt]?frac)|\b(?:negative|minus)\s(?<!\d\sminus\s))?
    (?P<money>(?=\\?[$€£¥₹]))?{_MONEY}
    (?:
        (?:(?<!\d)(?P<whole>\d++)\s?(?=\\[dt]?frac|[{_VULGAR}]|(?<=\s)\d+/\d))?
        (?: \\[dt]?frac\s*(?:\{{\s*(?P<top>-?\d+)\s*\}}\s*\{{\s*(?P<bottom>\d+)\s*\}}|(?P<pair>\d\d)(?!\d))
          | (?<![\d.])(?P<over>\d++)[/⁄](?P<under>\d+)(?!\d|[./]\d)
          | (?P<vulgar>[{_VULGAR}]) )
      | (?<![A-Za-z\d^])
        (?: (?P<comma>(?<!\d,)(?:[1-9]\d{{0,2}}(?:(?:\.|{_SPACE})\d{{3}})+(?:,|\{{,\}})\d+|[1-9]\d{{0,2}}(?:\.\d{{3}}){{2,}}
                        |\d++(?:,|\{{,\}})(?:\d{{1,2}}|\d{{4,}})|0,\d+|\d{{4,}}+,\d+)(?!\d|[.,]\d))
          | (?P<digits>(?:\d{{1,3}}(?:(?:,\d\d)+(?=,\d{{3}}))?(?:(?:,|{_SPACE})\d{{3}}(?![\d/]))+|\d+)(?:\.\d+)?|(?<![\w.])\.\d+) )
        (?:e(?P<exponent>[-+]?\d{{1,3}})\b|\s*(?:[×x*·]|\\times|\\cdot)\s*10(?P<tens>{_POWER})|(?P<power>{_POWER}))?
        (?: (?P<scales>(?:\s?(?:{_SCALE})(?![a-zа-я])){{1,2}}) | (?P<short>(?-i:[kKM]|bn|(?(money)[mB]|(?!))))(?![\w/^+*=-])(?!\s*[-+*/=^]) )?
      | \b(?P<share>(?:{_WORD})[ -](?:{_PART})\b(?![\s-]+(?:grade|place|dollar)))
      | \b(?P<words>(?:{_WORD}|(?:half\ )?a(?=\ (?:{_SCALE}|dozen)\b))\b(?:(?:[ -]|(?<=[dn])\sand\s)(?:{_WORD}|{_SCALE}|dozen)\b){{0,12}})
        (?:\ point(?P<decimals>(?:\ (?:{_WORD})\b){{1,9}}))?
    )
    (?:\sand\s(?P<more>(?:a|{_WORD})[\s-](?:{_PART}))\b)?
    """,
    re.X | re.I,
)
_MONTH = f"(?:{'|'.join(MONTHS)})"
_PART_BEFORE = re.compile(
    rf"(?:\\(?!approx|boxed|fbox|,|!|Rightarrow|implies|to\b)[a-z]+[\s\[(]*|(?:[√∛±∓<≤≥≠^]|(?<![-=])>|\w_)[\s(]*"
    rf"|\b(?:sqrt|log|ln|sin|cos|tan|exp)\s*\(?|\b(?:root|square|cube|half) of\s|\d[.,:/]|(?:\bpi|π|\b[a-z])\s?/\s?|\b{_MONTH}-|\b[a-z]\s?(?:[+*]|\*\*)\s?)\s*$",
    re.I,
)
_PART_AFTER = re.compile(
    rf"""\s*(?:\^(?!\s*(?:\\circ|o\b))|\*\*\d|[π√∛±⁰¹²³⁴⁵⁶⁷⁸⁹]|\\(?:pi|sqrt|pm|[dt]?frac|log|ln|sin|cos|tan|choose)(?![a-z])|[α-λν-ψ](?![α-ωά-ώ])|(?:sin|cos|tan|log|ln)(?![a-z])|(?i:pi|sqrt|squared|cubed|factorial)\b)
      | [xyzinekKMB](?![\w-])(?!\s*\d)|bn\b|[eE][-+]?\d|[.,/]\d|:(?!00\b)\d|[ ]\d|\+(?!\s*\d)|\(\d|![\s]*[=/*]|\d|(?<=[万萬亿億千百만천백억])\s?\d
      | \s*[-+*/]\s*(?:[xyzin](?![\w-])|\\[a-z]|[π√]|pi\b|sqrt)|(?i:-{_MONTH}\b|[\s-](?:halves|half|thirds?|quarters?\sof|fourths?|fifths?|sixths?|eighths?|tenths?|point)\b(?![\s-]+(?:grade|place|dollar)))
    """,
    re.X,
)


def find_numbers(text: str, words: bool = True, decimal_comma: bool = False) -> list[Found]:
    """Find every number in a text, with its value and position.

    With `decimal_comma`, 1.250 is over a thousand and 1,250 is not. Other forms show by themselves
    which mark is the decimal one.
    """
    numbers = []
    for match in _NUMBER.finditer(text):
        is_wanted = words or not (match["words"] or match["share"])
        if is_wanted and (value := _value(match, decimal_comma)) is not None:
            value += _spelled_fraction(match["more"]) if match["more"] else 0
            numbers.append(Found(_normal_form(-value if match["sign"] else value), *match.span()))
    return numbers


def is_whole(text: str, number: Found) -> bool:
    """Whether a number stands by itself, and is not part of a root, a time of day or the like."""
    before = text[max(number.start - 16, 0) : number.start]
    return not (_PART_BEFORE.search(before) or _PART_AFTER.match(text, number.end))


def _value(match: re.Match[str], decimal_comma: bool) -> Fraction | None:
    if len(match[0]) > _MAX_DIGITS:
        return None
    if match["share"]:
        return _spelled_fraction(match["share"])
    if words := match["words"]:
        decimals = "".join(map(str, map(_spelled_integer, (match["decimals"] or "").split())))
        value = Fraction(f"{_spelled_integer(words)}.{decimals}")
        return value / 2 if words.lower().startswith("half") else value
    if digits := match["digits"] or match["comma"]:
        if match["comma"] or (decimal_comma and re.fullmatch(r"[1-9]\d{0,2}[.,]\d{3}", digits)):
            digits = re.sub(r",\\!|\\,|\.", "", digits).replace(",", ".")
        return _scaled(Fraction(re.sub(r"[^\d.]", "", digits)), match)
    if match["vulgar"]:
        top, bottom = unicodedata.normalize("NFKD", match["vulgar"]).split("⁄")
    else:
        parts = match["top"] or match["over"], match["bottom"] or match["under"]
        top, bottom = tuple(match["pair"] or parts)
    return int(match["whole"] or 0) + Fraction(int(top), int(bottom)) if int(bottom) else None


def _scaled(value: Fraction, match: re.Match[str]) -> Fraction | None:
    raised = (match["exponent"] or match["tens"] or match["power"] or "0").translate(_RAISED)
    exponent = int(re.sub(r"[^\d-]", "", raised))
    base = value if match["power"] else Fraction(10)
    if abs(exponent) * len(str(base)) > 2 * _MAX_EXPONENT or (not base and exponent <= 0):
        return None
    value = base**exponent * (1 if match["power"] else value)
    value *= _SHORT_SCALES.get((match["short"] or " ")[0].lower(), 1)
    scales = re.findall(_SCALE, match["scales"] or "", re.I)
    return value * prod(SCALES.get(word.lower(), 1) for word in scales)


def _spelled_fraction(words: str) -> Fraction:
    count, part = re.split(r"[\s-]", words.lower())
    return Fraction(_spelled_integer(count), _PARTS.get(part.removesuffix("s"), 1))


def _spelled_integer(words: str) -> int:
    total = group = 0
    for word in re.findall(r"\w+", words.lower()):
        if word in ("hundred", "dozen"):
            group *= 100 if word == "hundred" else 12
        elif word in SCALES:
            total, group = total + group * SCALES[word], 0
        else:
            group += NUMBER_WORDS.get(word, word == "a")
    return total + group


def _normal_form(value: Fraction) -> str:
    if value.denominator == 1:
        return str(value.numerator)
    decimal = Decimal(value.numerator) / value.denominator
    return f"{decimal:f}" if Fraction(decimal) == value else str(value)
