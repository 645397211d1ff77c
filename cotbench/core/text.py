"""Text from users, models and servers, made safe for a terminal and a CI log."""

import re

# GitHub Actions obeys `::name::` at the start of a line, and `##[name]` anywhere.
_CI_COMMAND = re.compile(r"^([^\S\n]*:)(?=:)|(##)(?=\[)", re.M)


def printable(text: object) -> str:
    """Escape every control character but the line break, and defuse any CI command."""
    shown = "".join(
        char if char.isprintable() or char == "\n" else char.encode("unicode_escape").decode()
        for char in str(text)
    )
    return _CI_COMMAND.sub(lambda match: f"{match[0]} ", shown)


def one_line(text: object) -> str:
    return printable(" ".join(str(text).split()))
