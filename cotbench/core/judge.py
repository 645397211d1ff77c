"""A model as judge, and people's labels that correct it."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from cotbench.core.hashing import short_digest
from cotbench.core.model import Prices
from cotbench.core.thinking import ReplyPart

JUDGED = "judged"  # the measure
LABEL = "(label)"  # the table's column of people's labels
LONGEST_CELL = 32_000  # characters: a spreadsheet cuts what is longer

NO_JUDGE = "no model is named as its judge. Give one as --judge-model"

Grades = tuple[float, float]  # the lowest and the highest

_UNWRITABLE = re.compile("[\0-\x08\x0b-\x1f\x7f\ud800-\udfff\ufeff]")


@dataclass(frozen=True)
class Judge:
    rubric: str  # a template
    model: str | None
    scale: Grades | None = None  # None: it says yes or no
    only: str | None = None  # a measure: it grades just the replies for which that gives 1
    max_tokens: int = 400
    look_at: ReplyPart = "answer"

    @property
    def grades(self) -> Grades:
        return self.scale or (0, 1)


@dataclass(frozen=True)
class AskedJudge:
    judge: Judge
    digest: str  # of all that decides its grades
    prices: Prices | None = None


class Label(NamedTuple):
    key: str  # see `label_key`
    value: float | None  # None where its cell is still blank
    place: str  # the file's name and line
    question: str  # the key of that alone


def grades_in_words(scale: Grades | None) -> str:
    return "a number from {:g} to {:g}".format(*scale) if scale else "yes or no"


def with_second_ask(reply: str, again: str | None) -> str:
    """A reply as a judge, or a person who labels it, gets it."""
    return reply if again is None else f"{reply.rstrip()}\n\n[Asked for its final answer:] {again}"


def as_cell(text: str) -> str:
    return _UNWRITABLE.sub(" ", text.replace("\r\n", "\n")).strip()[:LONGEST_CELL]


def what_to_decide(measure: str, gold: str, rubric: str) -> str:
    """For whoever labels a reply. `rubric` is as the judge got it, or empty if it was not asked."""
    return (
        rubric
        if measure == JUDGED
        else f"Is the reply's final answer right? The right answer is: {gold}"
    )


def label_key(question: str, reply: str = "", rubric: str = "") -> str:
    """The same whatever a spreadsheet does to spaces, line ends and a leading apostrophe."""
    cells = (as_cell(each.lstrip().lstrip("'")) for each in (question, reply, rubric))
    return short_digest([unicodedata.normalize("NFC", each).split() for each in cells])


def labelling_order(sizes: Sequence[int]) -> list[int]:
    """The places of a case's items, given how many each of its tasks has.

    A task's items are in seeded order already, so a larger limit only adds to the end.
    """
    shares = [(place + 0.5) / size for size in sizes for place in range(size)]
    return sorted(range(len(shares)), key=shares.__getitem__)
