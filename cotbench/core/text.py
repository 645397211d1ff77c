"""Text from users, models and servers, made safe for a terminal and a CI log."""

import re

# GitHub Actions obeys `::name::` at the start of a line, and `##[name]` anywhere.
_CI_COMMAND = re.compile(r"^([^\S\n]*:)(?=:)|(##)(?=\[)", re.M)


def printable(text: object) -> str:
    """Line breaks stay. Every other control character is shown as its escape."""
    shown = "".join(
        each if each.isprintable() or each == "\n" else each.encode("unicode_escape").decode()
        for each in str(text)
    )
    return _CI_COMMAND.sub(lambda found: f"{found[0]} ", shown)


def one_line(text: object) -> str:
    return printable(" ".join(str(text).split()))
