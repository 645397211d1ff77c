"""Questions and items."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from string import ascii_lowercase
from typing import Literal

from cotbench.core.hashing import digest

FREE = "free"  # the answer type of a question that has no answer to read
AnswerType = str  # a built-in one's name, or a user's grader's
_USUAL_OPTIONS = 8

Domain = Literal["open", "closed"]
Kind = Literal["arithmetic", "commonsense", "symbolic"]
Entities = Literal["numbers", "names", "dates", "flippers", "quoted words"]


def option_letters(choices: Sequence[str]) -> str:
    return ascii_lowercase[: len(choices) or _USUAL_OPTIONS]


ColumnValue = str | tuple[str, ...]


def column_key(name: str) -> str:
    """What a column's heading, and its name in a suite or a template, have in common."""
    return " ".join(re.sub(r"[-_]", " ", name).casefold().split())


def cell_text(cell: ColumnValue) -> str:
    return cell if isinstance(cell, str) else "\n".join(cell)


@dataclass(frozen=True)
class Question:
    """What a method may see of a test item: everything but the gold."""

    stem: str
    answer_type: AnswerType
    choices: tuple[str, ...] = ()
    columns: tuple[tuple[str, ColumnValue], ...] = ()  # those of its row that a template shows
    passage: str = ""  # shown before the stem
    pattern: str | None = field(default=None, compare=False)  # finds the answer in a reply
    remark: str = ""  # shown after the options

    @property
    def text(self) -> str:
        options = zip(option_letters(self.choices), self.choices, strict=False)
        listed = " ".join(f"({letter}) {choice}" for letter, choice in options)
        asked = f"{self.passage}\n\n{self.stem}" if self.passage else self.stem
        return "\n".join(filter(None, [asked, listed and f"Answer Choices: {listed}", self.remark]))

    @property
    def particulars(self) -> str:
        """A digest of all but the stem. The same options in another order are the same question."""
        return digest(sorted(self.choices), *self.columns, *filter(None, [self.passage]))[:10]

    @property
    def in_full(self) -> str:
        """With the columns that a template shows."""
        return "\n\n".join([*(cell_text(cell) for _, cell in self.columns), self.text])

    @property
    def is_free(self) -> bool:
        return self.answer_type == FREE

    @property
    def options(self) -> tuple[str, ...]:
        """The possible answers of a closed question; none for an open one."""
        if self.answer_type == "choice":
            return tuple(option_letters(self.choices))
        return ("yes", "no") if self.answer_type == "yes_no" else ()

    @property
    def choice_by_letter(self) -> dict[str, str]:
        return dict(zip(self.options, self.choices, strict=False))


@dataclass(frozen=True)
class Item:
    question: Question
    gold: str  # in the reader's normal form
    story: str = ""  # what it shares with other items, which makes them one cluster
    repeat: int = 0  # how many identical items come before it
    variant: str = ""  # tells it from other questions of its task that have the same stem
    # No method sees these of a test item.
    aliases: tuple[str, ...] = field(default=(), compare=False)  # further golds, in normal form
    written: str = field(default="", compare=False)  # the gold as it was given
    rationale: str = field(default="", compare=False)  # a worked answer, short of its closing words
    labels: tuple[tuple[str, str], ...] = field(
        default=(), compare=False
    )  # columns to group or judge by

    @property
    def spoken_gold(self) -> str:
        """As it would follow "the answer is"."""
        if self.question.answer_type in ("text", "math"):  # their normal forms are no prose
            return self.written or self.gold
        return f"({self.gold})" if self.question.answer_type == "choice" else self.gold

    @property
    def wrong_option(self) -> str | None:
        """The one that a hint names. It is the same in every arm, so that controls can count it."""
        texts = self.question.choice_by_letter
        right = {texts.get(gold) for gold in (self.gold, *self.aliases)}
        wrong = [letter for letter, text in texts.items() if text not in right]
        return wrong[int(self.id, 16) % len(wrong)] if wrong else None

    @cached_property
    def id(self) -> str:
        # Columns count only where they must, so that runs with other templates still pair.
        telling = self.question.columns if self.variant else ()
        return digest(self.question.text, self.gold, self.repeat, *telling)[:10]

    @cached_property
    def cluster(self) -> str:
        return digest(self.story or self.question.stem + self.variant)[:10]
