"""Blanking what is only layout. Each step keeps the length, so readings can point into the text."""

import re
from collections.abc import Iterator
from unicodedata import normalize

EMOJI = "\u2600-\u27bf\u2b50\U0001f1e6-\U0001faff"
# These stars raise to a power, as in Python. Any others make text bold.
POWER = r"(?<=[\dA-Za-zα-ω)])(?<!\bis)(?:\*\*| \*\* )(?=-?(?:[\d(]|[a-z]\b))"
_PLAIN_CHARACTERS = {
    **{ord(wide): ord(wide) - 0xFEE0 for wide in map(chr, range(0xFF03, 0xFF5E)) if wide not in "，：；？"},
    **str.maketrans("\u00a0\u2009\u202f\u3000‐‑⁄∕⋅∙∗", "    --//··*"),
}  # fmt: skip
# A joiner is part of the spelling in some scripts.
_INVISIBLE = re.compile(
    r"[\u00ad\u200b\u200e\u200f\u202a-\u202e\u2060-\u2069\ufe0f\ufeff]|(?<![^\0-\x7f])[\u200c\u200d]"
)
_MARKUP = re.compile(
    rf"(?P<power>{POWER})|(?=[>*_`\\~$<])(?:\*\*|(?<![^\n])>(?= )|__|`+|\\[()\[\]]|\\(?:text\w*|math\w+|left|right|q?quad|displaystyle)\b"
    r"|\\[ ;:]|(?<!\d)~|~(?!\s?\d)|\$(?![\d.]|-\d)|(?<![\w)\s])\*(?<!\*\*)|\*(?![\w(\s$*])|(?<=\s)\*(?=\w{1,40}\*)|\\(?=%)"
    r"|(?P<tag></?(?!(?i:answer|final_answer)>)[a-zA-Z_]{3,20}>|</(?i:answer|final_answer)>))"
)
_WRAPPED = re.compile(
    r"(<\|begin_of_box\|>)(.{1,200}?)(<\|end_of_box\|>)|(\[answer\])(.{1,200}?)(\[/answer\])"
    r"|(<(?:answer|result|solution|output|final)>)(\s{0,9}[^<\n]{1,40}\s{0,9})(</\w{5,8}>)"
    r"|(\|[ *]{0,9}(?:final )?answer[ *]{0,9}\|)([^|\n]{1,60})(\|)(?= *+(?:\n(?![ |]*:?--)|\Z))",  # a table's row
    re.I,
)
_UNSAID = re.compile(r"<\|\w{1,30}\|>|~~[^~\n]{1,60}~~")
_BRACES = re.compile(r"(\\[dt]?frac\s*\{[^{}]*\}\s*\{[^{}]*\}|\{,\}|\^\{-?\d+\})|[{}]")
_SENTENCE_END = re.compile(
    r"[\n。！？।]|[.!?](?<!\b[A-Z].)(?<!\bMr.)(?<!\bMrs.)(?<!\bDr.)(?<!\bSt.)(?<!\bRs.)(?<!\bJr.)(?<!\b(?:Mt|Ft|Ms|Sr).)(?<!\bGen.)(?<!\bProf.)(?<!\bapprox.)(?<!\bvs.)"
    r"(?<!\b(?:Jan|Feb|Mar|Apr|Jun|Jul|Aug|Sep|Oct|Nov|Dec).)(?<!\bSept.)[\"')]*+(?=\s|$)"
)
_WORD = re.compile(r"\w")


def blanked(match: re.Match[str]) -> str:
    return " " * len(match[0])


def with_plain_characters(text: str) -> str:
    """Replace look-alike characters, and move invisible ones to their word's end as spaces."""
    if "\n" not in text and text.count("  ") > 2:  # Its line breaks were turned into spaces.
        text = re.sub(r"(?<= ) (?=[A-Z#*|]|- )", "\n", text)
    text = re.sub("[⁰¹²³⁴-⁹]{1,9}⁄[₀-₉]+", lambda fraction: normalize("NFKC", fraction[0]), text)
    text = text.translate(_PLAIN_CHARACTERS)
    return re.sub(r"\S+", lambda word: _INVISIBLE.sub("", word[0]).ljust(len(word[0])), text)


def with_plain_wrappers(text: str) -> str:
    """Turn any wrapper around a short answer into a box. Blank special tokens and struck text."""

    def boxed(match: re.Match[str]) -> str:
        opening, inside, closing = filter(None, match.groups())
        return "\\boxed{".ljust(len(opening)) + inside + "}".ljust(len(closing))

    return _UNSAID.sub(blanked, _WRAPPED.sub(boxed, text))


def without_markup(text: str) -> str:
    """Blank Markdown, LaTeX and HTML markup. A tag becomes a line break, to end its sentence."""
    return _MARKUP.sub(lambda m: (m["power"] or ("\n" if m["tag"] else "")).ljust(len(m[0])), text)


def without_braces(text: str) -> str:
    return _BRACES.sub(lambda match: match[1] or " ", text)


def closing_braces(text: str) -> dict[int, int]:
    """Map the position of every opening brace that is closed to that of its closing brace."""
    pairs, opened = {}, []
    for brace in re.finditer(r"\\[{}]|[{}]", text):
        if brace[0] == "{":
            opened.append(brace.start())
        elif brace[0] == "}" and opened:
            pairs[opened.pop()] = brace.start()
    return pairs


def sentence_end(text: str, start: int, limit: int) -> int:
    """The position where the sentence ends that holds the first word after `start`."""
    content = _WORD.search(text, start, limit)
    end = _SENTENCE_END.search(text, content.start(), limit) if content else None
    return end.end() if end else limit


def sentences(text: str) -> Iterator[tuple[int, str]]:
    start = 0
    for end in [*(match.end() for match in _SENTENCE_END.finditer(text)), len(text)]:
        if _WORD.search(text, start, end):
            yield start, text[start:end]
        start = end
