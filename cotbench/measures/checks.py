"""Whether a reply passes its checks."""

import json
from collections.abc import Iterator
from functools import cache
from typing import Any

import regex

from cotbench.core.check import PLACEHOLDER, Check
from cotbench.core.errors import CotbenchError, UnmeasurableError
from cotbench.measures.observation import Observation
from cotbench.measures.registry import SHARE, measure

_SECONDS = 1  # A pattern may take this long on one reply.


@measure(limits=SHARE, less_is_better=False)
def passes_checks(observation: Observation, only: str | None = None) -> bool | None:
    """1 where all the checks hold."""
    checks = [check for check in _checks_of(observation) if only in (None, check.name)]
    return not any(_why_not(check, observation) for check in checks) if checks else None


def failed_checks(observation: Observation) -> list[str]:
    reasons = ((check, _why_not(check, observation)) for check in _checks_of(observation))
    return [f"{_filled(check.written, observation)}: {why}" for check, why in reasons if why]


def _checks_of(observation: Observation) -> Iterator[Check]:
    """A check that names a blank cell does not apply, as every reply would contain that."""
    for check in (*observation.checks, *observation.item.checks):
        if all(_cell(name, observation) for name in PLACEHOLDER.findall(check.pattern or "")):
            yield check


def _cell(name: str, observation: Observation) -> str:
    try:
        return observation.columns[name]
    except KeyError:
        raise UnmeasurableError(f'the column "{name}" was not read. Run the suite again') from None


def _filled(text: str, observation: Observation) -> str:
    return PLACEHOLDER.sub(lambda name: _cell(name[1], observation), text)


def _why_not(check: Check, observation: Observation) -> str | None:
    text = observation.text
    if check.schema is not None:
        problem = _why_no_fit(text, check.schema)
        return (None if problem else "it is such JSON") if check.negated else problem
    pattern = PLACEHOLDER.sub(
        lambda name: regex.escape(_cell(name[1], observation)), check.pattern or ""
    )
    found = _search(pattern, text)
    if check.negated:
        return f'it holds "{found[0]:.80}"' if found else None
    return None if found else "the reply has no match"


def _search(pattern: str, text: str) -> Any:
    try:
        return regex.search(pattern, text, timeout=_SECONDS)
    except TimeoutError:
        raise CotbenchError(
            f'the pattern "{pattern:.60}" takes over {_SECONDS} s on a reply. Simplify it.'
        ) from None


def _why_no_fit(text: str, schema: str) -> str | None:
    from jsonschema.exceptions import best_match

    def refuse(constant: str) -> None:
        raise ValueError(f"{constant} is no JSON")

    try:
        value = json.loads(text, parse_constant=refuse)
    except (ValueError, RecursionError) as error:
        return f"it is not JSON ({error})"
    problem = best_match(validator_for(schema).iter_errors(value))
    return None if problem is None else f"at {problem.json_path}, {problem.message:.200}"


@cache
def validator_for(schema: str) -> Any:
    """A validator whose patterns have a time limit, and which fetches nothing."""
    from jsonschema import ValidationError, validators
    from referencing import Registry

    def pattern(_: Any, wanted: str, value: Any, __: Any) -> Iterator[Any]:
        if isinstance(value, str) and not _search(wanted, value):
            yield ValidationError(f"{value!r} does not match {wanted!r}")

    parsed = json.loads(schema)
    (kind := validators.validator_for(parsed)).check_schema(parsed)
    # Without its $schema, a reference to the root would not go back to the library's own patterns.
    parsed = {key: value for key, value in parsed.items() if key != "$schema"}
    return validators.extend(kind, {"pattern": pattern})(
        parsed, registry=Registry(), format_checker=kind.FORMAT_CHECKER
    )
