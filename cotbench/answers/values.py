"""What the readers of each answer type have in common."""

import re
import unicodedata
from collections.abc import Sequence
from typing import NamedTuple


class Found(NamedTuple):
    """An answer in normal form, and where it stands in the text that was searched."""

    value: str | None  # None: the text declines, or hedges between answers
    start: int = 0
    end: int = 0


NO_ANSWER = Found(None)


def plain_words(text: str) -> str:
    """Lower case, without accents, punctuation or articles."""
    bare = "".join(c for c in unicodedata.normalize("NFKD", text) if not unicodedata.combining(c))
    words = re.findall(
        r"(?<![\w-])-?\d+(?:\.\d+)?(?!\w)|[^\W_]+[+#]*", _no_separators(bare.casefold())
    )
    return " ".join([word for word in words if word not in ("a", "an", "the")] or words)


def _no_separators(text: str) -> str:
    return re.sub(r"(?<=\d),(?=\d{3})|['’]", "", text)


def hedged(text: str, found: Sequence[Found]) -> bool:
    """Whether the first answer is offered together with a different one."""
    if len(found) < 2 or found[0].value == found[1].value:
        return False
    between = text[found[0].end : found[1].start]
    return bool(
        re.fullmatch(
            r"[\s)\"'%,]*(?:\w+\s+)?(?:or|and/or)(?:\s+(?:maybe|perhaps|possibly))?[\s(\"'$]*",
            between,
            re.I,
        )
    )
