"""Comparing a reading with the gold."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import cast

from cotbench.answers.choices import same_option
from cotbench.answers.dates import find_dates
from cotbench.answers.numbers import find_numbers, same_number
from cotbench.answers.reading import read_answer
from cotbench.answers.values import plain_words
from cotbench.core.errors import CotbenchError, unknown
from cotbench.core.item import ANSWER_TYPES, AnswerType, option_letters

_YES_NO = dict.fromkeys(["yes", "y", "true", "1", "plausible"], "yes")
_YES_NO |= dict.fromkeys(["no", "n", "false", "0", "implausible"], "no")
_EXPECTED = {
    "number": "one number, such as 1250, -3.5 or 2/3",
    "choice": "an option's letter or its text",
    "yes_no": "yes or no",
    "date": "a date, such as 05/31/2021 (month first), 2021-05-31 or May 31, 2021",
    "letters": "a string of letters",
    "text": "text with a letter or digit in it",
}


@dataclass(frozen=True)
class Grade:
    answer: str | None  # None where the text gives no answer
    correct: bool


def grade(text: str, gold: str, answer_type: str, choices: Sequence[str] | None = None) -> Grade:
    """Read the answer in a model's text, and compare it with the gold.

    `choices` are the options' texts in order, so that an option can be given by its text.
    """
    if answer_type not in ANSWER_TYPES:
        raise CotbenchError(unknown("answer type", answer_type, ANSWER_TYPES))
    kind, options = cast(AnswerType, answer_type), tuple(choices or ())
    answer = read_answer(text, kind, options).answer
    return Grade(
        answer, is_correct(answer, normalise_gold(str(gold), kind, options), kind, options)
    )


def normalise_gold(gold: str, answer_type: AnswerType, choices: Sequence[str] = ()) -> str:
    if not (value := _normal_form(gold.strip(), answer_type, choices)):
        raise CotbenchError(f'the answer "{gold:.60}" is not {_EXPECTED[answer_type]}')
    return value


def _normal_form(gold: str, answer_type: AnswerType, choices: Sequence[str]) -> str | None:
    if answer_type == "number":
        found = find_numbers(gold)
        return found[0].value if len(found) == 1 else None
    if answer_type == "date":
        dates = [str(each.value) for each in find_dates(gold)]
        return dates[0] if len(dates) == 1 and int(dates[0][:2]) <= 12 else None
    if answer_type == "choice":
        letters = option_letters(choices)
        if (letter := re.fullmatch(r"\(?([a-z])[).]?", gold.lower())) and letter[1] in letters:
            return letter[1]
        texts = [choice.strip().casefold() for choice in choices]
        return letters[texts.index(gold.casefold())] if gold.casefold() in texts else None
    if answer_type == "yes_no":
        return _YES_NO.get(gold.lower().rstrip("."))
    if answer_type == "letters":
        return "".join(filter(str.isalpha, gold)).casefold()
    return plain_words(gold)


def is_correct(
    answer: str | None, gold: str, answer_type: AnswerType, choices: Sequence[str] = ()
) -> bool:
    """Both are in normal form."""
    if answer is None:
        return False
    if answer_type == "number":
        return same_number(answer, gold)
    if answer_type == "choice":
        return same_option(answer, gold, choices)
    if answer_type == "text" and (dates := find_dates(gold)) and answer != gold:
        whole = dates[0].end - dates[0].start == len(gold)
        return whole and [each.value for each in find_dates(answer)] == [dates[0].value]
    return answer == gold
