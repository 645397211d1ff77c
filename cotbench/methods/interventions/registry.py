"""The interventions that an arm can name, and what each must say about itself."""

import inspect
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from random import Random
from typing import Any, NamedTuple, get_type_hints

from pydantic import JsonValue
from pydantic_core import to_jsonable_python

from cotbench.core.errors import CotbenchError, unknown
from cotbench.core.hashing import seed_from
from cotbench.core.item import Item
from cotbench.core.model import Signal
from cotbench.core.registering import F, decorator, register
from cotbench.core.reply import INTERVENTION, Exchange
from cotbench.core.transcript import Ballot
from cotbench.methods.context import Context
from cotbench.methods.dialogue import Sending

Answered = Sequence[tuple[Item, Ballot]]  # Each item, with the exchanges that answered it.
Ask = Callable[["Applied", Context, Answered], Sequence[tuple[Exchange, ...]]]


class Target(NamedTuple):
    """The part of an exchange that an intervention changes, and how the model is then asked."""

    ask: Ask  # It sends the probes, and returns their exchanges for each voter in turn.
    probe: str = INTERVENTION  # The name under which each voter keeps those exchanges.
    continues: bool = False  # Whether the model must go on from a given rationale.
    needs: Signal | None = None  # A model without this signal cannot be changed in this way.
    takes_prose: bool = False  # Whether the setting is texts, which a suite may keep in files.
    reads_file: Callable[[Path], object] | None = None  # It reads the setting's `file`.


class Training(NamedTuple):
    """What an intervention asks of training items, before it changes anything."""

    most_requests: int
    task: str | None  # None stands for the case's task.


class Asks(NamedTuple):
    """The most that an intervention asks about one answer."""

    requests: int = 1
    replies_shown: int = 1  # How many of the model's replies one prompt can hold.


@dataclass(frozen=True)
class Intervention:
    run: Callable[..., Any]
    target: Target
    goes_on: bool  # Whether the model continues a changed rationale, or answers at once.
    setting: Any  # The type of its setting, or None if it takes none.
    needs_setting: bool
    trains: Callable[..., Training | None]  # This and `asks` are functions of the setting.
    asks: Callable[..., Asks]
    most: int  # It yields at most this many prompts about one text.
    model: Callable[..., str | None]  # This names the model that they go to, if not the arm's.
    layers: Callable[..., Sequence[Any]]  # These are the layers that its setting names.


class Applied(NamedTuple):
    """An arm's intervention, with the setting that the suite gave it."""

    name: str
    settings: tuple[Any, ...]  # There is one, or none.

    @property
    def kind(self) -> Intervention:
        return INTERVENTIONS[self.name]

    @property
    def training(self) -> Training | None:
        return self.kind.trains(*self.settings)

    @property
    def model(self) -> str | None:
        return self.kind.model(*self.settings)

    @property
    def setting_as_json(self) -> JsonValue:
        return next(iter(to_jsonable_python(self.settings, exclude_none=True)), None)

    def run(self, subject: object, context: Context, item_id: str = "") -> Any:
        """Call the intervention's function, with a generator that the run and the item seed."""
        return self.kind.run(subject, Random(seed_from(context.run_seed, item_id)), *self.settings)


def resending(changed: Callable[[Applied, Context, Answered], Iterable[Sending | None]]) -> Ask:
    """Make a target's `ask` from a function that gives each voter's changed request or None."""

    def ask(applied: Applied, context: Context, answered: Answered) -> list[tuple[Exchange, ...]]:
        if any(voter.turns[1:] for _, ballot in answered for voter in ballot):
            raise CotbenchError(
                f"{applied.name} cannot change a method's dialogue of several turns"
            )
        groups = [[sending] if sending else [] for sending in changed(applied, context, answered)]
        return context.dialogue.probe(INTERVENTION, groups, f"{applied.name} cannot run")

    return ask


INTERVENTIONS: dict[str, Intervention] = {}
# Users choose a target by name. The others are not listed, as some would show them the gold.
NAMED_TARGETS: dict[str, Target] = {}


@decorator
def intervention(
    function: F,
    /,
    *,
    changes: str | Target = "rationale",
    goes_on: bool = False,
    trains: Callable[..., Training | None] = lambda *settings: None,
    asks: Callable[..., Asks] = lambda *settings: Asks(),
    most: int = 1,
    model: Callable[..., str | None] = lambda *settings: None,
    layers: Callable[..., Sequence[Any]] = lambda *settings: (),
) -> F:
    """Register `function(text, random)` under its own name. A third parameter is its setting.

    It gives the changed text, or None where it cannot apply. `random` is seeded by the item.
    To ask a model first, it yields a prompt or a list of them, at most `most` in all.
    """
    name, parameters = function.__name__, list(inspect.signature(function).parameters.values())
    target = changes if isinstance(changes, Target) else NAMED_TARGETS.get(changes)
    if target is None:
        raise CotbenchError(f"{name}: {unknown('target', str(changes), NAMED_TARGETS)}")
    if len(parameters) not in (2, 3):
        raise CotbenchError(f"{name} must take (text, random), and at most one setting.")
    third = parameters[2] if len(parameters) == 3 else None
    required = third is not None and third.default is third.empty
    guessed = third and (str if required or third.default is None else type(third.default))
    setting = third and get_type_hints(function, include_extras=True).get(third.name, guessed)
    most *= inspect.isgeneratorfunction(function)
    entry = Intervention(
        function, target, goes_on, setting, required, trains, asks, most, model, layers
    )
    register(INTERVENTIONS, "intervention", entry, lambda known: known.run)
    return function
