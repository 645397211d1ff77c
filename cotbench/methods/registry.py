"""The methods that an arm can name."""

import inspect
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple, TypeVar, get_type_hints

from pydantic import create_model

from cotbench.core.errors import CotbenchError
from cotbench.core.registering import decorator, register
from cotbench.core.reply import Reply
from cotbench.files.yamlfile import Schema

# Every arm has these keys, which are not the method's. It may take `shots`, the one other such key.
RESERVED_KEYS = (
    *("method", "model", "max_tokens", "stop", "temperature", "chat", "seeds"),
    *("system", "template", "prefill", "thinking", "intervention"),
)

MethodFunction = Callable[..., Sequence[Reply]]
F = TypeVar("F", bound=MethodFunction)


# What a draw takes. "nothing": one run serves all draws. "a run": the method runs for each, which
# is right for any method. "a selection": that run asks the model for more than its answers.
PerDraw = Literal["nothing", "a run", "a selection"]


class Bounds(NamedTuple):
    """How much a method asks, less any second ask for an answer. The ends differ where it adapts to the model's replies."""

    fewest: int
    most: int
    demonstrations: int = 0  # the most model-written ones in a prompt


class Shown(NamedTuple):
    prompt: str
    borrowed_from: str | None


@dataclass(frozen=True)
class Method:
    run: MethodFunction
    settings: type[Schema]
    needs_train: bool
    bounds: Callable[[int, Any], Bounds]  # of the number of items, and the settings
    per_draw: PerDraw
    asks_again: bool  # for an answer that a reply lacks
    shows: Callable[[Any], Shown] | None  # of the settings, where they name all its exemplars
    samples: str  # the setting, if any, that only says how many samples of one prompt it takes


METHODS: dict[str, Method] = {}


@decorator
def method(
    function: F,
    /,
    *,
    needs_train: bool = False,
    bounds: Callable[[int, Any], Bounds] = lambda items, settings: Bounds(items, items),
    per_draw: PerDraw = "a run",
    asks_again: bool = False,
    shows: Callable[[Any], Shown] | None = None,
    samples: str = "",
) -> F:
    """Register `function(context, questions, **settings)` under its own name.

    It returns one reply for each question. Its further parameters become the arm's keys in a
    suite, and are checked against their annotations.
    """
    settings = _settings_schema(function)
    found = Method(function, settings, needs_train, bounds, per_draw, asks_again, shows, samples)
    register(METHODS, "method", found, lambda each: each.run)
    return function


def _settings_schema(run: MethodFunction) -> type[Schema]:
    hints = get_type_hints(run, include_extras=True)
    fields: dict[str, Any] = {}
    for name, parameter in list(inspect.signature(run).parameters.items())[2:]:
        if name in RESERVED_KEYS:
            raise CotbenchError(f'{run.__name__}: every arm has the key "{name}". Rename yours.')
        default = ... if parameter.default is parameter.empty else parameter.default
        fields[name] = (hints.get(name, str if default in (..., None) else type(default)), default)
    return create_model(run.__name__, __base__=Schema, **fields)
