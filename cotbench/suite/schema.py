"""What a suite file may hold. docs/suites.md describes each key."""

from collections.abc import Callable
from typing import Annotated, Any, Literal, Self, get_args

from pydantic import (
    BeforeValidator,
    ConfigDict,
    Discriminator,
    Field,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    StringConstraints,
    Tag,
    field_validator,
    model_validator,
)

from cotbench.core.claim import Draws
from cotbench.core.errors import unknown
from cotbench.core.thinking import Effort, ReplyPart, Thinking
from cotbench.files.yamlfile import Names, OneOrMore, Schema, Text
from cotbench.tasks.catalogue import GENERATED, ON_THE_HUB, TASK_NAMES
from cotbench.tasks.generated import MAX_DIFFICULTY
from cotbench.tasks.own.spec import OwnTaskSpec

MAX_TASKS = 200
MAX_ARMS = 100
MAX_CHECKS = 100
MAX_SEEDS = 100
MAX_DRAWS = 10_000
MAX_THINKING = 1_000_000

Piece = Annotated[str, StringConstraints(min_length=1, max_length=1000)]
Stops = Annotated[list[Annotated[str, StringConstraints(min_length=1)]], OneOrMore]
Limit = Annotated[PositiveInt | None, BeforeValidator(lambda v: None if v == "all" else v)]


class BuiltinTaskSpec(Schema):
    name: Text
    difficulty: Annotated[int, Field(ge=1, le=MAX_DIFFICULTY)] | None = None

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.name not in TASK_NAMES:
            raise ValueError(unknown("task", self.name, TASK_NAMES))
        if self.difficulty and self.name not in GENERATED:
            raise ValueError(f"{self.name} is not generated, so it has no difficulty")
        return self


def _spelled_out(entry: Any) -> Any:
    named = {"name": entry} if isinstance(entry, str) else entry
    if not isinstance(named, dict) or {"file", "dataset"} & named.keys():
        return named
    return ON_THE_HUB.get(str(named.get("name")), {}) | named


def _kind_of_task(entry: Any) -> str:
    builtin = not isinstance(entry, dict) or entry.keys() <= BuiltinTaskSpec.model_fields.keys()
    return "BuiltinTaskSpec" if builtin else "OwnTaskSpec"


TaskSpec = Annotated[
    Annotated[BuiltinTaskSpec, Tag("BuiltinTaskSpec")] | Annotated[OwnTaskSpec, Tag("OwnTaskSpec")],
    Discriminator(_kind_of_task),
    BeforeValidator(_spelled_out),
]


class FileSpec(Schema):
    file: Text


Prose = Annotated[
    Annotated[str, Tag("TextSpec")] | Annotated[FileSpec, Tag("FileSpec")],
    Discriminator(lambda value: "FileSpec" if isinstance(value, dict | FileSpec) else "TextSpec"),
]


Wordings = Annotated[list[Prose], Field(min_length=1), OneOrMore]


def _read_draws(value: Any) -> Draws:
    if str(value).isdecimal() and 0 < int(value) <= MAX_DRAWS:
        return int(value)
    if value != "each":
        raise ValueError(
            f'draws is "each", or a number from 1 to {MAX_DRAWS:,}, not "{value!s:.40}"'
        )
    return "each"


def _read_thinking(value: Any) -> Thinking:
    words: dict[str, Thinking] = {effort: effort for effort in get_args(Effort)}
    words |= dict.fromkeys(["true", "yes", "on"], True) | dict.fromkeys(
        ["false", "no", "off"], False
    )
    text = str(value).strip().lower()
    if text.isdecimal() and 0 < int(text) <= MAX_THINKING:
        return int(text)
    if text not in words:
        raise ValueError(
            f'thinking is false, true, low, medium, high, or 1 to {MAX_THINKING:,} tokens, not "{value!s:.40}"'
        )
    return words[text]


class ArmSpec(Schema):
    """Its further keys are the method's settings."""

    model_config = ConfigDict(extra="allow")

    method: Text
    max_tokens: PositiveInt | None = None
    stop: Stops | None = None
    temperature: NonNegativeFloat | None = None
    chat: bool | None = None
    seeds: Annotated[int, Field(ge=1, le=MAX_SEEDS)] = 1
    system: Wordings | None = None
    template: Wordings | None = None
    prefill: Prose | None = None
    thinking: Annotated[Thinking, BeforeValidator(_read_thinking)] | None = None
    model: Text | None = None
    shots: PositiveInt | None = None
    intervention: Any = None  # a name, or a name with its setting


class Paper(Schema):
    """What the claim's source reports, to stand beside our figures."""

    reports: Text | None = None
    accuracy: dict[str, dict[str, dict[str, float]]] = {}  # by model, task and arm, in per cent


class JudgeSpec(Schema):
    rubric: Prose
    model: Text | None = None
    scale: tuple[float, float] | None = None
    only: Text | None = None
    max_tokens: PositiveInt | None = None

    @field_validator("scale", mode="wrap")
    @classmethod
    def _rising(cls, written: Any, validate: Callable[[Any], Any]) -> Any:
        is_a_pair = written is None or (isinstance(written, list) and len(written) == 2)
        if not is_a_pair or ((scale := validate(written)) and scale[0] >= scale[1]):
            raise ValueError("scale is the lowest grade and then the highest, as in [1, 5]")
        return scale


class CheckSpec(Schema):
    contains: Piece | None = None
    not_contains: Piece | None = None
    regex: Piece | None = None
    json_schema: FileSpec | None = None

    @model_validator(mode="after")
    def _has_one_key(self) -> Self:
        if len(self.model_dump(exclude_none=True)) != 1:
            raise ValueError("a check has one of contains, not_contains, regex and json_schema")
        return self


class ChooseSpec(Schema):
    cheapest: Text
    within: PositiveFloat


class SuiteSpec(Schema):
    extends: Text | None = None
    claim: Text
    source: Text | None = None
    tasks: Annotated[list[TaskSpec], Field(min_length=1, max_length=MAX_TASKS), OneOrMore]
    arms: Annotated[
        dict[str, ArmSpec],
        Field(min_length=1, max_length=MAX_ARMS),
    ]
    judge: JudgeSpec | None = None
    labels: Text | None = None
    checks: Annotated[list[CheckSpec], Field(max_length=MAX_CHECKS), OneOrMore] = []
    measure: Text
    expect: Text | dict[str, Text | None] | None = None
    choose: ChooseSpec | None = None
    smallest_effect: PositiveFloat | None = None
    also: Names = []
    look_at: ReplyPart = "answer"
    pool: bool = False
    limit: Limit = None
    skip: NonNegativeInt = 0
    pilot_share: Annotated[float, Field(gt=0, lt=1)] | None = None
    draws: Annotated[Draws, BeforeValidator(_read_draws)] | None = None
    stop_early: bool = False
    max_tokens: PositiveInt | None = None
    stop: Stops | None = None
    no_answer: Literal["wrong"] | None = None
    marks: Annotated[
        list[Annotated[str, StringConstraints(pattern=r"^[A-Za-z]\w*$")]], OneOrMore
    ] = []
    controls: Text | None = None
    paper: Paper | None = None
    show: Names = []
    quick: dict[str, Any] | None = None

    @field_validator("expect", mode="before")
    @classmethod
    def _one_expectation(cls, expect: Any) -> Any:
        if isinstance(expect, list):
            raise ValueError("a suite has one expectation; give each claim a file of its own")
        return expect
