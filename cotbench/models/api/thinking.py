"""Learning how a server shows that its model thinks."""

from collections.abc import Callable
from dataclasses import replace
from typing import Literal, get_args

from cotbench.core.completion import Completion
from cotbench.core.request import Request
from cotbench.core.thinking import Effort, Thinking, opens_thinking, thinking_end

_PROMPT = "Q: Is water wet? Say yes or no.\nA:"
_PUZZLE = "Is water wet at 17 * 23 kelvin? Say yes or no."
_TOKENS = 2048
_COMPARED_TOKENS = 96

Shown = Literal["not", "whole", "only its end"]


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
