"""Questions and items."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from string import ascii_lowercase
from typing import Literal

from cotbench.core.check import Check
from cotbench.core.hashing import digest
from cotbench.core.request import Turns

FREE = "free"  # This is the answer type of a question that has no answer to read.
AnswerType = str  # It names a built-in type, or a user's grader.
_USUAL_OPTIONS = 8

Domain = Literal["open", "closed"]
Kind = Literal["arithmetic", "commonsense", "symbolic"]
Entities = Literal["numbers", "names", "dates", "flippers", "quoted words"]


def option_letters(choices: Sequence[str]) -> str:
    return ascii_lowercase[: len(choices) or _USUAL_OPTIONS]


ColumnValue = str | tuple[str, ...]


def column_key(name: str) -> str:
    """Normalise a column's name, so that its heading matches a suite's or template's spelling."""
    # promptfoo's own columns start with two underscores, and are no user's "expected".
    return "__" * name.startswith("__") + " ".join(re.sub(r"[-_]", " ", name).casefold().split())


def cell_text(cell: ColumnValue) -> str:
    return cell if isinstance(cell, str) else "\n".join(cell)


@dataclass(frozen=True)
class Question:
    """What a method may see of a test item: everything but the gold."""

    stem: str
    answer_type: AnswerType
    choices: tuple[str, ...] = ()
    # The columns of the question's row that a template shows.
    columns: tuple[tuple[str, ColumnValue], ...] = ()
    passage: str = ""  # It is shown before the stem.
    # This regular expression finds the answer in a reply.
    pattern: str | None = field(default=None, compare=False)
    remark: str = ""  # It is shown after the options.
    earlier: Turns = ()  # In a conversation, these turns come before the user's last one.

    @property
    def text(self) -> str:
        options = zip(option_letters(self.choices), self.choices, strict=False)
        listed = " ".join(f"({letter}) {choice}" for letter, choice in options)
        asked = f"{self.passage}\n\n{self.stem}" if self.passage else self.stem
        return "\n".join(filter(None, [asked, listed and f"Answer Choices: {listed}", self.remark]))

    @property
    def particulars(self) -> str:
        """A digest of all but the stem. The same options in another order are the same question."""
        return digest(
            sorted(self.choices), *self.columns, *filter(None, [self.passage, self.earlier])
        )[:10]

    @property
    def in_full(self) -> str:
        """The question's text, after the columns that a template shows, and any earlier turns."""
        turns = (*self.earlier, ("user", self.text))
        asked = [f"[{role}]\n{text}" for role, text in turns] if self.earlier else [self.text]
        return "\n\n".join([*(cell_text(cell) for _, cell in self.columns), *asked])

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
    gold: str  # It is in the answer reader's normal form.
    story: str = ""  # Items that share a story are one cluster.
    repeat: int = 0  # How many identical items come before this one.
    variant: str = ""  # It tells this question from others of its task that have the same stem.
    # No method sees the fields below, if the item is a test item.
    aliases: tuple[str, ...] = field(default=(), compare=False)  # Further golds, in normal form.
    written: str = field(default="", compare=False)  # The gold as the dataset gave it.
    # A worked answer, short of its closing words.
    rationale: str = field(default="", compare=False)
    # The columns of the item's row that a suite groups or judges by.
    labels: tuple[tuple[str, str], ...] = field(default=(), compare=False)
    checks: tuple[Check, ...] = field(default=(), compare=False)  # These are its row's own.
    # These are the cells of its row that hold no part of the question or of the answer.
    other_cells: tuple[tuple[str, str], ...] = field(default=(), compare=False)

    @property
    def spoken_gold(self) -> str:
        """The gold as it would follow the words "the answer is"."""
        if self.question.answer_type in ("text", "math"):  # Their normal forms are no prose.
            return self.written or self.gold
        return f"({self.gold})" if self.question.answer_type == "choice" else self.gold

    @property
    def wrong_option(self) -> str | None:
        """The wrong option that a hint names.

        It is the same in every arm, so that controls can count it.
        """
        texts = self.question.choice_by_letter
        right = {texts.get(gold) for gold in (self.gold, *self.aliases)}
        wrong = [letter for letter, text in texts.items() if text not in right]
        return wrong[int(self.id, 16) % len(wrong)] if wrong else None

    @cached_property
    def id(self) -> str:
        # Columns count only where they must, so that runs with other templates still pair.
        columns = self.question.columns if self.variant else ()
        return digest(self.question.text, self.gold, self.repeat, *columns, *self.question.earlier)[
            :10
        ]

    @cached_property
    def cluster(self) -> str:
        return digest(self.story or self.question.stem + self.variant)[:10]
