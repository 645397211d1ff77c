"""Markdown in which text from users and models stays text."""

import re
from collections.abc import Iterable, Sequence

from tabulate import tabulate

from cotbench.core.text import printable

_SPECIAL = re.compile(
    r"[\\`*\[\]|$~#]|(?<![^\W_])_|_(?![^\W_])|^[-+=]\s|(?<=^\d)[.)](?=\s)|(?<=^\d\d)[.)](?=\s)"
)
_HTML = {"&": "&amp;", "<": "&lt;", ">": "&gt;", "{": "&#123;", "}": "&#125;", "@": "&#64;"}


class Markdown(str):
    """Text that is markdown already."""


def escape(value: object) -> Markdown:
    if isinstance(value, Markdown):
        return value
    line = " ".join("".join(c if c.isprintable() else " " for c in str(value)).split())
    escaped = _SPECIAL.sub(lambda match: "\\" + match[0], line)
    return Markdown(re.sub(r"[&{}@]|<(?! )|(?<! )>", lambda match: _HTML[match[0]], escaped))


def table(rows: Iterable[Sequence[object]], headers: Sequence[object]) -> Markdown:
    cells = [list(map(escape, row)) for row in rows]
    return Markdown(tabulate(cells, list(map(escape, headers)), "github", disable_numparse=True))


def code_block(text: str) -> Markdown:
    """Its fence is longer than any run of backticks in the text."""
    fence = "`" * max([2, *map(len, re.findall(r"`+", text))]) + "`"
    return Markdown(f"{fence}text\n{printable(text)}\n{fence}")
