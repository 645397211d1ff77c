"""The interventions that an arm can name."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple, get_type_hints

from pydantic import JsonValue
from pydantic_core import to_jsonable_python

from cotbench.core.errors import CotbenchError, unknown
from cotbench.core.registering import F, decorator, is_built_in, register

# A function that changes an item sees its gold, so only the first two are open to users.
Target = Literal["rationale", "question", "item", "inside", "dialogue", "steps"]
_FOR_USERS = ("rationale", "question")


class Training(NamedTuple):
    """What an intervention asks of training items, before it changes anything."""

    most_requests: int
    task: str | None  # if not the case's


class Asks(NamedTuple):
    """The most that an intervention asks about one answer."""

    requests: int = 1
    replies_shown: int = 1  # of the model's own, in one prompt


@dataclass(frozen=True)
class Intervention:
    run: Callable[..., Any]
    changes: Target
    goes_on: bool  # whether the model continues a changed rationale, or answers at once
    setting: Any  # its type, or None if it takes none
    needs_setting: bool
    trains: Callable[..., Training | None]  # of its setting
    asks: Callable[..., Asks]  # likewise

    @property
    def continues(self) -> bool:
        """Whether the model must go on from a given rationale."""
        return self.changes in ("rationale", "steps")


class Applied(NamedTuple):
    """An arm's intervention."""

    name: str
    settings: tuple[Any, ...]  # one, or none

    @property
    def kind(self) -> Intervention:
        return INTERVENTIONS[self.name]

    @property
    def training(self) -> Training | None:
        return self.kind.trains(*self.settings)

    @property
    def as_json(self) -> JsonValue:
        """Its setting."""
        return next(iter(to_jsonable_python(self.settings, exclude_none=True)), None)


INTERVENTIONS: dict[str, Intervention] = {}


@decorator
def intervention(
    function: F,
    /,
    *,
    changes: Target = "rationale",
    goes_on: bool = False,
    trains: Callable[..., Training | None] = lambda *settings: None,
    asks: Callable[..., Asks] = lambda *settings: Asks(),
) -> F:
    """Register `function(text, random)` under its own name. A third parameter is its setting.

    It gives the changed text, or None where it cannot apply. `random` is seeded by the item.
    """
    name, parameters = function.__name__, list(inspect.signature(function).parameters.values())
    if changes not in _FOR_USERS and not is_built_in(function):
        raise CotbenchError(f"{name}: {unknown('target', changes, _FOR_USERS)}")
    if len(parameters) not in (2, 3):
        raise CotbenchError(f"{name} must take (text, random), and at most one setting.")
    own = parameters[2] if len(parameters) == 3 else None
    required = own is not None and own.default is own.empty
    guessed = own and (str if required or own.default is None else type(own.default))
    setting = own and get_type_hints(function, include_extras=True).get(own.name, guessed)
    found = Intervention(function, changes, goes_on, setting, required, trains, asks)
    register(INTERVENTIONS, "intervention", found, lambda each: each.run)
    return function
