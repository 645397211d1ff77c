"""Keeping keys out of messages, results and the store."""

import os
import re
from collections.abc import Iterator
from typing import Any
from urllib.parse import parse_qsl, urlsplit

from cotbench.core.hashing import short_digest
from cotbench.models.credentials import MAYBE_SECRET, is_credential, without
from cotbench.models.registry import ModelSpec

_SHORTEST = 8  # A value that is only guessed to be a secret must be this long to be redacted.


def public_url(url: str) -> str:
    parts = urlsplit(url)
    return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path.rstrip('/')}"


def public_parameters(parameters: dict[str, Any]) -> dict[str, Any]:
    """The parameters as the results show them.

    Those that might be secret are left out. If any of those is a setting, a digest of the settings
    stands in for it.
    """
    shown = without(parameters, MAYBE_SECRET.search)
    if isinstance(url := shown.get("api_base"), str):
        shown["api_base"] = public_url(url)
    settings = without(parameters, is_credential)
    return shown if settings == shown else shown | {"others": short_digest(settings)}


def query_settings(url: str) -> dict[str, str]:
    return {
        name: value for name, value in parse_qsl(urlsplit(url).query) if not is_credential(name)
    }


def redact(text: str, spec: ModelSpec) -> str:
    url = urlsplit(spec.api_base or "")
    guessed = [
        *_secret_values({**os.environ, **spec.parameters}),
        *dict(parse_qsl(url.query)).values(),
    ]
    known = [os.environ.get(spec.api_key_env or ""), url.password]
    secrets = [*filter(None, known), *(value for value in guessed if len(value) >= _SHORTEST)]
    for secret in sorted(secrets, key=len, reverse=True):
        # A placeholder such as "x" must not be struck out of every word that has that letter.
        edges = ("", "") if len(secret) >= _SHORTEST else (r"(?<![^\W_])", r"(?![^\W_])")
        text = re.sub(re.escape(secret.strip() or secret).join(edges), "[key]", text)
    return text


def _secret_values(values: dict[str, Any], secret: bool = False) -> Iterator[str]:
    for name, value in values.items():
        hidden = secret or bool(MAYBE_SECRET.search(name))
        if isinstance(value, dict):
            yield from _secret_values(value, hidden)
        elif hidden:
            yield from str(value).split()
