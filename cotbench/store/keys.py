"""The keys under which the store keeps a completion.

A row is named by its request's key and its generation. Beside it stands its family, which leaves
out the token limit and the number of logprobs, so that replies which differ only in those can be
found together.
"""

from dataclasses import replace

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
        "open_ended": request.open_ended or None,
        "control_as_text": _names_a_control_token(model, request) or None,
        **request.inside.key,
        "chat": None if raw else model.chat_identity,
    }
    set_fields = {name: value for name, value in later.items() if value is not None}
    return (
        digest(model.identity, written, set_fields)
        if set_fields
        else digest(model.identity, written)
    )


def model_key(model: ModelInfo) -> str:
    """A digest of the model that a generation belongs to."""
    return digest(_without_logprobs(model).identity)


def family_key(model: ModelInfo, request: Request) -> str:
    return completion_key(
        _without_logprobs(model), replace(request, max_tokens=0, open_ended=False)
    )


def row_key(key: str, generation: int) -> str:
    """Generation 0 has the bare keys, as stores from before there were generations do."""
    return f"{key}.{generation}" if generation else key


def _without_logprobs(model: ModelInfo) -> ModelInfo:
    identity = {name: value for name, value in model.identity.items() if name != "top_logprobs"}
    return replace(model, identity=identity)


def _names_a_control_token(model: ModelInfo, request: Request) -> bool:
    further = filter(None, [request.given_thinking, request.forced, *request.stop])
    return bool(model.control and any(map(model.control.search, [request.as_text, *further])))
