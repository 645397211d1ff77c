"""The table, list or explanation with which a reply goes on after it has given its answer."""

import re
from itertools import takewhile

_ROW = re.compile(
    r"\s*+(?:\||[-*•+] |\d+[.)] |\W*+(?:[Oo]ption [A-J]\b|[A-J][).:]|[a-j]\))|[#*].{1,40}$(?<!\.)|[^\d.]{1,40}:\W*+$|$)"
)
_EXPLAINS = re.compile(
    r"^\W{0,9}(?:explanation|breakdown|reasoning|details|why\b.{0,30}|here(?:['’]s| is) (?:why|how).{0,30})[ *]*+(?:[:?]|$)",
    re.I | re.M,
)
SUMS_UP = re.compile(
    r"(?:^|[.,] )\W{0,9}(?:\d+\. )?(?:so|therefore|thus|hence)\b(?!.{0,30}(?:\bnot|n['’]t)\b)|\b(?:total|answer|result|sum)\W{0,9}(?:is\b|[:|=])",
    re.I | re.M,
)


def start_of_details(text: str, start: int) -> int | None:
    """Where the details start that end a text, unless they come to a conclusion of their own."""
    rows = list(takewhile(_ROW.match, reversed(text[start:].split("\n"))))
    cut = len(text) - len("\n".join(rows))
    if heading := _EXPLAINS.search(text, start + 1):
        cut = heading.start()
    elif len(list(filter(str.strip, rows))) < 2 or "=" in rows[0]:
        return None
    return None if SUMS_UP.search(text, cut) else cut
