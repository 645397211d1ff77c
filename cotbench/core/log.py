"""What another harness logged of one task."""

from dataclasses import dataclass, field
from pathlib import PurePath

from cotbench.core.request import Turns


@dataclass(frozen=True)
class Score:
    value: float
    # The answer is None where the harness read none, and the whole reply where it extracts none.
    answer: str | None


@dataclass(frozen=True)
class Sample:
    """One item of a log. Its text is the first epoch's, and its scores are reduced over all."""

    content: str  # This digest is the same in any log that has the item.
    question: str
    gold: str
    prompt: str | Turns
    reply: str
    scores: dict[str, Score | None]  # A score that is no number is None.
    thinking: str | None = None
    cluster: str | None = None  # The log may declare that some samples belong together.
    truncated: bool = False
    failed: int = 0  # How many epochs ended in an error, or were declared invalid.


@dataclass(frozen=True)
class Log:
    name: str  # The name of the log's file, for messages.
    harness: str
    task: str
    samples: list[Sample]
    model: str | None = None
    date: str = ""
    complete: bool = True
    epochs: str = ""  # How several epochs were reduced to one score, unless it was by their mean.
    # Each metric's direction, where the log gives it.
    higher_is_better: dict[str, bool] = field(default_factory=dict)
    counts_cut_off: bool = True
    renamed: str = ""  # The metric that stands in for the other log's, if their names differ.

    @property
    def place(self) -> str:
        """The log's file name and its folder's name, as results must hold no whole path."""
        return "/".join(PurePath(self.name).parts[-2:]).lstrip("/")
