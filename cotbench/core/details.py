"""What is kept of a case beside its result. Unlike the result, it holds dataset text."""

from dataclasses import dataclass

from cotbench.core.request import Turns


@dataclass(frozen=True)
class ItemRow:
    """One arm's answer to one item: of the first seed, and the vote that won."""

    item: str
    arm: str
    question: str
    gold: str
    answer: str | None
    correct: bool
    prompt: str | Turns
    completion: str
    truncated: bool
    thinking: str | None
    asked_again: str | None
    votes: tuple[str | None, ...] | None


ItemCurves = list[list[float] | None]  # each item's numbers


@dataclass(frozen=True)
class Curves:
    """The measures that give several numbers for an item."""

    items: list[str]
    measures: dict[str, dict[str, ItemCurves]]  # by measure and arm


@dataclass(frozen=True)
class Details:
    rows: list[ItemRow]
    curves: Curves
    prompts: dict[str, str]  # one whole prompt of each arm
