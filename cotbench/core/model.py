"""What is known of a model without loading it."""

import re
from dataclasses import dataclass, field, replace
from typing import Any, Literal, NamedTuple

from cotbench.core.thinking import Thinking

Signal = Literal[
    "probabilities",
    "vocabulary entropy",
    "neuron counts",
    "prices",
    "forced probabilities",
    "logit lens",
    "access to layers",
    "tokens",
]
SENT_WITH_LOGPROBS = ("probabilities", "forced probabilities", "tokens")
OF_ONE_ARCHITECTURE = {"neuron counts": "neuron counts", "logit lens": "layers under the lens"}


class Prices(NamedTuple):
    """A model's prices, in US dollars for a million tokens."""

    prompt: float
    completion: float

    def of(self, prompt_tokens: float, completion_tokens: float) -> float:
        return (prompt_tokens * self.prompt + completion_tokens * self.completion) / 1e6


NO_PRICES = "set usd_per_million_tokens: [PROMPT, COMPLETION] in --models-file"


@dataclass(frozen=True)
class ModelInfo:
    chat: bool
    identity: dict[str, Any]  # All that decides a completion, besides the request.
    # The signals that the model cannot give, each with the reason.
    lacks: dict[Signal, str] = field(default_factory=dict)
    # It goes into the results, so it holds no secret and no path.
    description: dict[str, Any] = field(default_factory=dict)
    max_tokens: int | None = None  # The entry's limit, which overrides a suite's.
    takes_raw_text: bool = True
    may_change: bool = False  # Whether another model can come to answer under this identity.
    thinks: bool = False  # Whether it may think without being told to.
    # It finds the texts that would be control tokens, if they were not kept as plain text.
    control: re.Pattern[str] | None = None
    fixed_temperature: str = ""  # Why an arm cannot choose one, if the entry is the cause.
    # What else decides a completion of turns, though not one of raw text.
    chat_identity: str | None = None
    remarks: tuple[str, ...] = ()  # The terminal shows these after the model's name.
    prices: Prices | None = None
    # Only a local model has one. Neurons are comparable only within one architecture.
    architecture: str | None = None
    layers: int = 0  # Only a local model's are known.
    # The settings that the provider refuses: by default (None), with thinking off, and with it on.
    refused: dict[bool | None, tuple[str, ...]] = field(default_factory=dict)
    # Where no logprobs are asked for, replies that came with them, under this identity, serve too.
    fuller_identity: dict[str, Any] | None = None
    changes_at_any_time: bool = False  # If so, its replies only resume their own unfinished run.

    @property
    def as_stored(self) -> list["ModelInfo"]:
        """The model under each identity whose stored replies serve it."""
        return (
            [self, replace(self, identity=self.fuller_identity)] if self.fuller_identity else [self]
        )

    def refuses(self, setting: str, thinking: Thinking | None) -> bool:
        return setting in self.refused.get(None if thinking is None else bool(thinking), ())
