"""The answer types: how each is read, how its gold is written, and when two are equal."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from operator import eq
from types import ModuleType
from typing import Any, NamedTuple

from cotbench.answers import choices, dates, letters, maths, numbers, words, yes_no
from cotbench.answers.values import Found
from cotbench.core.errors import CotbenchError, unknown
from cotbench.core.item import FREE
from cotbench.core.registering import F, decorator


class Setting(NamedTuple):
    """What a reader may need besides the text."""

    choices: Sequence[str] = ()
    decimal_comma: bool = False
    is_boxed: bool = False  # In a box, "6!" is a factorial and not an exclamation.


def _nothing(text: str, setting: Setting) -> None:
    return None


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
    grader: Callable[..., Any] | None = None  # This is the user's function, if the type is theirs.
    endorsed: Callable[[str, Setting], Found | None] = _nothing


def _without_setting(function: Callable[..., Any]) -> Callable[..., Any]:
    return lambda *arguments: function(*arguments[:-1])


def _with_choices(function: Callable[..., Any]) -> Callable[..., Any]:
    return lambda *arguments: function(*arguments[:-1], arguments[-1].choices)


def _kind(reader: ModuleType, expected: str, adapt: Any = _without_setting) -> AnswerKind:
    functions = reader.stated, reader.concluded, reader.gold, getattr(reader, "same", eq)
    stated, concluded, gold, same = map(adapt, functions)
    return AnswerKind(stated, concluded, gold, same, expected)


KINDS = {
    "number": replace(
        _kind(
            numbers, "one number, such as 1250, -3.5 or 2/3. For expressions, use answer_type: math"
        ),
        stated=lambda text, setting: numbers.stated(text, setting.decimal_comma, setting.is_boxed),
    ),
    "choice": replace(
        _kind(choices, "an option's letter or its text", _with_choices),
        endorsed=_with_choices(choices.endorsed),
    ),
    "yes_no": _kind(yes_no, "yes or no"),
    "date": _kind(dates, "a date, such as 05/31/2021 (month first), 2021-05-31 or May 31, 2021"),
    "letters": _kind(letters, "a string of letters"),
    "text": _kind(words, "text with a letter, digit or sign in it"),
    "math": replace(
        _kind(maths, "LaTeX whose braces close"),
        stated=lambda text, setting: maths.stated(text, setting.is_boxed),
        keeps_markup=True,
    ),
    FREE: AnswerKind(_nothing, _nothing, _without_setting(str), _without_setting(eq), "any text"),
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
        if (answer := read(text.strip())) in (None, ""):
            return None
        start = text.find(value := str(answer))
        return Found(value, max(start, 0), len(text) if start < 0 else start + len(value))

    def same(answer: str, gold: str, setting: Setting) -> bool:
        if (verdict := function(answer, gold)) not in (True, False):
            raise CotbenchError(f"the grader {name} must give True or False, not {verdict!r:.60}")
        return bool(verdict)

    if (name := function.__name__) in BUILT_IN:
        raise CotbenchError(f'the answer type "{name}" is built in. Choose another name.')
    KINDS[name] = replace(KINDS[FREE], stated=stated, same=same, reads_itself=True, grader=function)
    return function
