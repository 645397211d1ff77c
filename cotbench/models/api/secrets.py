"""Keeping keys out of messages, results and the store."""

import os
import re
from collections.abc import Iterator
from typing import Any
from urllib.parse import parse_qsl, urlsplit

from cotbench.models.registry import ModelSpec

_SECRET_NAME = re.compile(r"key|token(?!s)|secret|password|credential|auth|header", re.I)
_SHORTEST = 8  # of a value that is only guessed to be a secret


def public_url(url: str) -> str:
    parts = urlsplit(url)
    return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path.rstrip('/')}"


def public_parameters(parameters: dict[str, Any]) -> dict[str, Any]:
    return {
        name: public_parameters(value) if isinstance(value, dict) else value
        for name, value in parameters.items()
        if not _SECRET_NAME.search(name)
    }


def redact(text: str, spec: ModelSpec) -> str:
    url = urlsplit(spec.api_base or "")
    guessed = [
        *_secret_values({**os.environ, **spec.parameters}),
        *dict(parse_qsl(url.query)).values(),
    ]
    known = [os.environ.get(spec.api_key_env or ""), url.password]
    secrets = [*filter(None, known), *(each for each in guessed if len(each) >= _SHORTEST)]
    for secret in sorted(secrets, key=len, reverse=True):
        text = text.replace(secret.strip() or secret, "[key]")
    return text


def _secret_values(values: dict[str, Any], secret: bool = False) -> Iterator[str]:
    for name, value in values.items():
        hidden = secret or bool(_SECRET_NAME.search(name))
        if isinstance(value, dict):
            yield from _secret_values(value, hidden)
        elif hidden:
            yield from str(value).split()
