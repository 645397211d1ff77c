"""What a method asks, and what it gets back."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from cotbench.core.completion import Completion
from cotbench.core.item import Question
from cotbench.core.request import Turns


@dataclass(frozen=True)
class Exemplar:
    question: str
    answer: str
    source: Question | None = field(default=None, compare=False, repr=False)

    @property
    def asked(self) -> Question:
        """`question` in its parts, as a template needs it."""
        return self.source or Question(self.question, "text")


@dataclass(frozen=True)
class Prompt:
    question: Question
    exemplars: Sequence[Exemplar] = ()
    trigger: str = ""
    temperature: float = 0.0  # an arm's own temperature takes precedence
    sample: int = 0  # tells samples of one prompt apart


@dataclass(frozen=True)
class Reading:
    """`answer` is in normal form, or None where the text gives none."""

    answer: str | None
    start: int = 0
    end: int = 0
    cue: int | None = None  # where the words that announce it start


@dataclass(frozen=True)
class Reply:
    prompt: Prompt
    sent: str | Turns
    completion: Completion
    reading: Reading  # of `answering`
    tokens: int  # of prompts and completions, for all that this answer took
    second: Completion | None = None  # where the answer had to be asked for again
    votes: tuple[str | None, ...] = ()
    exchanges: tuple[int, ...] = ()  # its place in the transcript; after a vote, every voter's
    prefill: str = ""  # what the reply starts with, ahead of the completion
    written: int = 0  # how many of `tokens` the model wrote
    thought: int = 0  # and how many of those were thinking

    @property
    def text(self) -> str:
        return self.prefill + self.completion.text

    @property
    def answer(self) -> str | None:
        return self.reading.answer

    @property
    def answering(self) -> Completion:
        return self.second or self.completion
