"""What is known of a model without loading it."""

from dataclasses import dataclass, field
from typing import Any, Literal

Signal = Literal["probabilities", "vocabulary entropy", "neuron counts"]


@dataclass(frozen=True)
class ModelInfo:
    chat: bool
    identity: dict[str, Any]  # all that decides a completion besides the request
    lacks: dict[Signal, str] = field(default_factory=dict)  # with the reason
    description: dict[str, Any] = field(default_factory=dict)  # for the results: no secret, no path
    max_tokens: int | None = None  # the registry's, over a suite's
    takes_raw_text: bool = True
    chat_identity: str | None = None  # what else decides a completion of turns, and not of raw text
    remarks: tuple[str, ...] = ()  # for the terminal, after the model's name
