"""What comes back from a model."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import accumulate
from math import ceil
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from cotbench.core.thinking import ReplyPart, answer_start, thinking_span

TOP_TOKENS = 20
_PLACEHOLDER = -9999

SIGNAL_ARRAYS = (
    "logprobs",
    "top_logprobs",
    "top_indices",
    "entropies",
    "active_neurons",
    "layer_logprobs",
    "layer_ranks",
    "states",
)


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
    top_logprobs: NDArray[np.float32] | None = None  # Tokens x TOP_TOKENS, the likeliest first.
    top_indices: NDArray[np.int32] | None = None  # Tokens x TOP_TOKENS. They index `top_texts`.
    top_texts: tuple[str, ...] = field(default=(), repr=False)
    entropies: NDArray[np.float32] | None = None  # They are over the whole vocabulary, in nats.
    active_neurons: NDArray[np.int32] | None = None  # Tokens x layers.
    thinking: str = ""
    truncated: bool = False
    prompt_tokens: int = 0
    completion_tokens: int = 0  # All that were generated, including thinking and stop text.
    served_by: str = ""  # The name that an API server gives for itself.
    refused: bool = False  # Whether a content filter stopped it. Any text before that is no answer.
    thinking_tokens: int = 0  # These are among `completion_tokens`.
    # This is `thinking` as a completion, with its signals.
    thought: "Completion | None" = field(default=None, repr=False)
    # Layers x neurons: on how many tokens each neuron was active, if the request asked for that.
    # Entries past the last neuron of a narrower layer are negative.
    neuron_totals: NDArray[np.int32] | None = None
    # Tokens x layers, under the logit lens, if the request asked for it. A rank counts the tokens
    # that are likelier.
    layer_logprobs: NDArray[np.float32] | None = None
    layer_ranks: NDArray[np.int32] | None = None
    # Tokens x layers x width, if the request asked for it: each layer's output at the position that
    # chose the token. It is never stored.
    states: NDArray[np.float32] | None = field(default=None, repr=False)
    mean_states: NDArray[np.float32] | None = field(default=None, repr=False)  # Layers x width.

    @property
    def all_tokens(self) -> int:
        return self.prompt_tokens + self.completion_tokens

    @property
    def server_name(self) -> str:
        """The model's name in `served_by`, without the fingerprint, which varies by machine."""
        return self.served_by.partition(" ")[0]

    @property
    def has_thought(self) -> bool:
        """Whether the model thought. Some providers count the thinking and do not show it."""
        return bool(self.thinking or self.thinking_tokens)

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
        twins = [listed for text, listed in top if text == chosen]
        if twins and logprob > _PLACEHOLDER and not np.isclose(twins, logprob, atol=1e-3).any():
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
        """Return the completion of `text[start:end]`, with its tokens and their signals."""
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

    def trimmed(self, stop: Sequence[str], prefill: str = "") -> Self:
        """Set the thinking apart, and cut off the stop text and `prefill`."""
        start = answer_start(self.text)
        if prefill and (prefill_at := self.text.find(prefill, start)) >= 0:
            start = prefill_at + len(prefill)
        stopped_at = find_stop(self.text, stop, start)
        answer = replace(
            self.cut(start, len(self.text) if stopped_at is None else stopped_at),
            truncated=self.truncated and stopped_at is None,
        )
        thought = self.cut(*thinking_span(self.text))
        if self.thinking or not thought.text:
            return answer
        by_length = ceil(self.completion_tokens * len(thought.text) / len(self.text))
        return replace(
            answer,
            thinking=thought.text,
            thinking_tokens=self.thinking_tokens or len(thought.tokens) or by_length,
            thought=thought if thought.tokens else None,
        )

    def as_thinking(self) -> Self:
        """Treat the whole text as thinking.

        This is for a reply that was cut off while thinking, and does not show the opening marker.
        """
        return replace(
            self.cut(0, 0),
            thinking=self.text.strip(),
            thinking_tokens=self.completion_tokens,
            thought=self if self.tokens else None,
        )

    def as_scored(self, forced: str) -> Self:
        """Make `forced` the text of a completion that was scored.

        The two can differ, as the first token may have begun in the prompt, and a special token may
        show no text.
        """
        extra = len(self.text) - len(forced)
        tokens = self.tokens
        if extra > 0 and self.text.endswith(forced):
            ends = accumulate(map(len, tokens))
            tokens = tuple(
                token[max(len(token) - max(end - extra, 0), 0) :]
                for token, end in zip(tokens, ends, strict=True)
            )
        return replace(self, text=forced, tokens=tokens, truncated=False)

    def part(self, part: ReplyPart) -> "Completion":
        """Return the answer, the thinking, or both as one completion.

        If the model gave no signals for its thinking, a part that includes the thinking has none.
        """
        if part == "answer" or (part == "both" and not self.thinking):
            return self
        thought = self.thought or Completion(self.thinking)
        if part == "thinking":
            return thought
        gap = "" if self.text[:1].isspace() or not self.text else "\n"
        if not thought.tokens:
            return Completion(thought.text + gap + self.text, truncated=self.truncated)
        arrays: dict[str, Any] = {
            name: np.concatenate([first, getattr(self, name)])
            for name in SIGNAL_ARRAYS
            if (first := getattr(thought, name)) is not None
        }
        tokens = (*thought.tokens[:-1], thought.tokens[-1] + gap, *self.tokens)
        return replace(self, text=thought.text + gap + self.text, tokens=tokens, **arrays)


@dataclass(frozen=True, eq=False)
class Served(Completion):
    """A server's completion on its way to a replay. It is never stored."""

    written: str = ""  # The whole text, including any thinking.
    token_ids: tuple[int, ...] = ()  # They are empty unless the server gives them.


def are_placeholders(logprobs: NDArray[np.float32]) -> bool:
    """Whether all are 0 or -9999, which some servers send in place of real logprobs."""
    return bool(((logprobs == 0) | (logprobs <= _PLACEHOLDER)).all())


def find_stop(text: str, stop: Sequence[str], start: int = 0) -> int | None:
    """Return where the first stop text outside the thinking starts, if there is one."""
    start = max(start, answer_start(text))
    return min((at for ending in stop if (at := text.find(ending, start)) >= 0), default=None)
