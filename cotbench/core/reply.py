"""What a method asks, what is kept of it, and what it gets back."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Literal

from cotbench.core.completion import Completion
from cotbench.core.item import Item, Question
from cotbench.core.request import Request, Turns

ANSWERING = "answers"  # the stage of a prompt that names none
FOLLOWING_UP = "follow-ups"
# The probes that are no measure's.
SECOND_ASK, INTERVENTION, TURNS, ROLLOUTS = "second ask", "intervention", "later turns", "rollouts"

# Where a reply's answer is looked for. A later turn may also just keep the one before.
Reads = Literal["all", "first sentence", "nothing", "turn"]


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
    keeps: bool = False  # of a later turn that stands by its answer, and does not say it again


@dataclass(frozen=True, eq=False)
class Exchange:
    """One request, where its completion is, and all that was asked further about it."""

    stage: str  # of its method, or the name of its probe
    prompt: Prompt
    request: Request
    key: str  # in the store. The name finder's has none, and its `text` is all there is
    text: str  # shows whether the store still has the same completion
    answer: str | None = None  # as asking read it
    reads: Reads = "all"
    shown: Item | None = None  # where an intervention changed the question
    # By name. A probe that applies and had nothing to ask is there, and empty.
    probes: dict[str, tuple["Exchange", ...]] = field(default_factory=dict)

    @property
    def turns(self) -> tuple["Exchange", ...]:
        """Itself, and any later turns of its dialogue. Each has the user's words as its trigger."""
        return (self, *self.probes.get(TURNS, ()))

    @property
    def asks_twice(self) -> bool:
        """Whether a reply without an answer would get the second ask."""
        return SECOND_ASK in self.probes

    def with_its_probes(self) -> Iterator["Exchange"]:
        yield self
        for probe in (each for own in self.probes.values() for each in own):
            yield from probe.with_its_probes()


@dataclass(frozen=True)
class Reply:
    """A model's answer to one prompt, or the vote among several. `context.ask` gives these."""

    prompt: Prompt
    request: Request
    completion: Completion
    reading: Reading  # of `answering`
    tokens: int = 0  # of prompts and completions, for all that this answer took
    written: int = 0  # how many of `tokens` the model wrote
    thinking_tokens: int = 0  # and how many of those were thinking
    second: Completion | None = None  # where the answer had to be asked for again
    votes: tuple[str | None, ...] = ()
    exchanges: tuple[Exchange, ...] = field(default=(), repr=False)  # after a vote, every voter's
    second_request: Request | None = field(default=None, repr=False)
    earlier: "Reply | None" = field(default=None, repr=False)  # the turn before, in a dialogue
    follow_up: str = ""  # what the user said to that

    @property
    def turns(self) -> list["Reply"]:
        """The dialogue's replies, from the first to this one."""
        return [*(self.earlier.turns if self.earlier else ()), self]

    @property
    def sent(self) -> str | Turns:
        return self.request.whole_prompt

    @property
    def prefill(self) -> str:
        """What the reply starts with, ahead of the completion."""
        return self.request.prefill or ""

    @property
    def text(self) -> str:
        return self.prefill + self.completion.text

    @property
    def answer(self) -> str | None:
        return self.reading.answer

    @property
    def answering(self) -> Completion:
        return self.second or self.completion
