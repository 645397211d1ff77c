"""Answers in JSON: fenced or not, with single quotes, or cut off after the answer."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

# The first of these keys that an object has gives its answer.
_ANSWER_KEYS = "finalanswer", "answer", "correctanswer", "finalresult", "result", "choice", "label"
_OTHER_KEYS = re.compile(
    r"reason|rational|explan|think|thought|step|analys|confiden|work|justif|evidence|error|question|note"
)
_OPENING = re.compile(r"""\{\s*+(?:["'][^"'\n]{1,60}["']|(?i:answer|reasoning))\s*:""")
_TOKEN = re.compile(
    r"""(?P<string>"(?:[^"\\]|\\.)*+"?|'(?:[^'\\]|\\.)*+'?)|(?P<mark>[{}\[\]:,])"""
    r"""|(?P<bare>[^\s{}\[\]:,"'](?:[^\n{}\[\]:,"]|(?<=\d),(?=\d{3}\b))*+)""",
    re.S,
)
_FENCE = re.compile(r"[\s`\[\]]*+(?:json)?[\s`\[\]]*+", re.I)


class Field(NamedTuple):
    depth: int
    key: str
    value: str | None  # This is None if the value is null, is cut off, or is several values.
    start: int = 0
    end: int = 0


class Structured(NamedTuple):
    answer: Field | None  # None where no key announces one
    start: int
    end: int


def json_objects(text: str) -> Iterator[Structured]:
    position = 0
    while opening := _OPENING.search(text, position):
        fields, position = _fields(text, opening.start())
        alone = _FENCE.fullmatch(text, 0, opening.start()) and _FENCE.fullmatch(text, position)
        yield Structured(_answer_field(fields, bool(alone)), opening.start(), position)


def _answer_field(fields: list[Field], alone: bool) -> Field | None:
    """The field that holds the answer.

    If the reply is nothing but the object and that has only one result, its key may be anything.
    """
    named = [field for field in reversed(fields) if field.key in _ANSWER_KEYS]
    if named:
        return min(named, key=lambda field: (field.depth, _ANSWER_KEYS.index(field.key)))
    results = [field for field in fields if field.depth == 1 and not _OTHER_KEYS.search(field.key)]
    return results[0] if alone and len(results) == 1 else None


def _fields(text: str, start: int) -> tuple[list[Field], int]:
    """The fields of one object at any depth, and where it ends.

    Fields nested under a key such as "reasoning" are left out.
    """
    fields: list[Field] = []
    keys: list[str] = []  # This holds the current key of each open object.
    values: list[list[re.Match[str]]] = []
    previous = None
    for token in _TOKEN.finditer(text, start):
        if token["mark"] == "{":
            keys.append("")
            values.append([])
        elif token["mark"] in (":", "}"):
            named = token["mark"] == ":" and values[-1] and values[-1][-1] is previous
            key = re.sub(r"[\W_]", "", values[-1].pop()[0].casefold()) if named else ""
            if keys[-1] and values[-1] and not (len(keys) > 1 and _OTHER_KEYS.search(keys[0])):
                inner = len(keys) > 1 and keys[-1] == "value"  # {"answer": {"value": 7}}
                fields.append(_field(len(keys), keys[-1 - inner], values[-1], text))
            keys[-1], values[-1] = key, []
            if token["mark"] == "}":
                keys.pop()
                values.pop()
                if not keys:
                    return fields, token.end()
        elif not token["mark"]:
            values[-1].append(token)
        previous = token
    if keys[0] and len(keys) == 1:
        fields.append(_field(1, keys[0], values[0][:1], text))
    return fields, len(text)


def _field(depth: int, key: str, values: list[re.Match[str]], text: str) -> Field:
    if len(values) != 1:
        return Field(depth, key, None)
    (token,), written = values, values[0][0].rstrip()
    if token["bare"]:
        whole = token.end() < len(text) and written.lower() not in ("null", "none", "nan")
        end = token.start() + len(written)
        return Field(depth, key, written if whole else None, token.start(), end)
    if len(written) < 2 or written[-1] != written[0]:
        return Field(depth, key, None)
    value = written[1:-1]
    # These are LaTeX commands, not JSON escapes.
    if not re.search(r"(?<!\\)\\(?:frac|boxed|text|times)", value):
        with suppress(ValueError):
            value = json.loads(f'"{value}"', strict=False)
    return Field(depth, key, value, token.start() + 1, token.end() - 1)
