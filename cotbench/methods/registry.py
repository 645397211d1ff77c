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

# Every arm has these keys, so no method may take them. It may take `shots`, which arms also have.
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
    """How many requests a method sends, not counting any second ask for an answer.

    The two ends differ where the method adapts to the model's replies.
    """

    fewest: int
    most: int
    demonstrations: int = 0  # A prompt holds at most this many model-written ones.


class Shown(NamedTuple):
    """The prompt whose exemplars an arm shows, and any task that they are borrowed from."""

    prompt: str
    borrowed_from: str | None


@dataclass(frozen=True)
class Method:
    run: MethodFunction
    settings: type[Schema]
    needs_train: bool
    bounds: Callable[[int, Any], Bounds]  # It takes the number of items and the settings.
    per_draw: PerDraw
    asks_again: bool  # Whether it asks again for an answer that a reply lacks.
    # It takes the settings, and is given where they name all of the method's exemplars.
    shows: Callable[[Any], Shown] | None
    # This names the setting, if any, that only says how many samples of one prompt it takes.
    samples: str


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
    entry = Method(function, settings, needs_train, bounds, per_draw, asks_again, shows, samples)
    register(METHODS, "method", entry, lambda known: known.run)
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
