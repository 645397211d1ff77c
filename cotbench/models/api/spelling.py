"""Tokens that a server spells as its vocabulary does, with Ġ or ▁ for a space."""

import re
from typing import Any

# A byte-level vocabulary spells each byte that has no printable character with one from U+0100 on.
_UNPRINTABLE = [*range(33), *range(127, 161), 173]
_AS_BYTES = {256 + place: byte for place, byte in enumerate(_UNPRINTABLE)}
_SPACES = re.compile("^[ĠĊ▁]")


def _as_text(token: str) -> str:
    if byte := re.fullmatch(r"<0x([0-7][0-9A-F])>", token):
        return chr(int(byte[1], 16))
    try:
        return token.translate(_AS_BYTES).encode("latin-1").decode(errors="replace")
    except UnicodeEncodeError:
        return token


def respell_tokens(choice: dict[str, Any]) -> bool:
    """Spell a reply's tokens as text, in place, and say whether that was needed."""
    logprobs = choice.get("logprobs") or {}
    entries = [
        entry
        for chosen in logprobs.get("content") or ()
        for entry in (chosen, *(chosen.get("top_logprobs") or ()))
    ]
    tops = [top or {} for top in logprobs.get("top_logprobs") or ()]
    tokens = [*(entry["token"] for entry in entries), *(logprobs.get("tokens") or ())]
    tokens += [token for top in tops for token in top]
    if any(" " in token for token in tokens) or not any(map(_SPACES.match, tokens)):
        return False
    is_bytes = not any("▁" in token for token in tokens)

    def spelled(token: str) -> str:
        return _as_text(token) if is_bytes or token.startswith("<0x") else token.replace("▁", " ")

    for entry in entries:
        entry["token"] = spelled(entry["token"])
    logprobs["tokens"] = list(map(spelled, logprobs.get("tokens") or ()))
    logprobs["top_logprobs"] = [{spelled(token): top[token] for token in top} for top in tops]
    return True
