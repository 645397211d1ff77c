"""What is known of a model without loading it."""

from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from cotbench.core.thinking import Thinking

Signal = Literal[
    "probabilities",
    "vocabulary entropy",
    "neuron counts",
    "prices",
    "forced probabilities",
    "logit lens",
]
OF_ONE_ARCHITECTURE = {"neuron counts": "neuron counts", "logit lens": "layers under the lens"}


class Prices(NamedTuple):
    """In US dollars for a million tokens."""

    prompt: float
    completion: float

    def of(self, prompt_tokens: float, completion_tokens: float) -> float:
        return (prompt_tokens * self.prompt + completion_tokens * self.completion) / 1e6


NO_PRICES = "set usd_per_million_tokens: [PROMPT, COMPLETION] in --models-file"


@dataclass(frozen=True)
class ModelInfo:
    chat: bool
    identity: dict[str, Any]  # all that decides a completion besides the request
    lacks: dict[Signal, str] = field(default_factory=dict)  # with the reason
    description: dict[str, Any] = field(default_factory=dict)  # for the results: no secret, no path
    max_tokens: int | None = None  # the registry's, over a suite's
    takes_raw_text: bool = True
    may_chat: bool = False  # raw text is its default only because nobody has said which it wants
    chat_identity: str | None = None  # what else decides a completion of turns, and not of raw text
    remarks: tuple[str, ...] = ()  # for the terminal, after the model's name
    prices: Prices | None = None
    architecture: str | None = None  # of a local model; only equal ones have comparable neurons
    # Settings that its provider does not take: as it is, with thinking off, and with thinking on.
    refused: dict[bool | None, tuple[str, ...]] = field(default_factory=dict)

    def refuses(self, setting: str, thinking: Thinking | None) -> bool:
        return setting in self.refused.get(None if thinking is None else bool(thinking), ())
