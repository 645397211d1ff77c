"""Comparing a reading with the gold."""

from collections.abc import Sequence
from dataclasses import dataclass

from cotbench.answers.kinds import BUILT_IN, Setting, kind_of
from cotbench.answers.reading import read_answer
from cotbench.core.errors import CotbenchError
from cotbench.core.item import FREE, Item, Question


@dataclass(frozen=True)
class Grade:
    answer: str | None  # None where the text gives no answer
    correct: bool


def grade(
    text: str, gold: str | Sequence[str], answer_type: str, choices: Sequence[str] | None = None
) -> Grade:
    """Read the answer in a model's text, and compare it with the gold, or with any of several.

    `choices` are the options' texts in order, so that an option can be given by its text.
    """
    options = tuple(choices or ())
    answer = read_answer(text, answer_type, options).answer
    listed = gold if isinstance(gold, list | tuple) else [gold]
    golds = [normalise_gold(str(written), answer_type, options) for written in listed]
    return Grade(answer, any(is_correct(answer, each, answer_type, options) for each in golds))


def normalise_gold(gold: str, answer_type: str, choices: Sequence[str] = ()) -> str:
    kind = kind_of(answer_type)
    if answer_type == FREE:
        return gold.strip()
    if not (value := kind.gold(gold.strip(), Setting(choices))):
        raise CotbenchError(f'the answer "{gold:.60}" is not {kind.expected}')
    return value


def is_correct(
    answer: str | None, gold: str, answer_type: str, choices: Sequence[str] = ()
) -> bool:
    """Whether the answer equals the gold. Both must be in normal form."""
    return answer is not None and kind_of(answer_type).same(answer, gold, Setting(choices))


def are_alike(first: str, second: str, question: Question) -> bool:
    """Whether two answers are spellings of one. A user's grader compares only with golds."""
    kind, choices = question.answer_type, question.choices
    return first == second or (kind in BUILT_IN and is_correct(first, second, kind, choices))


def is_right(answer: str | None, item: Item) -> bool:
    kind, choices = item.question.answer_type, item.question.choices
    return any(is_correct(answer, gold, kind, choices) for gold in (item.gold, *item.aliases))
