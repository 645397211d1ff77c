"""Resolving model names: the built-in aliases, the user's own, `hf:` and litellm names."""

import json
import re
from functools import cache
from pathlib import Path
from typing import Annotated, Any, Literal, get_args

from pydantic import (
    Field,
    NonNegativeFloat,
    PositiveFloat,
    PositiveInt,
    ValidationInfo,
    field_validator,
)

from cotbench.core.errors import CotbenchError, unknown
from cotbench.core.model import Prices
from cotbench.files.yamlfile import Schema, read_yaml

DEFAULT_MODEL = "smollm2-135m-instruct"
LOCAL_PREFIX = "hf:"
PROGRAM_PREFIX = "python:"
_PROGRAM = re.compile(r"python:\w[\w.]*:\w[\w.]*")
_NUMBER = re.compile(r"-?(?:(?:0|[1-9][0-9]*)(?:\.[0-9]+)?|\.[0-9]+)(?:[eE][-+]?[0-9]{1,2})?")
_ON_PROGRAMS = "a program is named python:MODULE:FUNCTION, as in python:app.bot:answer"
_SCHEMES = ("http://", "https://")

Dtype = Literal["float32", "bfloat16", "float16"]
DTYPES: tuple[str, ...] = get_args(Dtype)


class Quoted(str):
    """A value that was written in quotes."""


class ModelSpec(Schema):
    """One registry entry."""

    model: str
    chat: bool | None = None
    max_tokens: PositiveInt | None = None

    revision: str | None = None
    dtype: Dtype | None = None
    device: str | None = None
    max_batch: PositiveInt | None = None
    trust_remote_code: bool = False
    load: dict[str, Any] = {}

    api_base: str | None = None
    api_key_env: str | None = None
    weights: str | None = None
    concurrency: PositiveInt = 8
    requests_per_minute: PositiveFloat | None = None
    timeout: PositiveFloat = 600
    logprobs: bool | None = None
    omit: list[Literal["temperature", "stop", "seed"]] = []
    parameters: dict[str, Any] = {}
    usd_per_million_tokens: Annotated[
        list[NonNegativeFloat] | None, Field(min_length=2, max_length=2)
    ] = None

    @field_validator("model")
    @classmethod
    def _check_program(cls, name: str) -> str:
        if name.startswith(PROGRAM_PREFIX) and not _PROGRAM.fullmatch(name):
            raise ValueError(_ON_PROGRAMS)
        return name

    @field_validator("load", "parameters")
    @classmethod
    def _give_types(cls, options: dict[str, Any]) -> Any:
        return _typed(options)

    @field_validator("weights")
    @classmethod
    def _check_weights(cls, weights: str | None, others: ValidationInfo) -> str | None:
        if weights and not weights.startswith(LOCAL_PREFIX):
            raise ValueError("weights takes hf:ID_OR_FOLDER")
        if weights and others.data.get("model", "").startswith(LOCAL_PREFIX):
            raise ValueError("weights belongs in a server's entry, and this model is local")
        return weights

    @field_validator("api_base")
    @classmethod
    def _check_url(cls, url: str | None) -> str | None:
        if url and not url.startswith(_SCHEMES):
            raise ValueError("api_base must start with http:// or https://")
        return url

    @field_validator("api_key_env")
    @classmethod
    def _check_variable(cls, name: str | None) -> str | None:
        # The name is never echoed, as it may be a key.
        if name and not re.fullmatch(r"[A-Z_][A-Z0-9_]*", name):
            raise ValueError("api_key_env takes a variable's name in capitals, not the key itself")
        return name

    @property
    def is_local(self) -> bool:
        return self.model.startswith(LOCAL_PREFIX)

    @property
    def is_program(self) -> bool:
        return self.model.startswith(PROGRAM_PREFIX)

    @property
    def is_served(self) -> bool:
        return not (self.is_local or self.is_program)

    @property
    def replaying(self) -> "ModelSpec":
        """The local model that goes over a server's replies."""
        return self.model_copy(update={"model": self.weights, "weights": None})

    @property
    def prices(self) -> Prices | None:
        return Prices(*self.usd_per_million_tokens) if self.usd_per_million_tokens else None

    @property
    def location(self) -> str:
        """A local model's hub id or folder."""
        return self.model.removeprefix(LOCAL_PREFIX)


def _typed(value: Any) -> Any:
    """Turn unquoted texts that look like numbers or booleans into those.

    Other libraries' options have no schema here to go by.
    """
    if isinstance(value, dict):
        return {key: _typed(inner) for key, inner in value.items()}
    if isinstance(value, list):
        return [_typed(inner) for inner in value]
    if isinstance(value, Quoted):
        return str(value)
    if isinstance(value, str) and (value.lower() in ("true", "false") or _NUMBER.fullmatch(value)):
        return json.loads(value.lower()) if re.match(r"-?\w", value) else float(value)
    return value


def read_registry(models_file: Path | None = None) -> dict[str, ModelSpec]:
    return _aliases() | (_entries(models_file) if models_file else {})


@cache
def _aliases() -> dict[str, ModelSpec]:
    return _entries(Path(__file__).with_name("models.yaml"))


def _entries(path: Path) -> dict[str, ModelSpec]:
    file, entries = read_yaml(path, quoted=Quoted), {}
    for alias, spec in file.validate(dict[str, ModelSpec], file.data).items():
        key, local = ("weights", spec.replaying) if spec.weights else ("model", spec)
        if local.is_local and (beside := path.parent / local.location).is_dir():
            spec = spec.model_copy(update={key: LOCAL_PREFIX + str(beside.resolve())})
        if spec.is_served and "/" not in spec.model:
            message = f'"{spec.model}" is neither hf:ID_OR_FOLDER nor PROVIDER/NAME'
            raise file.error((alias, "model"), message)
        entries[alias] = spec
    return entries


def resolve(name: str, registry: dict[str, ModelSpec], **overrides: Any) -> ModelSpec:
    """The specification behind a name, with the overrides that are not None."""
    if name in registry:
        spec = registry[name]
    elif name.startswith(PROGRAM_PREFIX):
        if not _PROGRAM.fullmatch(name):
            raise CotbenchError(f"{_ON_PROGRAMS}.")
        spec = ModelSpec(model=name)
    elif name.startswith(LOCAL_PREFIX) or "/" in name:
        # A server that goes by a hub id serves what an alias of those weights describes.
        weights = LOCAL_PREFIX + name.partition("/")[2]
        chat = next((known.chat for known in registry.values() if known.model == weights), None)
        spec = ModelSpec(model=name, chat=chat)
    else:
        raise CotbenchError(
            f"{unknown('model', name, registry)} Other models are named hf:ID_OR_FOLDER, "
            "PROVIDER/NAME for litellm, or python:MODULE:FUNCTION."
        )
    updates = {key: value for key, value in overrides.items() if value is not None}
    if (dtype := updates.get("dtype", DTYPES[0])) not in DTYPES:
        raise CotbenchError(unknown("dtype", dtype, DTYPES))
    if not updates.get("api_base", _SCHEMES[0]).startswith(_SCHEMES):
        raise CotbenchError("--api-base must start with http:// or https://")
    if spec.is_program and updates.get("chat", spec.chat) is False:
        raise CotbenchError(f"{spec.model} gets turns. Drop --no-chat, or `chat: false`.")
    return spec.model_copy(update=updates)


def arm_models(models_file: Path | None, **overrides: Any) -> dict[str, ModelSpec]:
    """The models that a suite may name: local ones, and those in the user's own file.

    An API that the user has not chosen would get their key and data.
    """
    registry = read_registry(models_file)
    user_entries = (read_yaml(models_file).data or {}) if models_file else {}
    return {
        name: resolve(name, registry, **overrides)
        for name, spec in registry.items()
        if spec.is_local or name in user_entries
    }


def display_name(name: str) -> str:
    """A model's name in ids and results, where a folder must not show this machine's layout."""
    location = Path(name.removeprefix(LOCAL_PREFIX)).expanduser()
    if name.startswith(LOCAL_PREFIX) and location.is_absolute():
        return LOCAL_PREFIX + location.name
    return name
