"""Asking an API to think, and learning how a server shows that it does."""

import json
from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING, Any, Literal, get_args

from cotbench.core.completion import Completion
from cotbench.core.request import Request
from cotbench.core.thinking import Effort, Thinking, is_budget, opens_thinking, thinking_end
from cotbench.models.api.library import litellm

if TYPE_CHECKING:
    from cotbench.models.api.endpoint import Endpoint

_PROMPT = "Q: Is water wet? Say yes or no.\nA:"
_PUZZLE = "Is water wet at 17 * 23 kelvin? Say yes or no."
_TOKENS = 2048
_COMPARED_TOKENS = 96

Shown = Literal["not", "whole", "only its end"]


def thinking_options(endpoint: "Endpoint", thinking: Thinking | None) -> dict[str, Any]:
    if thinking is None:
        return {}
    if endpoint.own_server:
        switches: dict[str, Any] = {"enable_thinking": bool(thinking)}
        if isinstance(thinking, str):
            switches["reasoning_effort"] = thinking
        # vLLM's name, and llama.cpp's.
        names = ("thinking_token_budget", "thinking_budget_tokens") if is_budget(thinking) else ()
        return {"extra_body": {"chat_template_kwargs": switches, **dict.fromkeys(names, thinking)}}
    if is_budget(thinking):
        return {"thinking": {"type": "enabled", "budget_tokens": thinking}}
    if thinking is False:
        return {"reasoning_effort": "none"} if endpoint.may_take("reasoning_effort") else {}
    return {"reasoning_effort": "medium" if thinking is True else thinking}


def why_litellm_cannot(endpoint: "Endpoint", thinking: Thinking | None) -> str | None:
    """For some providers it drops a setting without a word, so look at what it would send."""

    def sent(setting: Thinking | None) -> str:
        options = thinking_options(endpoint, setting)
        made = litellm().utils.get_optional_params(
            model=endpoint.name, custom_llm_provider=endpoint.provider, **options
        )
        return json.dumps(made, sort_keys=True, default=str)

    if not thinking or endpoint.own_server:
        return None
    try:
        if is_budget(thinking) and str(thinking) not in sent(thinking):
            return "it takes no budget for thinking"
        if isinstance(thinking, str) and sent("low") == sent("high"):
            return "it has no levels of thinking"
        sent(thinking)
    except Exception:  # each provider's mapping has its own errors
        return f"litellm cannot send it `thinking: {str(thinking).lower()}`"
    return None


def probe_thinking(call: Callable[[Request], Completion], thinking: Thinking | None) -> Shown:
    done = call(Request((("user", _PROMPT),), _TOKENS, thinking=thinking))
    if done.has_thought or opens_thinking(done.text):
        return "whole"
    return "only its end" if thinking_end(done.text) else "not"


def probe_levels(call: Callable[[Request], Completion]) -> bool:
    """A server passes a level to its chat template, which may ignore it."""
    asked = Request((("user", _PUZZLE),), _COMPARED_TOKENS)
    low, high = (call(replace(asked, thinking=level)) for level in get_args(Effort)[::2])
    return (low.thinking, low.text, low.prompt_tokens) != (
        high.thinking,
        high.text,
        high.prompt_tokens,
    )
