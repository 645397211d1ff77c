"""Keeping a prompt's text from becoming one of a model's control tokens."""

import re
from collections.abc import Iterable

# It has no width, and no tokenizer finds a control token across it.
JOINER = "\u2060"
# A server's tokenizer is unknown, so these are the forms that control tokens have in any family.
CONTROL_LIKE = re.compile(
    r"<[|｜][^<>\s]{1,40}>|<\w{1,20}\|>|</?s>|<(?:[be]os|pad|unk|(?:start|end)_of_turn)>|\[/?INST\]"
)


def any_of(tokens: Iterable[str]) -> re.Pattern[str] | None:
    longest_first = sorted(filter(None, tokens), key=lambda token: (-len(token), token))
    return re.compile("|".join(map(re.escape, longest_first))) if longest_first else None


def broken_up(control: re.Match[str]) -> str:
    return control[0][0] + JOINER + control[0][1:]
