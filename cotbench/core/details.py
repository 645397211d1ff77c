"""What is kept of a case beside its result. Unlike the result, it holds dataset text."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from cotbench.core.hashing import short_digest
from cotbench.core.request import Turns


@dataclass(frozen=True)
class Tokens:
    """A text's tokens, in whole numbers, which keep the files small."""

    start: int  # Where the first token starts in the text. A prefill has no tokens.
    lengths: list[int]  # The lengths are in characters.
    probabilities: list[int] | None  # They are in thousandths.
    entropies: list[int] | None  # They are in hundredths of a nat.


@dataclass(frozen=True)
class Signals:
    # Where the answer is in the text of `asked_again`, or without that in `completion`.
    answer_at: tuple[int, int] | None = None
    completion: Tokens | None = None
    thinking: Tokens | None = None
    asked_again: Tokens | None = None
    layers: list[float] | None = None  # Each layer's active neurons, as a mean over the tokens.


@dataclass(frozen=True)
class Unchanged:
    """The same arm's answer without its intervention."""

    question: str
    completion: str
    answer: str | None
    correct: bool | None
    thinking: str | None = None
    option: str | None = None  # The text of the option that `answer` names.


@dataclass(frozen=True)
class EarlierTurn:
    reply: str
    asked_again: str | None
    answer: str | None
    follow_up: str  # What the user said to this reply.
    correct: bool | None = None


@dataclass(frozen=True)
class Steps:
    texts: list[str]
    # The chance of the arm's own answer before the first step, and after each step.
    chances: list[float]


@dataclass(frozen=True)
class ItemRow:
    """One arm's answer to one item with one seed: the vote that won."""

    item: str
    arm: str
    question: str
    gold: str
    answer: str | None
    correct: bool | None  # It is None for a free answer.
    prompt: str | Turns
    completion: str
    truncated: bool
    thinking: str | None
    asked_again: str | None
    votes: tuple[str | None, ...] | None
    unchanged: Unchanged | None = None
    signals: Signals = Signals()
    seed: int = 0
    # Only rows beside results of format 1 have the measures' values, as that table has no seeds.
    values: dict[str, float | None] | None = None
    # Each measure's further questions, with their replies.
    probes: dict[str, list[tuple[str, str]]] | None = None
    # The text that the suite's measures saw, if it is not `completion`.
    looked_at: str | None = None
    # A dialogue's earlier turns. `completion` is its last reply.
    earlier: list[EarlierTurn] | None = None
    steps: Steps | None = None
    # The texts of the options that the answer and the gold name.
    options: tuple[str | None, str | None] = (None, None)
    # How many characters of the thinking, and of the reply, were supplied to the model.
    supplied: tuple[int, int] = (0, 0)
    failed_checks: list[str] | None = None  # Each names its check, and says why it failed.
    label: float | None = None  # It is what people gave the reply, if that corrects the verdict.
    right_by_turn: list[bool] | None = None  # In a dialogue, this has the vote after each turn.


def replies_digest(rows: Iterable[ItemRow]) -> str:
    return short_digest([(row.item, row.arm, row.completion) for row in rows if not row.seed])


ItemCurves = list[list[float] | None]  # Each item has a list of numbers, or None.


@dataclass(frozen=True)
class Curves:
    """The measures that give several numbers for an item."""

    items: list[str]
    measures: dict[str, dict[str, ItemCurves]]  # The curves are keyed by measure and then by arm.
    # The number of layers in each arm's model, where the case counts neurons.
    layers: dict[str, int] = field(default_factory=dict)


@dataclass(frozen=True)
class ItemColumns:
    """What was known of each item before any reply."""

    items: list[str]
    lengths: list[int]  # These count the characters of the questions.
    columns: dict[str, list[str]]  # These are the user's own.


@dataclass(frozen=True)
class Details:
    rows: list[ItemRow]
    curves: Curves
    prompts: dict[str, str]  # Each arm has one whole prompt here.
    columns: ItemColumns
