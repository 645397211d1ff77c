"""Answers that are expressions, tuples, sets or intervals. Their normal form is tidied LaTeX."""

import re
from fractions import Fraction
from typing import Any
from unicodedata import normalize

import regex

from cotbench.answers.markup import EMOJI, POWER, closing_braces, with_plain_characters
from cotbench.answers.symbolic import equal_by_value
from cotbench.answers.values import NO_ANSWER, Found, plain_words

_DELIMITED = re.compile(r"\$\$(.+?)\$\$|(?<!\\)\$(.+?)(?<!\\)\$|\\\((.+?)\\\)|\\\[(.+?)\\\]", re.S)
_FUNCTION = r"(?:arc)?(?:sin|cos|tan|cot|sec|csc)h?|log|ln|exp"
_GREEK = "alpha|beta|gamma|delta|theta|lambda|sigma|omega|phi|pi"
_PROSE = re.compile(
    rf"(?<![\\\w{{])(?!(?:{_FUNCTION}|{_GREEK}|sqrt|inf|abs)[xyz]?(?![A-Za-z]))[A-Za-z]{{3,}}(?![^{{}}]*\}})"
)
_OPERATOR = re.compile(r"(?:times|plus|minus|over|divided|squared|cubed|root|[mb]illion)\b")
_WORDS = re.compile(r"\\(?:text\w*|mathrm|mbox)\s*\{([^{}]*)\}|([A-Za-z ]+|\([A-Za-z]\))")
_PLAIN_NUMBER = re.compile(r"-?\d{1,200}(?:\.\d{1,200})?")
_SIGNS = {
    **{"π": r"\pi ", "∞": r"\infty ", "×": r"\times ", "·": r"\cdot ", "−": "-", "±": r"\pm "},
    **{"≤": r"\le ", "≥": r"\ge ", "∪": r"\cup ", "°": r"^\circ ", "÷": "/", "–": "-"},
}
_OPERAND = r"\s*(?:\(((?:[^()]++|\((?1)\))*+)\)|(-?\d+(?:\.\d+)?|-?[a-zα-ω]))"
# Each turns a way of writing in plain text into LaTeX.
_REWRITES: list[tuple[str, Any]] = [
    (POWER + _OPERAND, lambda power: "^{" + (power[1] or power[2]) + "}"),
    (r"[⁰¹²³⁴-⁹⁺⁻ⁿⁱˣ]+", lambda power: "^{" + normalize("NFKC", power[0]) + "}"),
    (r"[₀-₉ₙ]+", lambda lowered: "_{" + normalize("NFKC", lowered[0]) + "}"),
    (r"[¼-¾⅐-⅞]", lambda part: r"\frac{" + normalize("NFKC", part[0]).replace("⁄", "}{") + "}"),
    (r"^(-?\d+) (\d+)/(\d+)$", r"\1\\frac{\2}{\3}"),
    (rf"(?:√|(?<![\\a-z])sqrt){_OPERAND}", r"\\sqrt{\1\2}"),
    (rf"[∛∜]{_OPERAND}", lambda root: rf"\sqrt[{3 if '∛' in root[0] else 4}]{{{root[1] or root[2]}}}"),
    (rf"(?<![\\A-Za-z{{])((?:{_FUNCTION})(?=[xyz]\b|[^A-Za-z}}])|(?:{_GREEK})\b)", r"\\\1 "),
    (rf"\\(?:left|right|displaystyle)(?![a-z])|(?<!\\)\$|\\[()\[\]](?<!\\\\.)|,\\!|\{{,\}}|[`{EMOJI}]", ""),
    (r"(?<=\d) ?([cmk]m|ft)\^\{?[23]\}?$", r" \\text{\1}"),
    (r"\\[dt]frac", r"\\frac"),
]  # fmt: skip


def _tidied(latex: str) -> str:
    for pattern, replacement in _REWRITES:
        latex = regex.sub(pattern, replacement, latex)
    return " ".join(latex.translate(str.maketrans(_SIGNS)).split()).rstrip(". ")


def gold(text: str) -> str | None:
    inner = with_plain_characters(last_box(text) or text)
    unescaped = re.sub(r"\\[{}]", "", inner)
    return _tidied(inner) if unescaped.count("{") == unescaped.count("}") else None


def last_box(text: str) -> str | None:
    boxes = list(re.finditer(r"\\(?:boxed|fbox)(?:\s*(\{)| ([^$]+?)\s*(?:\$|\.?$))", text))
    if not boxes or not boxes[-1][1]:
        return boxes[-1][2] if boxes else None
    end = closing_braces(text).get(boxes[-1].start(1))
    return text[boxes[-1].end() : end] if end else None


def stated(text: str, is_boxed: bool = False) -> Found | None:
    start = len(text) - len(text.lstrip(" \n:*"))
    if first := _DELIMITED.match(text, start):
        if re.match(r"\s*,?\s*or\b", text[first.end() :]):
            return NO_ANSWER
        more = re.match(r"(?:\s*(?:,|and|, and)\s*\$[^$]+\$)*", text[first.end() :])
        end = first.end() + (more.end() if more else 0)
        return Found(_tidied(re.sub(r"\$\s*,?\s*and\s*\$", "$, $", text[start:end])), start, end)
    if is_boxed and re.fullmatch(r"\s*(?:\\text\{)?(?:your )?(?:final )?answer\}?\s*", text, re.I):
        return None  # This only repeats the format that the prompt showed.
    masked = re.sub(POWER, lambda stars: "^" * len(stars[0]), text[start:])
    kept = re.split(r"</|<\Z|\*\*|,?\s+(?:because|since|which|where|so|as)\b", masked)[0]
    expression = text[start : start + len(kept)].rstrip(" \n.。" if is_boxed else " \n.!。")
    if (word := _PROSE.search(expression)) and word.start():  # What follows is a unit or a remark.
        if _OPERATOR.match(expression, word.start()):
            return NO_ANSWER
        expression = expression[: word.start()].rstrip(" (,")
    elif word and (inner := _DELIMITED.search(expression)):
        return Found(_tidied(inner[0]), start + inner.start(), start + inner.end())
    if re.search(r"\d\s+or\s", expression) and not is_boxed:
        return NO_ANSWER
    found = Found(_tidied(expression), start, start + len(expression))
    return found if re.search(r"\w", expression) else None


def concluded(sentence: str) -> Found | None:
    """Read a sentence that is all mathematics, or that ends with some."""
    if not _PROSE.search(sentence):
        return stated(sentence)
    lead = re.match(r".*\b(?:is|are|equals|get|gives)\s(?!.*\bnot\b)", sentence, re.S)
    rest = " " * lead.end() + sentence[lead.end() :] if lead else ""
    return stated(rest) if re.match(r"\s*[-$\\\d(\[]", rest) else None


def same(answer: str, gold: str) -> bool:
    if answer.replace(" ", "") == gold.replace(" ", ""):
        return True
    if _PLAIN_NUMBER.fullmatch(answer) and _PLAIN_NUMBER.fullmatch(gold):
        return Fraction(answer) == Fraction(gold)
    first, second = _WORDS.fullmatch(answer), _WORDS.fullmatch(gold)
    # As a product of letters, a word would equal its anagrams.
    if first and second and (first[1] or second[1] or _PROSE.search(gold)):
        return plain_words(first[1] or first[2] or "") == plain_words(second[1] or second[2] or "")
    return equal_by_value(answer, gold)
