"""How a suite declares a task of the user's own."""

import codecs
import unicodedata
from collections.abc import Sequence
from typing import Annotated, Literal, NamedTuple, Self

import regex
from pydantic import Field, StringConstraints, ValidationInfo, field_validator, model_validator

from cotbench.answers.kinds import KINDS
from cotbench.core.errors import CotbenchError, unknown
from cotbench.core.item import FREE, Kind, column_key
from cotbench.files.yamlfile import Names, Schema, Text
from cotbench.tasks.own.layouts import layouts

PROMPTFOO = "promptfoo"  # Its columns have no fixed names, so it is no row of layouts.yaml.


class Columns(Schema):
    question: Text = "question"
    messages: Text | None = None  # This conversation takes the question's place.
    answer: Text = "answer"
    choices: Names = ["choices"]  # This is one column that lists them, or one column for each.
    cluster: Text | None = None
    context: Text | None = None  # This passage is shown before the question.
    rationale: Text | None = None  # This is a worked answer.


class Further(NamedTuple):
    """The columns that a suite uses, beyond those that its task names."""

    shown: Sequence[str] = ()  # A template shows these.
    grouping: Sequence[str] = ()  # The expectation groups items by these.
    judged: Sequence[str] = ()  # The judge's rubric, or a check, names these.
    every: bool = False  # A user's measure may read any column.
    checked: Sequence[str] = ()  # A check names these, and each must hold one text.


class OwnTaskSpec(Schema):
    name: Text
    answer_type: Text | None = None
    layout: Text | None = None
    answer_pattern: Annotated[str, StringConstraints(max_length=1000)] | None = None
    file: Text | None = None
    train_file: Text | None = None
    encoding: Text = "utf-8-sig"
    sheet: Text | None = None
    dataset: Text | None = None
    config: Names | None = None  # Several configs are joined.
    revision: Text | None = None
    split: Text = "test"
    train_split: Text | None = None
    columns: Columns = Columns()
    decimal: Literal[".", ","] | None = None
    date_order: Literal["month_first", "day_first"] | None = None
    # This is for answers that are indices.
    first_option: Annotated[int, Field(ge=0, le=1)] | None = None
    kind: Kind | None = None

    @field_validator("name")
    @classmethod
    def _fit_for_a_file(cls, name: str) -> str:
        name = unicodedata.normalize("NFC", name)
        if not regex.fullmatch(r"[\p{L}\p{N}][\p{L}\p{M}\p{N}_. -]{0,79}", name):
            raise ValueError("a task's name has up to 80 letters, digits, spaces, _, - and .")
        return name

    @field_validator("answer_type", "layout")
    @classmethod
    def _known_name(cls, name: str | None, field: ValidationInfo) -> str | None:
        known = [*layouts(), PROMPTFOO] if field.field_name == "layout" else KINDS
        if name and name not in known:
            raise ValueError(unknown(str(field.field_name), name, known))
        return name

    @field_validator("answer_pattern")
    @classmethod
    def _one_group(cls, pattern: str | None) -> str | None:
        try:
            groups = regex.compile(pattern).groups if pattern else 1
        except (regex.error, RecursionError) as error:
            raise ValueError(f"answer_pattern is no regular expression: {error}") from None
        if groups != 1:
            raise ValueError(
                f"answer_pattern needs one group in brackets, not {groups}. Write others as (?:...)"
            )
        return pattern

    @field_validator("encoding")
    @classmethod
    def _known_encoding(cls, encoding: str) -> str:
        try:
            "".encode(encoding)
        except LookupError:
            raise ValueError(
                f'unknown encoding "{encoding}". Try utf-8, utf-16 or cp1252.'
            ) from None
        return "utf-8-sig" if codecs.lookup(encoding).name == "utf-8" else encoding

    @model_validator(mode="after")
    def _one_source(self) -> Self:
        if bool(self.file) == bool(self.dataset):
            raise ValueError("a task of your own needs either file or dataset")
        if not (self.answer_type or self.layout):
            raise ValueError('the key "answer_type" is missing, unless a `layout` sets it')
        if self.layout and (named := self.columns.model_fields_set - {"cluster"}):
            raise ValueError(f"the layout names the column for {min(named)} itself")
        if self.layout == PROMPTFOO and not (
            self.answer_type in (None, FREE) and str(self.file).lower().endswith((".csv", ".xlsx"))
        ):
            raise ValueError("layout: promptfoo takes a .csv or .xlsx file, and no answer_type")
        if self.answer_type == FREE and self.answer_pattern:
            raise ValueError("answer_pattern finds an answer, and answer_type: free reads none")
        others = (
            {"config", "revision", "split", "train_split"}
            if self.file
            else {"train_file", "encoding", "sheet"}
        )
        if stray := sorted(others & self.model_fields_set):
            raise ValueError(f"{stray[0]} does not go with {'file' if self.file else 'dataset'}")
        return self

    def column_for(self, variable: str) -> str:
        """The column behind a name in a template. It refuses those that give the answer away."""
        hidden = map(column_key, [self.columns.answer, self.columns.rationale or "", "rationale"])
        if column_key(variable) in hidden or (
            self.layout in layouts() and layouts()[self.layout].gives_away(variable)
        ):
            raise CotbenchError(
                f'"{variable}" is the gold or its rationale, which no prompt may show'
            )
        return (self.columns.context or variable) if variable == "context" else variable

    @property
    def used_columns(self) -> list[str]:
        columns = self.columns
        choices = (
            columns.choices
            if self.answer_type == "choice" and "choices" in columns.model_fields_set
            else []
        )
        needs_gold = self.answer_type != FREE or "answer" in columns.model_fields_set
        return [
            columns.messages or columns.question,
            *([columns.answer] if needs_gold else []),
            *choices,
            *filter(None, [columns.cluster, columns.context, columns.rationale]),
        ]
