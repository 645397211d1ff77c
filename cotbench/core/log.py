"""What another harness logged of one task."""

from dataclasses import dataclass, field
from pathlib import PurePath

from cotbench.core.request import Turns


@dataclass(frozen=True)
class Score:
    value: float
    answer: str | None  # None where the harness read none; the whole reply where it extracts none


@dataclass(frozen=True)
class Sample:
    """One item. Its text is of the first epoch, and its scores are reduced over all."""

    content: str  # a digest, which is the same in any log that has the item
    question: str
    gold: str
    prompt: str | Turns
    reply: str
    scores: dict[str, Score | None]  # None where the score is no number
    thinking: str | None = None
    truncated: bool = False
    failed: int = 0  # epochs that ended in an error, or were declared invalid


@dataclass(frozen=True)
class Log:
    name: str  # of its file, for messages
    harness: str
    task: str
    samples: list[Sample]
    model: str | None = None
    date: str = ""
    complete: bool = True
    epochs: str = ""  # how several were reduced to one score, unless by their mean
    higher_is_better: dict[str, bool] = field(default_factory=dict)  # by metric, where it says
    counts_cut_off: bool = True
    renamed: str = ""  # the metric that stands in for the other log's

    @property
    def place(self) -> str:
        """Its file and that one's folder: results name no whole path."""
        return "/".join(PurePath(self.name).parts[-2:]).lstrip("/")
