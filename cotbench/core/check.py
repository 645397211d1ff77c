"""An assertion on a reply, from a suite or from an item's own row."""

import re
from dataclasses import dataclass

import regex

PASSES_CHECKS = "passes_checks"
CHECK_PREFIX = "check: "  # It starts the name of each check's own measure.
PLACEHOLDER = re.compile(r"\{\{\s*(\w+)\s*\}\}")


@dataclass(frozen=True)
class Check:
    name: str  # Checks with one name make one measure. It holds no text of a row.
    written: str  # This is the check as people read it.
    pattern: str | None = None  # The reply must hold a match. Placeholders stand for columns.
    schema: str | None = None  # The reply must be JSON that fits this schema, itself given as JSON.
    negated: bool = False


def literally(text: str) -> str:
    """A pattern that matches the text, with its placeholders kept."""
    parts = PLACEHOLDER.split(text)
    return "".join(
        "{{" + part + "}}" if place % 2 else re.escape(part) for place, part in enumerate(parts)
    )


def fault_in(pattern: str) -> str | None:
    """Say why a pattern with placeholders is no regular expression, if it is not."""
    try:
        regex.compile(PLACEHOLDER.sub("x", pattern))
    except (regex.error, RecursionError) as error:
        return str(error)
    return None
