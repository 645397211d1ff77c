"""What comes back from a model."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import accumulate
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

TOP_TOKENS = 20
_PLACEHOLDER = -9999
THINK_START, THINK_END = "<think>", "</think>"
SIGNAL_ARRAYS = ("logprobs", "top_logprobs", "top_indices", "entropies", "active_neurons")


@dataclass(frozen=True, eq=False)
class Completion:
    """A model's text, with every signal that the model gives for each of its tokens.

    `text` holds neither the stop text nor the thinking. `tokens` joined give `text`, or as much
    of it as a server gave tokens for. Each array has one row per token. A signal that the model
    lacks is None.
    """

    text: str
    tokens: tuple[str, ...] = ()
    logprobs: NDArray[np.float32] | None = None
    top_logprobs: NDArray[np.float32] | None = None  # tokens x TOP_TOKENS, falling
    top_indices: NDArray[np.int32] | None = None  # tokens x TOP_TOKENS, into top_texts
    top_texts: tuple[str, ...] = field(default=(), repr=False)
    entropies: NDArray[np.float32] | None = None  # over the whole vocabulary, in nats
    active_neurons: NDArray[np.int32] | None = None  # tokens x layers
    thinking: str = ""
    truncated: bool = False
    prompt_tokens: int = 0
    completion_tokens: int = 0  # as generated: thinking and stop text included
    served_by: str = ""  # what an API server says that it is
    refused: bool = False  # by a content filter; any text before that is no answer

    @property
    def all_tokens(self) -> int:
        return self.prompt_tokens + self.completion_tokens

    def top(self, position: int) -> list[tuple[str, float]]:
        """The likeliest tokens at `position` with their logprobs, likeliest first."""
        if self.top_indices is None or self.top_logprobs is None:
            return []
        pairs = zip(self.top_indices[position], self.top_logprobs[position], strict=True)
        top = [(self.top_texts[i], float(logprob)) for i, logprob in pairs if logprob > -np.inf]
        if self.logprobs is None:
            return top
        # Servers that list tokens by their text lose one of two that read alike.
        chosen, logprob = self.tokens[position], float(self.logprobs[position])
        alike = [listed for text, listed in top if text == chosen]
        if alike and logprob > _PLACEHOLDER and not np.isclose(alike, logprob, atol=1e-3).any():
            return sorted([*top, (chosen, logprob)], key=lambda pair: -pair[1])
        return top

    def tokens_within(self, start: int, end: int) -> slice:
        """The tokens that overlap `text[start:end]`."""
        ends = list(accumulate(map(len, self.tokens)))
        # A token with no text of its own is the first bytes of the character after it.
        inside = [
            i
            for i, token in enumerate(self.tokens)
            if ends[i] + (not token) > start and ends[i] - len(token) < end
        ]
        return slice(inside[0], inside[-1] + 1) if inside else slice(0, 0)

    @property
    def measured(self) -> slice:
        """The tokens from the first that is not blank to the last."""
        return self.tokens_within(len(self.text) - len(self.text.lstrip()), len(self.text.rstrip()))

    def cut(self, start: int, end: int) -> Self:
        """`text[start:end]`, with its tokens and their signals."""
        kept = self.tokens_within(start, end) if start < end else slice(0, 0)
        offsets = list(accumulate(map(len, self.tokens), initial=0))
        arrays: dict[str, Any] = {
            name: array[kept]
            for name in SIGNAL_ARRAYS
            if (array := getattr(self, name)) is not None
        }
        tokens = tuple(
            self.text[max(offsets[i], start) : min(offsets[i + 1], end)]
            for i in range(kept.start, kept.stop)
        )
        return replace(self, text=self.text[start:end], tokens=tokens, **arrays)

    def trimmed(self, stop: Sequence[str]) -> Self:
        """This completion with its thinking set apart and its stop text cut off."""
        start, stopped_at = answer_start(self.text), find_stop(self.text, stop)
        thinking = self.text[:start].replace(THINK_START, "").replace(THINK_END, "").strip()
        return replace(
            self.cut(start, len(self.text) if stopped_at is None else stopped_at),
            thinking=self.thinking or thinking,
            truncated=self.truncated and stopped_at is None,
        )


def are_placeholders(logprobs: NDArray[np.float32]) -> bool:
    """Some servers send 0 or -9999 for a probability that they did not compute."""
    return bool(((logprobs == 0) | (logprobs <= _PLACEHOLDER)).all())


def answer_start(text: str) -> int:
    """Where the text after the thinking starts: at the very end if it never stops thinking."""
    if (end := text.find(THINK_END)) >= 0:
        return end + len(THINK_END)
    return len(text) if text.lstrip().startswith(THINK_START) else 0


def find_stop(text: str, stop: Sequence[str]) -> int | None:
    """Where the first stop text outside the thinking starts."""
    start = answer_start(text)
    return min((at for each in stop if (at := text.find(each, start)) >= 0), default=None)
