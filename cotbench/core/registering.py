"""Shared parts of the decorators that register a user's function under its own name."""

from collections.abc import Callable
from functools import partial, wraps
from typing import Any, Concatenate, ParamSpec, Protocol, TypeVar, cast, overload

from cotbench.core.errors import CotbenchError

P = ParamSpec("P")
F = TypeVar("F", bound=Callable[..., Any])
T = TypeVar("T")


class Decorator(Protocol[P]):
    """A decorator that is used bare or with options, and leaves the function's type as it is."""

    @overload
    def __call__(self, function: F, /, *_: P.args, **options: P.kwargs) -> F: ...
    @overload
    def __call__(self, *_: P.args, **options: P.kwargs) -> Callable[[F], F]: ...


def decorator(registering: Callable[Concatenate[Any, P], Any]) -> Decorator[P]:
    @wraps(registering)
    def either_way(function: Any = None, /, **options: Any) -> Any:
        with_options = partial(cast(Any, registering), **options)
        return with_options(function) if function else with_options

    return cast(Decorator[P], either_way)


def is_built_in(function: Callable[..., Any]) -> bool:
    return function.__module__.startswith("cotbench.")


def register(
    known: dict[str, T], kind: str, entry: T, function_of: Callable[[T], Callable[..., Any]]
) -> None:
    name = function_of(entry).__name__
    if (taken := dict.get(known, name)) and is_built_in(function_of(taken)):
        raise CotbenchError(f'the {kind} "{name}" is built in. Choose another name.')
    known[name] = entry
