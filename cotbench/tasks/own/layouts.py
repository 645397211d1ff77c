"""Turning a published benchmark's row into an item. The layouts are data, in `layouts.yaml`."""

import re
from contextlib import suppress
from dataclasses import replace
from functools import cache
from pathlib import Path
from string import ascii_lowercase, ascii_uppercase
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator

from cotbench.answers.kinds import Setting, kind_of
from cotbench.answers.maths import last_box
from cotbench.answers.yes_no import gold as yes_no_gold
from cotbench.core.errors import CotbenchError
from cotbench.core.hashing import digest
from cotbench.core.item import Item, column_key, option_letters
from cotbench.core.request import Turns
from cotbench.files.yamlfile import OneOrMore, Schema, read_yaml
from cotbench.tasks.own.cells import unflattened, without_errors
from cotbench.tasks.own.conversation import read_conversation
from cotbench.tasks.own.rows import Row
from cotbench.tasks.task import make_item

_WITHHELD = ("<unk>", "-1")
_OPTIONS_WITHIN = re.compile(r"(?s)(.*)\nOptions:\s*\n(.*)")


class CellPath(Schema):
    path: str  # This is a column and then the keys within it. A list is mapped over.
    keep: str | None = None  # The group of this pattern is the value.
    drop: str | None = None
    boxed: bool = False

    @property
    def column(self) -> str:
        return self.path.split(".")[0]

    def of(self, cells: dict[str, Any]) -> Any:
        value: Any = cells
        for key in self.path.split("."):
            value = _value_at_key(value, key)
        return (
            [self._tidied(element) for element in value]
            if isinstance(value, list)
            else self._tidied(value)
        )

    def _tidied(self, value: Any) -> str:
        if isinstance(value, dict | list):
            raise CotbenchError(f'"{self.path}" must hold text, not {value!r:.60}')
        text = "" if value is None or value != value else without_errors(str(value), self.column)
        if self.keep:
            text = match[1] if (match := re.search(self.keep, text)) else ""
        if self.drop:
            text = re.sub(self.drop, lambda match: " " * match[0].endswith(": "), text)
        return ((last_box(text) or "") if self.boxed else text).strip()


def _value_at_key(value: Any, key: str) -> Any:
    if isinstance(value, list):
        return [_value_at_key(element, key) for element in value]
    if isinstance(value, str) and (nested := unflattened(value)) is not value:
        return _value_at_key(nested, key)
    if not isinstance(value, dict):
        return value
    return next(
        (inner for name, inner in value.items() if column_key(name) == column_key(key)), None
    )


Pathed = Annotated[
    CellPath, BeforeValidator(lambda value: {"path": value} if isinstance(value, str) else value)
]


class Form(Schema):
    question: Pathed
    answer: Pathed
    context: Pathed | None = None
    rationale: Pathed | None = None
    aliases: Pathed | None = None
    choices: Annotated[list[Pathed], OneOrMore] = []
    labels: Pathed | None = None  # These are the labels of the choices, which the answer names.
    # With "first", the choices need shuffling.
    answer_is: Literal["letter", "index", "first", "last turn"] = "letter"
    is_conversation: bool = False  # The question's column may hold turns.
    no_option: str | None = None  # This text only pads the choices.
    # The question lists the options, and the answer shows its own type.
    options_within: bool = False
    # This is the mathematical answer of a row that has no choices.
    answer_without_options: Pathed | None = None
    answer_type: str | None = None
    header: list[str] | None = None  # This names the columns of a file that has no header.
    plain_quotes: bool = False
    signs: list[str] = []  # These further columns tell such a file from a user's own.

    @property
    def columns(self) -> list[str]:
        sources = [self.question, self.answer, self.context, self.labels, *self.choices]
        return list(dict.fromkeys(source.column for source in sources if source))

    @property
    def list_columns(self) -> list[str]:
        """The columns whose cells are lists, which a CSV can hold only as text."""
        listed = [self.aliases, self.answer if self.answer_is == "index" else None]
        listed += self.choices if len(self.choices) == 1 else []
        return [column_key(source.column) for source in listed if source]

    @property
    def optional_columns(self) -> list[str]:
        return [source.column for source in (self.rationale, self.answer_without_options) if source]


class Layout(Schema):
    answer_type: str
    forms: list[Form]
    hides: list[str] = []  # Further columns give the answer away if their names start with these.

    def gives_away(self, column: str) -> bool:
        sources = [
            s for form in self.forms for s in (form.answer, form.rationale, form.aliases) if s
        ]
        sources += [s for form in self.forms if form.answer_is == "first" for s in form.choices]
        key = column_key(column)
        return key in (column_key(s.column) for s in sources) or key.startswith(
            tuple(map(column_key, self.hides))
        )


@cache
def layouts() -> dict[str, Layout]:
    file = read_yaml(Path(__file__).with_name("layouts.yaml"))
    return file.validate(dict[str, Layout], file.data)


def layout_item(layout: Layout, form: Form, row: Row, answer_type: str | None) -> Item:
    """Make an item from a row. The task's `answer_type`, if any, overrides the layout's."""

    flat = form.list_columns if row.is_flat else []
    cells = {name: unflattened(cell) if name in flat else cell for name, cell in row.cells.items()}

    def with_blanks(source: CellPath | None) -> list[str]:
        value = source.of(cells) if source else []
        return value if isinstance(value, list) else [value]

    def texts(source: CellPath | None) -> list[str]:
        return list(filter(None, with_blanks(source)))

    earlier: Turns = ()
    if form.is_conversation:
        column = form.question.column
        earlier, question, reply = read_conversation(row.cells.get(column_key(column)), column)
    else:
        question = "\n\n".join(texts(form.question))
    golds = [reply] if form.answer_is == "last turn" else texts(form.answer)
    options = [text for source in form.choices for text in with_blanks(source)]
    choices = list(filter(None, options))
    kind = form.answer_type or layout.answer_type
    if not choices and form.answer_without_options:
        kind, golds = "math", texts(form.answer_without_options)
    if (
        not question
        or not golds
        or (golds[0] in _WITHHELD and kind in ("text", "yes_no") and not form.options_within)
    ):
        lacking = form.answer if question else form.question
        raise CotbenchError(
            f'"{lacking.path}" gives no {"answer" if question else "question"}. Test splits often withhold it.'
        )
    gold = golds[0]
    if form.options_within:
        question, choices, kind = _with_options_within(question, gold)
    elif kind == "choice":
        choices, gold = _right_option(form, question, options, golds, with_blanks(form.labels))
    if answer_type not in (None, kind):
        gold = choices[option_letters(choices).index(gold.strip("()").lower())] if choices else gold
        kind = str(answer_type)
    item = make_item(question, gold, kind, choices, rationale="\n".join(texts(form.rationale)))
    aliases = (kind_of(kind).gold(alias, Setting(choices)) for alias in texts(form.aliases))
    item = replace(item, written=golds[0]) if kind == "choice" else item
    asked = replace(item.question, passage="\n".join(texts(form.context)), earlier=earlier)
    return replace(item, question=asked, aliases=tuple(dict.fromkeys(filter(None, aliases))))


def _right_option(
    form: Form, question: str, options: list[str], golds: list[str], labels: list[str]
) -> tuple[list[str], str]:
    """The options that are kept, and the letter of the right one.

    The gold names a position among all the options, so it is found before blank ones are dropped.
    """
    if len(golds) > 1:
        raise CotbenchError("it has several right options, and an item can have only one")
    if len(labels) not in (0, len(options)):
        raise CotbenchError(f"it has {len(options)} options and {len(labels)} labels")
    right = 0 if form.answer_is == "first" else _option_index(form, golds[0], labels, len(options))
    if not options[right]:
        raise CotbenchError(f'the answer "{golds[0]:.60}" names an empty option')
    kept = [i for i, text in enumerate(options) if i == right or text not in ("", form.no_option)]
    if not 2 <= len(kept) <= len(ascii_lowercase):
        raise CotbenchError(f"it has {len(kept)} options with text, and there must be 2 to 26")
    if form.answer_is == "first":
        kept.sort(key=lambda place: digest(question, options[place]))
    return [options[place] for place in kept], ascii_lowercase[kept.index(right)]


def _option_index(form: Form, gold: str, labels: list[str], options: int) -> int:
    indices = form.answer_is == "index" and gold.isdecimal()
    names = labels or list(map(str, range(options)) if indices else ascii_uppercase[:options])
    if gold.upper() not in map(str.upper, names):
        raise CotbenchError(f'the answer "{gold:.60}" is none of {", ".join(names)}')
    return list(map(str.upper, names)).index(gold.upper())


def _with_options_within(text: str, gold: str) -> tuple[str, list[str], str]:
    """Split a question that lists its options into the question, options and answer type.

    A few published rows have a title as their target, and are read as text.
    """
    if match := _OPTIONS_WITHIN.fullmatch(text):
        lettered = [option.strip() for option in re.split(r"(?m)^\([A-Z]\)", match[2])[1:]]
        dashed = re.findall(r"(?m)^- (.*\S)", match[2])
        if len(lettered) > 1 and re.fullmatch(r"\([A-Z]\)", gold):
            return match[1], lettered, "choice"
        if gold in dashed and not yes_no_gold(gold):
            return match[1], dashed, "choice"
    if re.fullmatch(r"-?\d+", gold):
        return text, [], "number"
    return text, [], "yes_no" if gold.lower() in ("yes", "no", "true", "false") else "text"


def looks_like(cells: dict[str, Any]) -> str | None:
    """The name of the layout that a row seems to have, though it also loads without one."""
    for name, layout in layouts().items():
        for form in (form for form in layout.forms if not form.header):
            named = {column_key(column) for column in [*form.columns, *form.signs]}
            nested = "." in form.answer.path and not isinstance(cells.get("answer"), dict)
            with suppress(CotbenchError):
                if (
                    named <= cells.keys()
                    and not nested
                    and (not form.answer.keep or form.answer.of(cells))
                ):
                    return name
    return None
