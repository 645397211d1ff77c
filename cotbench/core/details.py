"""What is kept of a case beside its result. Unlike the result, it holds dataset text."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from cotbench.core.hashing import short_digest
from cotbench.core.request import Turns


@dataclass(frozen=True)
class Tokens:
    """A text's tokens, in whole numbers, which keep the files small."""

    start: int  # of the first: a prefill has none
    lengths: list[int]  # in characters
    probabilities: list[int] | None  # in thousandths
    entropies: list[int] | None  # in hundredths of a nat


@dataclass(frozen=True)
class Signals:
    answer_at: tuple[int, int] | None = None  # in `asked_again`, or without it in `completion`
    completion: Tokens | None = None
    thinking: Tokens | None = None
    asked_again: Tokens | None = None
    layers: list[float] | None = None  # active neurons, as a mean over the tokens


@dataclass(frozen=True)
class Unchanged:
    """The same arm's answer without its intervention."""

    question: str
    completion: str
    answer: str | None
    correct: bool | None
    thinking: str | None = None
    option: str | None = None  # the text of the one that `answer` names


@dataclass(frozen=True)
class EarlierTurn:
    reply: str
    asked_again: str | None
    answer: str | None
    follow_up: str  # what the user said to it


@dataclass(frozen=True)
class Steps:
    texts: list[str]
    chances: list[float]  # of the arm's own answer: before the first step, and after each


@dataclass(frozen=True)
class ItemRow:
    """One arm's answer to one item with one seed: the vote that won."""

    item: str
    arm: str
    question: str
    gold: str
    answer: str | None
    correct: bool | None  # None for a free answer
    prompt: str | Turns
    completion: str
    truncated: bool
    thinking: str | None
    asked_again: str | None
    votes: tuple[str | None, ...] | None
    unchanged: Unchanged | None = None
    signals: Signals = Signals()
    seed: int = 0
    values: dict[str, float | None] | None = (
        None  # Only beside results of format 1, whose table has no seeds.
    )
    probes: dict[str, list[tuple[str, str]]] | None = None  # by measure: questions and replies
    looked_at: str | None = None  # what the suite's measures saw, if not `completion`
    earlier: list[EarlierTurn] | None = None  # `completion` is the dialogue's last
    steps: Steps | None = None
    options: tuple[str | None, str | None] = (
        None,
        None,
    )  # the texts of the answer's and the gold's
    supplied: tuple[int, int] = (
        0,
        0,
    )  # the characters of the thinking and the reply that it was given


def replies_digest(rows: Iterable[ItemRow]) -> str:
    return short_digest([(row.item, row.arm, row.completion) for row in rows if not row.seed])


ItemCurves = list[list[float] | None]  # each item's numbers


@dataclass(frozen=True)
class Curves:
    """The measures that give several numbers for an item."""

    items: list[str]
    measures: dict[str, dict[str, ItemCurves]]  # by measure and arm
    layers: dict[str, int] = field(
        default_factory=dict
    )  # of each arm's model, where it counts neurons


@dataclass(frozen=True)
class Details:
    rows: list[ItemRow]
    curves: Curves
    prompts: dict[str, str]  # one whole prompt of each arm
