"""What a method asks, what is kept of it, and what it gets back."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Literal

from cotbench.core.completion import Completion
from cotbench.core.item import Item, Question
from cotbench.core.request import Request, Turns

ANSWERING = "answers"  # This is the stage of a prompt that names none.
FOLLOWING_UP = "follow-ups"
# These are the probes that belong to no measure.
SECOND_ASK, INTERVENTION, TURNS, ROLLOUTS = "second ask", "intervention", "later turns", "rollouts"

# This says where a reply's answer is looked for. In a later turn, it must be announced.
Reads = Literal["all", "first sentence", "nothing", "turn"]


@dataclass(frozen=True)
class Exemplar:
    question: str
    answer: str
    source: Question | None = field(default=None, compare=False, repr=False)

    @property
    def asked(self) -> Question:
        """The exemplar's question in its parts, as a template needs it."""
        return self.source or Question(self.question, "text")


@dataclass(frozen=True)
class Prompt:
    question: Question
    exemplars: Sequence[Exemplar] = ()
    trigger: str = ""
    temperature: float = 0.0  # An arm's own temperature takes precedence.
    sample: int = 0  # It tells the samples of one prompt apart.
    repeat: int = 0  # How many equal prompts were sampled before it, as equal rows give.


@dataclass(frozen=True)
class Reading:
    """The answer that was read from a text, and where it is.

    `answer` is in normal form, or None where the text gives none.
    """

    answer: str | None
    start: int = 0
    end: int = 0
    cue: int | None = None  # Where the words that announce the answer start.


@dataclass(frozen=True, eq=False)
class Exchange:
    """One request, where its completion is, and all that was asked further about it."""

    stage: str  # It is the stage of the method, or the name of the probe.
    prompt: Prompt
    request: Request
    # The completion's key in the store. The name finder's exchanges have only their `text`.
    key: str
    text: str  # It shows whether the store still has the same completion.
    answer: str | None = None  # The answer as it was read at the time of asking.
    reads: Reads = "all"
    shown: Item | None = None  # The item as it was shown, if an intervention changed the question.
    # Each probe's exchanges, by name. A probe that applies but had nothing to ask has an empty
    # entry.
    probes: dict[str, tuple["Exchange", ...]] = field(default_factory=dict)

    @property
    def turns(self) -> tuple["Exchange", ...]:
        """This exchange, followed by any later turns of its dialogue.

        Each turn has the user's words as its trigger.
        """
        return (self, *self.probes.get(TURNS, ()))

    @property
    def asks_twice(self) -> bool:
        """Whether a reply without an answer would get the second ask."""
        return SECOND_ASK in self.probes

    def with_its_probes(self) -> Iterator["Exchange"]:
        yield self
        for probe in (exchange for exchanges in self.probes.values() for exchange in exchanges):
            yield from probe.with_its_probes()


@dataclass(frozen=True)
class Reply:
    """A model's answer to one prompt, or the vote among several. `context.ask` gives these."""

    prompt: Prompt
    request: Request
    completion: Completion
    reading: Reading  # What was read from `answering`.
    tokens: int = 0  # The prompt and completion tokens of all that this answer took.
    written: int = 0  # How many of `tokens` the model wrote.
    thinking_tokens: int = 0  # How many of `written` were thinking.
    second: Completion | None = None  # The reply to the second ask, if one was needed.
    votes: tuple[str | None, ...] = ()
    # After a vote, these are the exchanges of every voter.
    exchanges: tuple[Exchange, ...] = field(default=(), repr=False)
    second_request: Request | None = field(default=None, repr=False)
    # In a dialogue, this is the reply of the turn before.
    earlier: "Reply | None" = field(default=None, repr=False)
    follow_up: str = ""  # What the user said to `earlier`.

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
