"""The key under which the store keeps a completion."""

from cotbench.core.hashing import digest
from cotbench.core.model import ModelInfo
from cotbench.core.request import Request


def completion_key(model: ModelInfo, request: Request) -> str:
    """A digest of the model's identity and the request.

    The five fields of format 1 are always written. A later field joins the key only where it
    differs from its default, so that adding one orphans nothing.
    """
    prompt, raw = request.whole_prompt, isinstance(request.prompt, str)
    written = [prompt, request.max_tokens, request.stop, request.temperature, request.seed]
    later = {
        "prefill": None if raw else request.prefill or None,
        "thinking": request.thinking,
        "thought": request.given_thinking,
        "forced": request.forced,
        "thinks_on": request.thinks_on or None,
        **request.inside.key,
        "chat": None if raw else model.chat_identity,
    }
    set_fields = {name: value for name, value in later.items() if value is not None}
    return (
        digest(model.identity, written, set_fields)
        if set_fields
        else digest(model.identity, written)
    )
