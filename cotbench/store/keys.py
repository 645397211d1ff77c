"""The key under which the store keeps a completion."""

from collections.abc import Mapping
from typing import Any

from cotbench.core.hashing import digest
from cotbench.core.request import Request


def completion_key(identity: Mapping[str, Any], request: Request) -> str:
    """`identity` is the model's: all that decides a completion besides the request.

    The five fields of format 1 are always written. A later field joins the key only where it
    differs from its default, so that adding one orphans nothing.
    """
    written = [request.prompt, request.max_tokens, request.stop, request.temperature, request.seed]
    return digest(identity, written)
