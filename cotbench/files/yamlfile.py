"""YAML whose scalars stay as typed, and whose errors name the line.

`yes`, `007` and `01/05/2015` are all text here. The schema that a file is validated against
turns text into a number or a boolean where it wants one.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any, TypeVar

import yaml
from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    StringConstraints,
    TypeAdapter,
    ValidationError,
    field_validator,
    model_validator,
)
from pydantic_core import PydanticCustomError

from cotbench.core.errors import CotbenchError, unknown, warn
from cotbench.files.text import MEBIBYTE, read_text

MAX_YAML_BYTES = MEBIBYTE
MAX_DEPTH = 32
MAX_VALUES = 100_000  # Values are counted after aliases are expanded.
_CHARACTERS_A_VALUE = 40

_COMMENT = re.compile(r"[ \t]+(#.*)")

# These are our words for pydantic's types of error, each of which a pattern's start matches.
_EXPECTED = {
    "int_": "a whole number",
    "float_|finite_": "a number",
    "bool_": "true or false",
    "string_type|string_too_short": "a text",
    "string_too_long": "at most {max_length} characters",
    "string_pattern": "a name of letters, digits and _",
    "list_|tuple_": "a list, as in [a, b]",
    "too_short": "{min_length} or more entries",
    "too_long": "at most the limit of {max_length} entries",
    "literal_": "{expected}",
    "greater_than$": "a number above {gt:g}",
    "greater_than_equal": "a number from {ge:g} up",
    "less_than$": "a number below {lt:g}",
    "less_than_equal": "a number up to {le:g}",
}

Location = tuple[str | int, ...]
T = TypeVar("T")

Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]
OneOrMore = BeforeValidator(lambda value: value if isinstance(value, list) else [value])
Names = Annotated[list[Text], OneOrMore]


class Schema(BaseModel):
    """A mapping that users write: an unknown key is an error with a suggestion."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown_keys(cls, data: Any) -> Any:
        if isinstance(data, dict) and cls.model_config.get("extra") == "forbid":
            for key in data:
                if key not in cls.model_fields:
                    context = {"key": key, "text": unknown("key", key, cls.model_fields)}
                    raise PydanticCustomError("unknown_key", "{text}", context)
        return data

    @field_validator("*", mode="wrap")
    @classmethod
    def _refuse_grouped_digits(cls, written: Any, validate: Callable[[Any], Any]) -> Any:
        return _unless_grouped(written, validate(written))


def _unless_grouped(written: Any, value: T) -> T:
    """Refuse a whole number that is written like 1.000.

    pydantic takes that for 1, where much of the world means a thousand.
    """
    if type(value) is int and re.fullmatch(r"\s*[1-9]\d{0,2}\.000\s*", str(written)):
        raise ValueError(f"{written} could be {value} or {value}000. Write it without a point")
    return value


@dataclass
class Place:
    """Where a value was written."""

    path: Path
    line: int = 1
    comment: str | None = None  # The comment that ends an unquoted text, if there is one.
    block: int | None = None  # The line at which a text under `|` starts.

    def error(self, message: object) -> CotbenchError:
        return CotbenchError(f"{self.path}:{self.line}: {message}")


@dataclass
class YamlFile:
    path: Path
    data: Any = None
    places: dict[Location, Place] = field(default_factory=dict)
    bases: tuple[Path, ...] = ()  # The files that this one inherits from, the nearest first.

    def place(self, location: Location) -> Place:
        """Return where the deepest part of `location` that the file has was written."""
        deepest: Location = ()
        for part in location:
            if (*deepest, part) in self.places:
                deepest = (*deepest, part)
        return self.places.get(deepest, Place(self.path))

    def error(self, location: Location, message: str) -> CotbenchError:
        return self.place(location).error(message)

    @contextmanager
    def at(self, *location: str | int) -> Iterator[None]:
        """Put the file and line of `location` on any error that is raised inside."""
        try:
            yield
        except CotbenchError as error:
            raise self.error(location, str(error)) from None

    def check_names(self, location: Location, kind: str, names: Sequence[str], known: Any) -> None:
        for index, name in enumerate(names):
            if name not in known:
                raise self.error((*location, index), unknown(kind, name, known))

    def check_whole(self, location: Location, reaches_a_model: bool = True) -> None:
        """Refuse prose that an unquoted " #" may have cut short by starting a comment."""
        if (comment := self.place(location).comment) is None:
            return
        problem = self.error(
            location,
            f'"{comment:.40}" is read as a comment, which cuts the text short. Put the text in '
            "quotes, or the comment on a line of its own.",
        )
        if reaches_a_model:
            raise problem
        warn(str(problem))

    def validate(self, schema: type[T], data: Any, under: Location = ()) -> T:
        try:
            return _unless_grouped(data, TypeAdapter(schema).validate_python(data))
        except ValidationError as error:
            problem = error.errors()[0]
        except ValueError as error:
            raise self.error(under, str(error)) from None
        location = (*under, *(part for part in problem["loc"] if not str(part).endswith("Spec")))
        key = next((part for part in reversed(location) if isinstance(part, str)), "the file")
        if problem["type"] == "unknown_key":
            raise self.error((*location, problem["ctx"]["key"]), problem["msg"])
        if problem["type"] == "missing":
            raise self.error(location, f'the key "{key}" is missing')
        if problem["type"] in ("model_type", "dict_type"):
            raise self.error(location, f'{key}: expected lines of "key: value"')
        if problem["type"] == "value_error":
            raise self.error(location, str(problem["ctx"]["error"]))
        wording = next(
            (words for kind, words in _EXPECTED.items() if re.match(kind, problem["type"])), None
        )
        expected = wording.format(**problem.get("ctx", {})) if wording else "another value"
        raise self.error(location, f"{key}: expected {expected}, not {_shown(problem['input'])}")


def _shown(written: Any) -> str:
    kinds: dict[type, str] = {
        list: "this list",
        dict: 'lines of "key: value"',
        type(None): "a blank",
    }
    return kinds.get(type(written), f'"{written!s:.60}"')


def read_yaml(path: Path, quoted: type[str] = str) -> YamlFile:
    """Read a file. Its texts that stand in quotes get the type `quoted`."""
    text = read_text(path, MAX_YAML_BYTES)
    file = YamlFile(path)
    try:
        file.data = _Builder(file, text, quoted).document()
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        hint = "Indent with spaces, and put text that holds a colon, a question mark or a bracket in quotes."
        if no_break_space := re.search(r"^\s*\xa0|:\xa0", text, re.M):
            line = text.count("\n", 0, no_break_space.end()) + 1
            hint = "Replace its no-break space with a space."
        raise CotbenchError(f"{path}:{line}: not valid YAML: {error.problem}. {hint}") from None
    except yaml.YAMLError as error:
        raise CotbenchError(f"{path}: not valid YAML: {str(error).splitlines()[0]}") from None
    return file


class _Builder:
    """Builds plain data from parser events, so that a limit bites before the rest is read."""

    def __init__(self, file: YamlFile, text: str, quoted: type[str]) -> None:
        self.file, self.quoted = file, quoted
        self.text = text
        self.events: Iterator[yaml.Event] = yaml.parse(text, yaml.SafeLoader)
        # Each anchor has its value, and that value's expanded size.
        self.anchors: dict[str, tuple[Any, int]] = {}
        self.values = 0

    def document(self) -> Any:
        data = None
        for event in self.events:
            if isinstance(event, yaml.NodeEvent):
                value = self.value(event, ())
                if data is not None and value is not None:
                    raise self.error(event, "a second YAML document; keep one in each file")
                data = data if value is None else value
        return data

    def error(self, event: yaml.Event, message: str) -> CotbenchError:
        return Place(self.file.path, _line(event)).error(message)

    def value(self, event: Any, location: Location) -> Any:
        if len(location) > MAX_DEPTH:
            raise self.error(event, f"nested deeper than the limit of {MAX_DEPTH} levels")
        if getattr(event, "tag", None) not in (None, "tag:yaml.org,2002:str"):
            raise self.error(event, 'YAML tags are not allowed; quote text that starts with "!"')
        place = self.file.places.setdefault(location, Place(self.file.path, _line(event)))
        if isinstance(event, yaml.AliasEvent):
            if event.anchor not in self.anchors:
                raise self.error(event, f'no anchor "{event.anchor}" ends before this alias')
            value, size = self.anchors[event.anchor]
            self.count(event, size)
            return value
        before = self.values
        self.count(event, 1 + len(getattr(event, "value", "")) // _CHARACTERS_A_VALUE)
        if isinstance(event, yaml.ScalarEvent):
            blank = event.style is None and event.value in ("", "~", "null")
            value = None if blank else (self.quoted if event.style else str)(event.value)
            place.comment = self.comment_after(event)
            place.block = _line(event) + 1 if event.style == "|" else None
        elif isinstance(event, yaml.SequenceStartEvent):
            value = [self.value(child, (*location, i)) for i, child in enumerate(self.children())]
        else:
            value = self.mapping(location)
        if event.anchor:
            self.anchors[event.anchor] = (value, self.values - before)
        return value

    def comment_after(self, event: Any) -> str | None:
        match = _COMMENT.match(self.text, event.end_mark.index)
        if not (match and event.style is None and event.value):
            return None
        is_whole = re.fullmatch(r"[\w-]+|\d*\.\d+|.*[.!?]", event.value, re.S)
        return None if is_whole and match[1][:2] == "# " else match[1].strip()

    def count(self, event: yaml.Event, values: int) -> None:
        self.values += values
        if self.values > MAX_VALUES:
            raise self.error(
                event,
                f"more than the limit of {MAX_VALUES:,} values, where a text counts once for every {_CHARACTERS_A_VALUE} characters",
            )

    def children(self) -> Iterator[yaml.Event]:
        while not isinstance(event := next(self.events), yaml.CollectionEndEvent):
            yield event

    def mapping(self, location: Location) -> dict[str, Any]:
        entries: dict[str, Any] = {}
        for event in self.children():
            if not isinstance(event, yaml.ScalarEvent):
                raise self.error(event, "a key must be plain text; quote text that has braces")
            key = event.value
            if key in entries:
                first = self.file.place((*location, key)).line
                raise self.error(event, f'the key "{key}" is repeated (first on line {first})')
            self.file.places[(*location, key)] = Place(self.file.path, _line(event))
            entries[key] = self.value(next(self.events), (*location, key))
        merged = entries.pop("<<", [])
        for base in merged if isinstance(merged, list) else [merged]:
            if not isinstance(base, dict):
                raise self.file.error((*location, "<<"), "only a mapping can be merged")
            entries = base | entries
        return entries


def _line(event: yaml.Event) -> int:
    return event.start_mark.line + 1 if event.start_mark else 1
