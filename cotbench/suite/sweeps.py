"""`{sweep: [...]}` in place of a setting makes an arm of each level."""

import re
from collections.abc import Iterator, Mapping, Sequence
from difflib import get_close_matches
from typing import Any

from cotbench.core.arm import DEFAULT_LEVEL, Level
from cotbench.core.errors import unknown
from cotbench.files.yamlfile import Location, Place, YamlFile
from cotbench.suite.case import Arm
from cotbench.suite.schema import MAX_ARMS

SWEEP = "sweep"
_LABEL = re.compile(r"\w[\w.:/+-]{0,79}|-[\d.]{1,12}")
_OFTEN_SWEPT = ("shots", "samples", "thinking", "temperature", "max_tokens", "model")
_EXAMPLE = "as in {sweep: [1, 4, 16]}"

Levels = dict[str, Level]  # by arm


def with_levels(file: YamlFile) -> tuple[YamlFile, Levels]:
    """The file as if each level had been written out as an arm, at its own line."""
    for key, value in file.data.items() if isinstance(file.data, dict) else ():
        if key != "arms" and isinstance(value, dict) and SWEEP in value:
            raise file.error((key,), f"only an arm's setting can be swept, not the suite's {key}")
    written = file.data.get("arms") if isinstance(file.data, dict) else None
    if not isinstance(written, dict):
        return file, {}
    arms, levels, places = {}, Levels(), dict(file.places)
    for name, arm in written.items():
        for key in _OFTEN_SWEPT if isinstance(arm, dict) else ():
            if isinstance(arm.get(key), list):
                problem = (
                    f"{key} takes one value. For an arm of each, write {key}: {{sweep: [...]}}"
                )
                raise file.error(("arms", name, key), problem)
        if not (found := list(_sweeps_in(arm, ("arms", name)))):
            arms[name] = arm
            continue
        (at, values), *others = found
        if others:
            raise file.error(others[0][0], f"{name} sweeps {at[-1]} already. An arm has one sweep.")
        _check_sweep(file, at, values, MAX_ARMS - len(arms))
        for place, label in enumerate(_labels(values[SWEEP], at[-1])):
            key = next(part for part in reversed(at) if isinstance(part, str))
            level = Level(name, "model" if at[2] == "model" else key, label, place)
            if level.arm in written or level.arm in arms:
                raise file.error((*at, SWEEP, place), f"{level.arm} is there twice")
            arms[level.arm], levels[level.arm] = _with(arm, at[2:], values[SWEEP][place]), level
            places |= _places(file, at, level)
    return YamlFile(file.path, file.data | {"arms": arms}, places, file.bases), levels


def _sweeps_in(value: Any, at: Location) -> Iterator[tuple[Location, dict[str, Any]]]:
    if isinstance(value, dict) and (SWEEP in value or (len(at) == 3 and _is_misspelt(value))):
        yield at, value
    if isinstance(value, dict | list):
        for key, inner in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _sweeps_in(inner, (*at, key))


def _is_misspelt(value: dict[str, Any]) -> bool:
    alone = len(value) == 1 and isinstance(value[min(value)], list)
    return alone and bool(get_close_matches(min(value).lower(), [SWEEP], cutoff=0.8))


def _check_sweep(file: YamlFile, at: Location, written: dict[str, Any], room: int) -> None:
    if len(at) == 2:
        raise file.error(
            (*at, SWEEP), "a sweep stands in place of a setting, as in shots: {sweep: [1, 4]}"
        )
    if stray := next((key for key in written if key != SWEEP), None):
        raise file.error((*at, stray), f"{unknown('key', stray, [SWEEP])} Write it {_EXAMPLE}.")
    if not isinstance(levels := written[SWEEP], list) or len(levels) < 2:
        raise file.error(at, f"a sweep is a list of two or more levels, {_EXAMPLE}")
    if len(levels) > room:
        raise file.error(
            at, f"with its levels, the suite has more than the limit of {MAX_ARMS} arms"
        )
    if at[2:] == ("shots",) and "0" in levels:
        raise file.error(
            at, "shots starts at 1. For no exemplars, add an arm with `method: zero_shot`."
        )
    # `[64, 1,024]` is three levels to YAML.
    if split := next((each for each in levels if re.fullmatch(r"0\d\d", str(each))), None):
        raise file.error(at, f'"{split}" looks like the end of a number. Write 1024, not 1,024.')


def _labels(values: Sequence[Any], key: str | int) -> list[str]:
    """As they were typed. Texts, and whatever else would make no name, are numbered."""
    blank = "none" if key == "intervention" else DEFAULT_LEVEL
    typed = [blank if each is None else each for each in values]
    if all(isinstance(each, str) and _LABEL.fullmatch(each) for each in typed):
        return typed
    return [str(place) for place in range(1, len(values) + 1)]


def _with(value: Any, path: Location, level: Any) -> Any:
    """A blank level leaves its key out."""
    if not path:
        return level
    inner = _with(value[path[0]], path[1:], level)
    if isinstance(value, list):
        return [inner if place == path[0] else each for place, each in enumerate(value)]
    changed = value | {path[0]: inner}
    return {key: each for key, each in changed.items() if key != path[0] or each is not None}


def _places(file: YamlFile, at: Location, level: Level) -> dict[Location, Place]:
    own, here = (*at, SWEEP, level.place), ("arms", level.arm)
    around = {(*here, *old[2:]): p for old, p in file.places.items() if old[:2] == at[:2]}
    within = (each for each in file.places.items() if each[0][: len(own)] == own)
    return around | {(*here, *at[2:], *old[len(own) :]): place for old, place in within}


def sweeps_of(levels: Mapping[str, Level]) -> dict[str, list[Level]]:
    names = dict.fromkeys(each.sweep for each in levels.values())
    return {name: [each for each in levels.values() if each.sweep == name] for name in names}


def check_levels_differ(file: YamlFile, arms: Sequence[Arm]) -> None:
    """As 0.5 and 0.50 do not."""
    seen: dict[str, str] = {}
    for arm in arms:
        if arm.level:
            own = arm.recorded_settings | {"max_tokens": arm.spec.max_tokens}
            first = seen.setdefault(repr((arm.level.sweep, arm.spec.method, own)), arm.name)
            if first != arm.name:
                raise file.error(("arms", arm.name), f"{first} and {arm.name} are the same level")
