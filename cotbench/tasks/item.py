"""Questions, items and tasks."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from cotbench.answers import AnswerType, normalise_gold, option_letters
from cotbench.hashing import digest

Domain = Literal["open", "closed"]
Kind = Literal["arithmetic", "commonsense", "symbolic"]
Entities = Literal["numbers", "names", "dates", "flippers", "quoted words"]


@dataclass(frozen=True)
class Question:
    """What a method may see of a test item: everything but the gold."""

    stem: str
    answer_type: AnswerType
    choices: tuple[str, ...] = ()

    @property
    def text(self) -> str:
        options = zip(option_letters(self.choices), self.choices, strict=False)
        listed = " ".join(f"({letter}) {choice}" for letter, choice in options)
        return f"{self.stem}\nAnswer Choices: {listed}" if listed else self.stem

    @property
    def options(self) -> tuple[str, ...]:
        """The possible answers of a closed question; none for an open one."""
        if self.answer_type == "choice":
            return tuple(option_letters(self.choices))
        return ("yes", "no") if self.answer_type == "yes_no" else ()


@dataclass(frozen=True)
class Item:
    question: Question
    gold: str  # in the reader's normal form
    story: str = ""  # what it shares with other items, which makes them one cluster
    repeat: int = 0  # how many identical items come before it

    @cached_property
    def id(self) -> str:
        return digest(self.question.text, self.gold, self.repeat)[:10]

    @cached_property
    def cluster(self) -> str:
        return digest(self.story or self.question.stem)[:10]


def make_item(
    stem: str, gold: object, answer_type: AnswerType, choices: Sequence[str] = (), story: str = ""
) -> Item:
    options = tuple(choice.strip() for choice in choices)
    question = Question(stem.strip(), answer_type, options)
    return Item(question, normalise_gold(str(gold), answer_type, options), story)


def comparable(text: str) -> str:
    """A question without the case, spacing and punctuation in which copies of it differ."""
    return "".join(re.findall(r"\w+|[-+*/=<>]|(?<=\d)\.(?=\d)", text.casefold()))


@dataclass(frozen=True)
class Task:
    """Its items load only when a case runs, so collection needs no dataset."""

    name: str
    domain: Domain
    kind: Kind | None
    entities: Entities  # what adherence looks for
    load_test: Callable[[], list[Item]]
    load_train: Callable[[], list[Item]] | None = None
    size: int | None = None  # of the test side, where it is known without loading
    prompts: str = ""  # the task whose exemplars it uses, if not its own

    @property
    def names(self) -> tuple[str, ...]:
        """Where its exemplars may be found."""
        return tuple(dict.fromkeys([self.name, self.prompts or self.name]))

    @property
    def groups(self) -> tuple[str, ...]:
        """What an expectation may call it, from the narrowest word to the widest."""
        return tuple(filter(None, [self.name, self.kind, self.domain]))
