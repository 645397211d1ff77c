"""The answer types: how each is read, how its gold is written, and when two are equal."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from operator import eq
from typing import Any, NamedTuple

from cotbench.answers import choices, dates, maths, numbers, words, yes_no
from cotbench.answers.values import Found, plain_words
from cotbench.core.errors import CotbenchError, unknown
from cotbench.core.item import FREE
from cotbench.core.registering import F, decorator


class Setting(NamedTuple):
    """What a reader may need besides the text."""

    choices: Sequence[str] = ()
    decimal_comma: bool = False
    is_boxed: bool = False  # In a box, "6!" is a factorial and not an exclamation.


@dataclass(frozen=True)
class AnswerKind:
    stated: Callable[[str, Setting], Found | None]  # This reads what follows a cue.
    # This reads the answer that a sentence without a cue arrives at.
    concluded: Callable[[str, Setting], Found | None]
    gold: Callable[[str, Setting], str | None]  # This puts a gold in its normal form.
    same: Callable[[str, str, Setting], bool]
    expected: str  # This describes a valid gold, for error messages.
    keeps_markup: bool = False
    reads_itself: bool = False  # If so, `stated` gets the whole reply.
    endorsed: Callable[[str, Setting], Found | None] = lambda sentence, setting: None


def _without_setting(function: Callable[..., Any]) -> Callable[..., Any]:
    return lambda *arguments: function(*arguments[:-1])


def _with_choices(function: Callable[..., Any]) -> Callable[..., Any]:
    return lambda *arguments: function(*arguments[:-1], arguments[-1].choices)


def _kind(expected: str, *functions: Callable[..., Any]) -> AnswerKind:
    stated, concluded, gold, same = map(_without_setting, functions)
    return AnswerKind(stated, concluded, gold, same, expected)


KINDS = {
    "number": replace(
        _kind(
            "one number, such as 1250, -3.5 or 2/3. For expressions, use answer_type: math",
            numbers.stated,
            numbers.concluded,
            numbers.gold,
            numbers.same_number,
        ),
        stated=lambda text, setting: numbers.stated(text, setting.decimal_comma, setting.is_boxed),
    ),
    "choice": AnswerKind(
        _with_choices(choices.stated),
        _with_choices(choices.concluded),
        _with_choices(choices.gold),
        _with_choices(choices.same_option),
        "an option's letter or its text",
        endorsed=_with_choices(choices.endorsed),
    ),
    "yes_no": _kind("yes or no", yes_no.stated, yes_no.concluded, yes_no.gold, eq),
    "date": _kind(
        "a date, such as 05/31/2021 (month first), 2021-05-31 or May 31, 2021",
        dates.stated,
        dates.concluded,
        dates.gold,
        eq,
    ),
    "letters": _kind(
        "a string of letters", words.stated_letters, words.concluded_letters, words.only_letters, eq
    ),
    "text": _kind(
        "text with a letter, digit or sign in it",
        words.stated_text,
        words.concluded_text,
        plain_words,
        words.same_text,
    ),
    "math": replace(
        _kind("LaTeX whose braces close", maths.stated, maths.concluded, maths.gold, maths.same),
        stated=lambda text, setting: maths.stated(text, setting.is_boxed),
        keeps_markup=True,
    ),
    FREE: _kind("any text", lambda text: None, lambda text: None, str, eq),
}
BUILT_IN = tuple(KINDS)


def kind_of(answer_type: str) -> AnswerKind:
    if answer_type not in KINDS:
        raise CotbenchError(unknown("answer type", answer_type, KINDS))
    return KINDS[answer_type]


@decorator
def grader(function: F, /, *, read: Callable[[str], str | None] = str.strip) -> F:
    """Register `function(answer, gold)`, which says whether they agree, as an answer type.

    The answer is what `read` makes of the reply after its thinking. None is no answer.
    """

    def stated(text: str, setting: Setting) -> Found | None:
        answer = read(text.strip())
        if answer is None or answer == "":
            return None
        start = text.find(str(answer))
        return Found(
            str(answer), max(start, 0), len(text) if start < 0 else start + len(str(answer))
        )

    def same(answer: str, gold: str, setting: Setting) -> bool:
        if (verdict := function(answer, gold)) not in (True, False):
            raise CotbenchError(f"the grader {name} must give True or False, not {verdict!r:.60}")
        return bool(verdict)

    if (name := function.__name__) in BUILT_IN:
        raise CotbenchError(f'the answer type "{name}" is built in. Choose another name.')
    KINDS[name] = AnswerKind(
        stated, stated, _without_setting(str), same, "any text", reads_itself=True
    )
    return function
