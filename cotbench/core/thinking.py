"""Telling a model's thinking from its answer. A further family is a row of `MARKERS`."""

import re
from typing import Literal, NamedTuple

Effort = Literal["low", "medium", "high"]
Thinking = bool | Effort | int  # A number is a budget of tokens.
ReplyPart = Literal["answer", "thinking", "both"]


class Markers(NamedTuple):
    start: str
    end: str
    opening: str  # These two are the markers as the model writes them, with their blanks.
    closing: str


def _tags(start: str, end: str) -> Markers:
    return Markers(start, end, f"{start}\n", f"\n{end}\n\n")


_ANALYSIS, _FINAL = "<|channel|>analysis<|message|>", "<|channel|>final<|message|>"
# This is Granite 3.2's marker. Any model may write these words, and then answer.
_THOUGHTS = "Here is my thought process:"
MARKERS = (
    _tags("<think>", "</think>"),
    Markers("[THINK]", "[/THINK]", "[THINK]", "[/THINK]"),  # Mistral
    Markers(_ANALYSIS, _FINAL, _ANALYSIS, f"<|end|><|start|>assistant{_FINAL}"),  # gpt-oss
    Markers("<|channel>thought", "<channel|>", "<|channel>thought\n", "<channel|>"),  # Gemma
    _tags("<seed:think>", "</seed:think>"),
    _tags("◁think▷", "◁/think▷"),  # Kimi
    _tags("<|START_THINKING|>", "<|END_THINKING|>"),  # Cohere
    Markers(_THOUGHTS, "Here is my response:", f"{_THOUGHTS}\n", "\n\nHere is my response:\n"),
)
# The second alternatives are gpt-oss's markers, after a server has dropped their special tokens.
_START = re.compile(
    rf"\s*(?:{'|'.join(re.escape(markers.start) for markers in MARKERS)}|analysis(?=[A-Z]))"
)
_END = re.compile(
    rf"(?:<\|end\|><\|start\|>assistant)?(?:{'|'.join(re.escape(markers.end) for markers in MARKERS)})"
    # gpt-oss may name a format after its channel.
    r"|(?:<\|end\|><\|start\|>assistant)?<\|channel\|>final[ \w]{0,20}(?:<\|constrain\|>\w{0,20})?<\|message\|>"
    r"|assistantfinal(?: ?json\b)?|Here's my response:"
)


def is_budget(thinking: Thinking | None) -> bool:
    return type(thinking) is int


def opens_thinking(text: str) -> bool:
    return bool(_START.match(text)) and not text.lstrip().startswith(_THOUGHTS)


def thinking_end(text: str) -> int | None:
    """Return where the marker that closes the thinking ends, if there is one."""
    return match.end() if (match := _END.search(text)) else None


def is_still_thinking(text: str) -> bool:
    return opens_thinking(text) and thinking_end(text) is None


def answer_start(text: str) -> int:
    """Where the text after the thinking starts: at the very end if it never stops thinking."""
    return thinking_end(text) or (len(text) if opens_thinking(text) else 0)


def thinking_span(text: str) -> tuple[int, int]:
    """Return the start and end of the thinking, without its markers and the blanks around it."""
    closing = _END.search(text)
    opening = _START.match(text) if closing or opens_thinking(text) else None
    start = opening.end() if opening else 0
    inside = text[start : closing.start() if closing else len(text) if opening else 0]
    start += len(inside) - len(inside.lstrip())
    return start, start + len(inside.strip())


def left_open(prompt: str) -> Markers | None:
    """Return the markers of the thinking that a prompt opens at its very end, if it does."""
    return next((markers for markers in MARKERS if prompt.rstrip().endswith(markers.start)), None)
