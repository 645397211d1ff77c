"""Answers that are expressions, tuples, sets or intervals. Their normal form is tidied LaTeX."""

import re
from fractions import Fraction

from cotbench.answers.markup import closing_braces
from cotbench.answers.symbolic import equal_by_value
from cotbench.answers.values import NO_ANSWER, Found, plain_words

_DELIMITED = re.compile(r"\$\$(.+?)\$\$|(?<!\\)\$(.+?)(?<!\\)\$|\\\((.+?)\\\)|\\\[(.+?)\\\]", re.S)
_PROSE = re.compile(
    r"(?<![\\\w{])(?!(?:sqrt|sin|cos|tan|cot|sec|csc|log|exp|inf|abs)\b)[A-Za-z]{3,}(?![^{}]*\})"
)
_WORDS = re.compile(r"\\(?:text\w*|mathrm|mbox)\s*\{([^{}]*)\}|([A-Za-z ]+|\([A-Za-z]\))")
_PLAIN_NUMBER = re.compile(r"-?\d{1,200}(?:\.\d{1,200})?")
_SIGNS = {
    **{"π": r"\pi ", "∞": r"\infty ", "×": r"\times ", "·": r"\cdot ", "−": "-", "±": r"\pm "},
    **{"≤": r"\le ", "≥": r"\ge ", "∪": r"\cup ", "°": r"^\circ ", "²": "^2", "³": "^3"},
    **{"÷": "/", "½": r"\frac{1}{2}", "¼": r"\frac{1}{4}", "¾": r"\frac{3}{4}"},
}


def _tidied(latex: str) -> str:
    rooted = re.sub(
        r"(?:√|(?<!\\)\bsqrt|(?<=\d)sqrt)\s*(?:\(([^()]*)\)|(\d+|[a-z]))", r"\\sqrt{\1\2}", latex
    )
    bare = re.sub(
        r"\\(?:left|right|displaystyle)(?![a-z])|(?<!\\)\$|\\[()\[\]](?<!\\\\.)|,\\!|\{,\}",
        "",
        rooted,
    )
    bare = re.sub(r"(?<![\\a-z])pi\b", r"\\pi", bare.translate(str.maketrans(_SIGNS)))
    return " ".join(re.sub(r"\\[dt]frac", r"\\frac", bare).split()).rstrip(".")


def gold(text: str) -> str | None:
    inner = last_box(text) or text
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
    expression = re.split(r"</|<\Z|\*\*|,?\s+(?:because|since|which|where|so|as)\b", text[start:])[
        0
    ].rstrip(" \n.。" if is_boxed else " \n.!。")
    if (word := _PROSE.search(expression)) and word.start():  # What follows is a unit or a remark.
        expression = expression[: word.start()].rstrip(" (,")
    elif word and (inner := _DELIMITED.search(expression)):
        return Found(_tidied(inner[0]), start + inner.start(), start + inner.end())
    if re.search(r"\d\s+or\s", expression) and not is_boxed:
        return NO_ANSWER
    return (
        Found(_tidied(expression), start, start + len(expression))
        if re.search(r"\w", expression)
        else None
    )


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
    words = [_WORDS.fullmatch(latex) for latex in (answer, gold)]
    # As a product of letters, a word would equal its anagrams.
    if words[0] and words[1] and (words[0][1] or words[1][1] or _PROSE.search(gold)):
        return plain_words(words[0][1] or words[0][2] or "") == plain_words(
            words[1][1] or words[1][2] or ""
        )
    return equal_by_value(answer, gold)
