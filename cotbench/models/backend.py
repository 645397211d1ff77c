"""What the owner needs from a source of completions."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, Protocol

from cotbench.models.completion import Completion, Request

Signal = Literal["probabilities", "vocabulary entropy", "neuron counts"]


@dataclass(frozen=True)
class ModelInfo:
    """What is known of a model without loading it."""

    chat: bool
    identity: dict[str, Any]  # all that decides a completion besides the request
    lacks: dict[Signal, str] = field(default_factory=dict)  # with the reason
    facts: dict[str, Any] = field(default_factory=dict)  # for the results: no secret, no path
    max_tokens: int | None = None  # the registry's, over a suite's
    takes_raw_text: bool = True


@dataclass(frozen=True)
class Job:
    request: Request
    finish: Callable[[Completion | Exception], None]  # called exactly once


class Backend(Protocol):
    def describe(self) -> ModelInfo: ...

    def submit(self, jobs: Sequence[Job]) -> None:
        """Start on the jobs, and return at once."""

    def count_tokens(self, request: Request) -> int:
        """The size of the prompt, for a dry run."""

    def price(self, prompt_tokens: int, completion_tokens: int) -> float | None:
        """In US dollars, where it is known."""

    def close(self) -> None: ...
