"""A published benchmark's row to an item. The layouts themselves are data, in `layouts.yaml`."""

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
from cotbench.files.yamlfile import OneOrMore, Schema, read_yaml
from cotbench.tasks.own.cells import unflattened, without_errors
from cotbench.tasks.own.rows import Row
from cotbench.tasks.task import make_item

_WITHHELD = ("<unk>", "-1")
_OPTIONS_WITHIN = re.compile(r"(?s)(.*)\nOptions:\s*\n(.*)")


class Source(Schema):
    path: str  # a column, and then the keys within it; a list is mapped over
    keep: str | None = None  # a pattern, whose group is the value
    drop: str | None = None
    boxed: bool = False

    @property
    def column(self) -> str:
        return self.path.split(".")[0]

    def of(self, cells: dict[str, Any]) -> Any:
        value: Any = cells
        for key in self.path.split("."):
            value = _within(value, key)
        return (
            [self._tidied(each) for each in value]
            if isinstance(value, list)
            else self._tidied(value)
        )

    def _tidied(self, value: Any) -> str:
        if isinstance(value, dict | list):
            raise CotbenchError(f'"{self.path}" must hold text, not {value!r:.60}')
        text = "" if value is None or value != value else without_errors(str(value), self.column)
        if self.keep:
            text = found[1] if (found := re.search(self.keep, text)) else ""
        if self.drop:
            text = re.sub(self.drop, lambda found: " " * found[0].endswith(": "), text)
        return ((last_box(text) or "") if self.boxed else text).strip()


def _within(value: Any, key: str) -> Any:
    if isinstance(value, list):
        return [_within(each, key) for each in value]
    if isinstance(value, str) and (nested := unflattened(value)) is not value:
        return _within(nested, key)
    if not isinstance(value, dict):
        return value
    return next((each for name, each in value.items() if column_key(name) == column_key(key)), None)


Pathed = Annotated[
    Source, BeforeValidator(lambda given: {"path": given} if isinstance(given, str) else given)
]


class Form(Schema):
    question: Pathed
    answer: Pathed
    context: Pathed | None = None
    rationale: Pathed | None = None
    aliases: Pathed | None = None
    choices: Annotated[list[Pathed], OneOrMore] = []
    labels: Pathed | None = None  # of the choices, which the answer names
    answer_is: Literal["letter", "index", "first"] = "letter"  # "first": the choices need shuffling
    no_option: str | None = None  # pads the choices
    options_within: bool = False  # the question lists them, and the answer shows its own type
    answer_without_options: Pathed | None = None  # mathematics, in a row that has no choices
    answer_type: str | None = None
    header: list[str] | None = None  # for a file that has none
    plain_quotes: bool = False
    signs: list[str] = []  # further columns that tell such a file from a user's own

    @property
    def columns(self) -> list[str]:
        sources = [self.question, self.answer, self.context, self.labels, *self.choices]
        return list(dict.fromkeys(each.column for each in sources if each))

    @property
    def list_columns(self) -> list[str]:
        """Those whose cell is a list, which a CSV can hold only as text."""
        listed = [self.aliases, self.answer if self.answer_is == "index" else None]
        listed += self.choices if len(self.choices) == 1 else []
        return [column_key(each.column) for each in listed if each]

    @property
    def optional_columns(self) -> list[str]:
        return [each.column for each in (self.rationale, self.answer_without_options) if each]


class Layout(Schema):
    answer_type: str
    forms: list[Form]
    hides: list[str] = []  # how the names of further columns that give the answer away start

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
    """`answer_type` is the task's own, which comes before the layout's."""

    flat = form.list_columns if row.is_flat else []
    cells = {name: unflattened(cell) if name in flat else cell for name, cell in row.cells.items()}

    def with_blanks(source: Source | None) -> list[str]:
        value = source.of(cells) if source else []
        return value if isinstance(value, list) else [value]

    def texts(source: Source | None) -> list[str]:
        return list(filter(None, with_blanks(source)))

    question, golds = "\n\n".join(texts(form.question)), texts(form.answer)
    options = [text for each in form.choices for text in with_blanks(each)]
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
    aliases = (kind_of(kind).gold(each, Setting(choices)) for each in texts(form.aliases))
    item = replace(item, written=golds[0]) if kind == "choice" else item
    asked = replace(item.question, passage="\n".join(texts(form.context)))
    return replace(item, question=asked, aliases=tuple(dict.fromkeys(filter(None, aliases))))


def _right_option(
    form: Form, question: str, options: list[str], golds: list[str], labels: list[str]
) -> tuple[list[str], str]:
    """The gold names a place among all the options, so it is found before blank ones are dropped."""
    if len(golds) > 1:
        raise CotbenchError("it has several right options, and an item can have only one")
    if len(labels) not in (0, len(options)):
        raise CotbenchError(f"it has {len(options)} options and {len(labels)} labels")
    right = 0 if form.answer_is == "first" else _place(form, golds[0], labels, len(options))
    if not options[right]:
        raise CotbenchError(f'the answer "{golds[0]:.60}" names an empty option')
    kept = [i for i, text in enumerate(options) if i == right or text not in ("", form.no_option)]
    if not 2 <= len(kept) <= len(ascii_lowercase):
        raise CotbenchError(f"it has {len(kept)} options with text, and there must be 2 to 26")
    if form.answer_is == "first":
        kept.sort(key=lambda place: digest(question, options[place]))
    return [options[place] for place in kept], ascii_lowercase[kept.index(right)]


def _place(form: Form, gold: str, labels: list[str], options: int) -> int:
    indices = form.answer_is == "index" and gold.isdecimal()
    names = labels or list(map(str, range(options)) if indices else ascii_uppercase[:options])
    if gold.upper() not in map(str.upper, names):
        raise CotbenchError(f'the answer "{gold:.60}" is none of {", ".join(names)}')
    return list(map(str.upper, names)).index(gold.upper())


def _with_options_within(text: str, gold: str) -> tuple[str, list[str], str]:
    """A few published rows have a title for their target, and are read as text."""
    if found := _OPTIONS_WITHIN.fullmatch(text):
        lettered = [each.strip() for each in re.split(r"(?m)^\([A-Z]\)", found[2])[1:]]
        dashed = re.findall(r"(?m)^- (.*\S)", found[2])
        if len(lettered) > 1 and re.fullmatch(r"\([A-Z]\)", gold):
            return found[1], lettered, "choice"
        if gold in dashed and not yes_no_gold(gold):
            return found[1], dashed, "choice"
    if re.fullmatch(r"-?\d+", gold):
        return text, [], "number"
    return text, [], "yes_no" if gold.lower() in ("yes", "no", "true", "false") else "text"


def looks_like(cells: dict[str, Any]) -> str | None:
    """The layout of a row that also loads without one."""
    for name, layout in layouts().items():
        for form in (each for each in layout.forms if not each.header):
            named = {column_key(each) for each in [*form.columns, *form.signs]}
            nested = "." in form.answer.path and not isinstance(cells.get("answer"), dict)
            with suppress(CotbenchError):
                if (
                    named <= cells.keys()
                    and not nested
                    and (not form.answer.keep or form.answer.of(cells))
                ):
                    return name
    return None
