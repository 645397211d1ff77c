"""What the owner needs from a source of completions."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from cotbench.core.completion import Completion, Served
from cotbench.core.model import ModelInfo
from cotbench.core.request import Request
from cotbench.models.pace import Pace
from cotbench.models.registry import ModelSpec

Outcome = Completion | Exception  # A job ends in one of these.


@dataclass(frozen=True)
class Job:
    request: Request
    finish: Callable[[Outcome], None]  # It is called exactly once.
    served: Served | None = None  # A local model goes over this reply instead of generating one.


class Check(NamedTuple):
    """One line of `cotbench check`."""

    # "no" means that the model cannot do it, and that cotbench allows for that.
    outcome: Literal["ok", "no", "FAILED", "note"]
    name: str
    detail: str


class Backend(ABC):
    @abstractmethod
    def describe(self) -> ModelInfo: ...

    def update(self, info: ModelInfo) -> ModelInfo:
        """Add what the requests have shown since to the result of `describe`."""
        return info

    @abstractmethod
    def submit(self, jobs: Sequence[Job]) -> None:
        """Start on the jobs, and return at once."""

    @abstractmethod
    def count_tokens(self, request: Request) -> int:
        """The size of the prompt, for a dry run."""

    def show(self, request: Request) -> str:
        """The whole prompt, as far as it is known."""
        return request.as_text

    def why_not(self, request: Request) -> str | None:
        """Why it cannot honour the request's system turn, prefill or thinking, if it cannot."""
        return None

    def switches_thinking(self) -> bool:
        """Whether it is certain to pass `thinking` on, whatever the replies then show."""
        return False

    def pace(self) -> Pace | None:
        """The model's speed, as the jobs so far have shown it."""
        return None

    @abstractmethod
    def stop(self) -> None:
        """Start no more work, and return at once. A job's `finish` may call it."""

    @abstractmethod
    def close(self, patience: float) -> None:
        """After `stop`, wait `patience` seconds for replies on their way, and release the model."""


OpenBackend = Callable[[ModelSpec], Backend]
