"""What the owner needs from a source of completions."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Protocol

from cotbench.core.completion import Completion
from cotbench.core.model import ModelInfo
from cotbench.core.request import Request
from cotbench.models.registry import ModelSpec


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


OpenBackend = Callable[[ModelSpec], Backend]
