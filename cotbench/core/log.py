"""What another harness logged of one task."""

from dataclasses import dataclass

from cotbench.core.request import Turns


@dataclass(frozen=True)
class Score:
    value: float
    answer: str | None  # None where the harness read none


@dataclass(frozen=True)
class Sample:
    """One item. Its text is of the first epoch, and its scores are means over all."""

    content: str  # a digest, which is the same in any log that has the item
    question: str
    gold: str
    prompt: str | Turns
    reply: str
    scores: dict[str, Score | None]  # None where the score is no number
    thinking: str | None = None
    truncated: bool = False


@dataclass(frozen=True)
class Log:
    name: str  # of its file, for messages
    harness: str
    task: str
    samples: list[Sample]
    model: str | None = None
    date: str = ""
    complete: bool = True
