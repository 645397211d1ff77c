"""Failures that reach the user as a message, without a traceback."""

import warnings
from collections.abc import Iterable
from difflib import get_close_matches

from cotbench.core.text import one_line


class CotbenchError(Exception):
    """A file, option, dataset or request failed. The message says how to mend it."""


class TooLargeError(CotbenchError):
    """A file is past a limit, so no other way to read it is worth the time."""


class UnmeasurableError(CotbenchError):
    """The model or the items cannot give what a claim needs."""


class TooGoodError(UnmeasurableError):
    """The model makes too few mistakes for a method that needs some."""


class InterruptedRunError(CotbenchError):
    def __str__(self) -> str:
        return "the run was interrupted. Run it again to resume."


class OutOfTimeError(Exception):
    """The time that was allowed is up. It is no CotbenchError, as it makes no case an error."""


class CotbenchWarning(UserWarning):
    """A file can be used, but probably does not say what its writer meant."""


def warn(message: str) -> None:
    warnings.warn_explicit(one_line(message), CotbenchWarning, "cotbench", 0)


def unknown(kind: str, name: str, known: Iterable[str]) -> str:
    """The message for a name that is not one of `known`, with the likeliest fix."""
    names = sorted(known)
    if close := get_close_matches(name.lower(), names, n=1):
        return f'unknown {kind} "{name}". Did you mean "{close[0]}"?'
    return f'unknown {kind} "{name}". Choose from: {", ".join(names) or "(none)"}.'
