"""Telling a credential from a setting. Only a setting is part of a model's identity."""

import re
from collections.abc import Callable
from typing import Any

_CREDENTIAL = re.compile(
    r"secret|password|credential|authorization|cookie|signature|^sig$|(?:^|[_-])auth$|apikey"
    r"|(?:^|[_-])(?:key|token|key_id)$",
    re.I,
)
# This is wider than a credential, since whatever might be one is never shown.
MAYBE_SECRET = re.compile(
    r"key|token(?!s)|secret|password|credential|auth|header|cookie|^sig", re.I
)
_SETTING = re.compile(r"rout|virtual|model|cache|(?:^|_)(?:eos|bos|pad|stop|end|start)_", re.I)


def is_credential(name: str) -> bool:
    return bool(_CREDENTIAL.search(name)) and not _SETTING.search(name)


def without(values: Any, is_hidden: Callable[[str], object]) -> Any:
    """The values, less those under a hidden name at any depth. Headers go when none is left."""
    if isinstance(values, list):
        return [without(value, is_hidden) for value in values]
    if not isinstance(values, dict):
        return values
    kept = {
        name: without(value, is_hidden) for name, value in values.items() if not is_hidden(name)
    }
    return {name: value for name, value in kept.items() if value or "header" not in name.lower()}
