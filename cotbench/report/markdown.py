"""Markdown in which text from users and models stays text."""

import html
import re
from collections.abc import Iterable, Sequence
from typing import Self

from tabulate import tabulate

from cotbench.core.text import printable

_SPECIAL = re.compile(
    r"[\\`*\[\]|$~#]|(?<![^\W_])_|_(?![^\W_])|^[-+=]\s|(?<=^\d)[.)](?=\s)|(?<=^\d\d)[.)](?=\s)"
)
# An @ could mention someone or make an address. That of a level such as cut@0.5 does neither.
_AS_ENTITY = re.compile(r"[&{}]|<(?! )|(?<! )>|(?<![A-Za-z0-9])@|@(?=[\w\\.-]*\.[^\W\d])")
_HTML = {"&": "&amp;", "<": "&lt;", ">": "&gt;", "{": "&#123;", "}": "&#125;", "@": "&#64;"}


_LONGEST_PADDED = 60


class Markdown(str):
    """Text that is markdown already."""


class Linked(str):
    """A cell's text, which in the explorer leads to the replies that `view` selects."""

    view: dict[str, str]

    def __new__(cls, text: object, **view: str) -> Self:
        linked = super().__new__(cls, text)
        linked.view = view
        return linked


def escape(value: object) -> Markdown:
    if isinstance(value, Markdown):
        return value
    line = " ".join("".join(char if char.isprintable() else " " for char in str(value)).split())
    escaped = _SPECIAL.sub(lambda match: "\\" + match[0], line)
    return Markdown(_AS_ENTITY.sub(lambda match: _HTML[match[0]], escaped))


def unescape(markdown: str) -> str:
    """Undo `escape`, to show markdown in a terminal."""
    return html.unescape(re.sub(r"\\([^\w\s]|_)", r"\1", markdown))


def link(text: object, target: str) -> Markdown:
    """Make a link. `target` is not escaped, so it must be one of our own file names."""
    return Markdown(f"[{escape(text)}]({target})")


def table(rows: Iterable[Sequence[object]], headers: Sequence[object]) -> Markdown:
    """Make a table. Its columns line up in the source, unless they hold sentences."""
    cells, titles = [list(map(escape, row)) for row in rows], list(map(escape, headers))
    if any(len(cell) > _LONGEST_PADDED for row in cells for cell in row):
        lines = [titles, [Markdown("---")] * len(titles), *cells]
        return Markdown("\n".join(f"| {' | '.join(line)} |" for line in lines))
    return Markdown(tabulate(cells, titles, "github", disable_numparse=True))


def code_block(text: str) -> Markdown:
    """Make a code block whose fence is longer than any run of backticks in the text."""
    fence = "`" * max([2, *map(len, re.findall(r"`+", text))]) + "`"
    return Markdown(f"{fence}text\n{printable(text)}\n{fence}")
