"""A model as judge, and people's labels that correct it."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from cotbench.core.hashing import short_digest
from cotbench.core.model import Prices
from cotbench.core.thinking import ReplyPart

JUDGED = "judged"  # This is the name of the measure.
GRADE_ALONE = "grade alone"  # This probe follows a reply of the judge that has no clear grade.
LABEL = "(label)"  # This names the table's column of people's labels.
LONGEST_CELL = 32_000  # A spreadsheet cuts a cell that has more characters than this.

NO_JUDGE = "no model is named as its judge. Give one as --judge-model"

Grades = tuple[float, float]  # The lowest grade and the highest.

_UNWRITABLE = re.compile("[\0-\x08\x0b-\x1f\x7f\ud800-\udfff\ufeff]")


@dataclass(frozen=True)
class Judge:
    rubric: str  # The rubric is a template.
    model: str | None
    scale: Grades | None = None  # With no scale, the judge says yes or no.
    only: str | None = None  # The judge grades only the replies for which this measure gives 1.
    max_tokens: int | None = field(default=None, compare=False)
    look_at: ReplyPart = "answer"

    @property
    def grades(self) -> Grades:
        return self.scale or (0, 1)


@dataclass(frozen=True)
class AskedJudge:
    judge: Judge
    digest: str  # A digest of all that decides the judge's grades.
    prices: Prices | None = None
    served_as: str = ""  # The name that the judge's server gave for its model.
    # By item id, a digest of the rubric as it was filled in, if it quotes anything.
    rubrics: dict[str, str] = field(default_factory=dict)


class Label(NamedTuple):
    key: str  # It comes from `label_key`.
    value: float | None  # It is None where the cell is still blank.
    place: str  # The file's name and the row's line.
    question: str  # The key of the question alone, without the reply.


def grades_in_words(scale: Grades | None) -> str:
    return "a number from {:g} to {:g}".format(*scale) if scale else "yes or no"


def with_second_ask(reply: str, again: str | None) -> str:
    """Join a reply and any second ask into the text that a judge or a labeller reads."""
    return reply if again is None else f"{reply.rstrip()}\n\n[Asked for its final answer:] {again}"


def as_cell(text: str) -> str:
    """Fit a text into a cell. A long one loses its middle, as its end holds the answer."""
    cell = _UNWRITABLE.sub(" ", text.replace("\r\n", "\n")).strip()
    if len(cell) <= LONGEST_CELL:
        return cell
    gap = f"\n[The middle is left out: {short_digest(cell.split())}]\n"
    return cell[: LONGEST_CELL // 4] + gap + cell[len(gap) - LONGEST_CELL * 3 // 4 :]


def what_to_decide(measure: str, gold: str, rubric: str) -> str:
    """Say what a labeller must decide about a reply.

    `rubric` is the rubric as the judge got it, or empty if the judge was not asked.
    """
    return (
        rubric
        if measure == JUDGED
        else f"Is the reply's final answer right? The right answer is: {gold}"
    )


def label_key(question: str, reply: str = "", rubric: str = "") -> str:
    """Return a key that survives a spreadsheet's changes to spaces, line ends and a leading `'`."""
    cells = (as_cell(text.lstrip().lstrip("'")) for text in (question, reply, rubric))
    return short_digest([unicodedata.normalize("NFC", cell).split() for cell in cells])


def labelling_order(sizes: Sequence[int]) -> list[int]:
    """Order the places of a case's items for labelling, given how many each task has.

    A task's items are in seeded order already, so a larger limit only adds to the end.
    """
    shares = [(place + 0.5) / size for size in sizes for place in range(size)]
    return sorted(range(len(shares)), key=shares.__getitem__)
