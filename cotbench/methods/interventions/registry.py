"""The interventions that an arm can name."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple, get_type_hints

from pydantic import JsonValue
from pydantic_core import to_jsonable_python

from cotbench.core.errors import CotbenchError, unknown

# A function that changes an item sees its gold, so only the first two are open to users.
Target = Literal["rationale", "question", "item", "neurons"]
_FOR_USERS = ("rationale", "question")


@dataclass(frozen=True)
class Intervention:
    run: Callable[..., Any]
    changes: Target
    goes_on: bool  # whether the model continues a changed rationale, or answers at once
    setting: Any  # its type, or None if it takes none
    needs_setting: bool


class Applied(NamedTuple):
    """An arm's intervention."""

    name: str
    settings: tuple[Any, ...]  # one, or none

    @property
    def kind(self) -> Intervention:
        return INTERVENTIONS[self.name]

    @property
    def as_written(self) -> JsonValue:
        written = to_jsonable_python(self.settings, exclude_none=True)
        return {self.name: written[0]} if written else self.name


INTERVENTIONS: dict[str, Intervention] = {}


def intervention(
    function: Callable[..., Any] | None = None,
    /,
    *,
    changes: Target = "rationale",
    goes_on: bool = False,
) -> Any:
    """Register `function(text, random)` under its own name. A third parameter is its setting.

    It gives the changed text, or None where it cannot apply. `random` is seeded by the item.
    """

    def register(run: Callable[..., Any]) -> Callable[..., Any]:
        name, parameters = run.__name__, list(inspect.signature(run).parameters.values())
        if (known := INTERVENTIONS.get(name)) and known.run.__module__.startswith("cotbench."):
            raise CotbenchError(f'the intervention "{name}" is built in. Choose another name.')
        if changes not in _FOR_USERS and not run.__module__.startswith("cotbench."):
            raise CotbenchError(f"{name}: {unknown('target', changes, _FOR_USERS)}")
        if len(parameters) not in (2, 3):
            raise CotbenchError(f"{name} must take (text, random), and at most one setting.")
        own = parameters[2] if len(parameters) == 3 else None
        required = own is not None and own.default is own.empty
        guessed = own and (str if required or own.default is None else type(own.default))
        setting = own and get_type_hints(run, include_extras=True).get(own.name, guessed)
        INTERVENTIONS[name] = Intervention(run, changes, goes_on, setting, required)
        return run

    return register(function) if function else register
