"""What a provider is sent to make its model think, and what litellm knows that it then refuses."""

import json
from functools import lru_cache
from typing import Any

from cotbench.core.request import Request
from cotbench.core.thinking import Thinking, is_budget
from cotbench.models.api.library import listing, litellm
from cotbench.models.switches import template_switches

_SMALLEST_CLAUDE_BUDGET = 1024
_OPTIONAL: dict[str, Any] = {"temperature": 0.0, "top_p": 1, "logprobs": True}


def for_own_server(thinking: Thinking) -> dict[str, Any]:
    """The options that set thinking on the user's server.

    All known names are sent, as each chat template and server ignores those that it does not know.
    """
    switches = template_switches(thinking)
    budgets = {
        "thinking_token_budget": thinking,  # vLLM
        "thinking_budget_tokens": thinking,  # llama.cpp
        "custom_params": {"thinking_budget": thinking},  # SGLang
    }
    return {
        "extra_body": {"chat_template_kwargs": switches, **(budgets if is_budget(thinking) else {})}
    }


class Hosted:
    """A model that a provider hosts.

    For some models litellm silently drops a setting, so this asks litellm what it would send.
    """

    def __init__(self, provider: str, name: str, parameters: dict[str, Any]) -> None:
        self._provider, self._name = provider, name
        self._usual = {k: v for k, v in parameters.items() if k in ("thinking", "reasoning_effort")}
        # It is typed because a budget of 1 token equals True.
        self.refused = lru_cache(None, typed=True)(self._find_refused)

    def may_take(self, parameter: str) -> bool:
        """Whether the model may take a parameter.

        Only a no is certain, as litellm says yes of any model that it does not know.
        """
        known = litellm().get_supported_openai_params(self._name, self._provider)
        return known is None or parameter in known

    def options(self, thinking: Thinking | None) -> dict[str, Any]:
        """The options that set thinking. The arm's setting overrides the registry's."""
        if thinking is None:
            return self._usual
        if is_budget(thinking):
            return {"thinking": {"type": "enabled", "budget_tokens": thinking}}
        if thinking is False:
            return {"reasoning_effort": "none"} if self.may_take("reasoning_effort") else {}
        return {"reasoning_effort": "medium" if thinking is True else thinking}

    def _sent(self, thinking: Thinking | None, **more: Any) -> dict[str, Any] | None:
        try:
            return litellm().utils.get_optional_params(
                self._name, custom_llm_provider=self._provider, **self.options(thinking), **more
            )
        except Exception:  # Each provider's mapping has its own errors.
            return None

    def _claude_budget(self, thinking: Thinking | None) -> int:
        sent = (self._sent(thinking) or {}).get("thinking")
        budget = (
            "claude" in self._name.lower() and isinstance(sent, dict) and sent.get("budget_tokens")
        )
        return int(budget or 0)

    def _find_refused(self, setting: Thinking | None) -> frozenset[str]:
        if self._sent(setting) is None:
            return frozenset()
        refused = {
            name
            for name, value in _OPTIONAL.items()
            if self._sent(setting, **{name: value}) is None
        }
        # litellm passes a temperature on, though Claude refuses it and DeepSeek ignores it.
        is_heedless = "claude" in self._name.lower() or self._provider == "deepseek"
        return frozenset(
            refused | ({"temperature"} if is_heedless and self._thinks(setting) else set())
        )

    def _listed(self, key: str) -> bool:
        return bool(listing(self._provider, self._name).get(key))

    def _thinks(self, setting: Thinking | None) -> bool:
        if sent := (self._sent(setting) or {}).get("thinking"):
            return bool(sent.get("type") != "disabled")
        by_default = self._listed("thinking_on_by_default") or self._name.endswith("-reasoner")
        return by_default or self._listed("thinking_always_on")

    def why_not(self, request: Request) -> str | None:
        thinking = request.thinking
        if thinking is False and (self._sent(False) is None or self._listed("thinking_always_on")):
            return "it always thinks"
        if not (thinking or self._usual):
            return None
        if (sent := self._sent(thinking)) is None and thinking:
            return f"litellm cannot send it `thinking: {str(thinking).lower()}`"
        if budget := self._claude_budget(thinking):
            if (int(thinking or 0) if is_budget(thinking) else budget) < _SMALLEST_CLAUDE_BUDGET:
                return f"its smallest budget for thinking is {_SMALLEST_CLAUDE_BUDGET:,} tokens"
            if budget >= request.most_tokens:
                return (
                    f"it would think for up to {budget:,} tokens, which max_tokens must exceed. Raise "
                    f"max_tokens, or write `thinking: {budget}`, which comes on top of it"
                )
        if is_budget(thinking) and str(thinking) not in json.dumps(sent, default=str):
            return "it takes no budget for thinking"
        if isinstance(thinking, str) and self._sent("low") == self._sent("high"):
            return "it has no levels of thinking"
        return None
