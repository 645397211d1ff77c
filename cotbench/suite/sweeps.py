"""`{sweep: [...]}` in place of a setting makes an arm of each level."""

import re
from collections.abc import Iterator, Sequence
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
    """Rewrite the file as if each level were an arm at its own line, and list the levels."""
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
        if not (sweeps := list(_sweeps_in(arm, ("arms", name)))):
            arms[name] = arm
            continue
        (location, values), *others = sweeps
        if others:
            raise file.error(
                others[0][0], f"{name} sweeps {location[-1]} already. An arm has one sweep."
            )
        _check_sweep(file, location, values, MAX_ARMS - len(arms))
        for place, label in enumerate(_labels(values[SWEEP], location[-1])):
            key = next(part for part in reversed(location) if isinstance(part, str))
            level = Level(name, "model" if location[2] == "model" else key, label, place)
            if level.arm in written or level.arm in arms:
                raise file.error((*location, SWEEP, place), f"{level.arm} is there twice")
            arms[level.arm] = _with_level(arm, location[2:], values[SWEEP][place])
            levels[level.arm] = level
            places |= _places_of_level(file, location, level)
    return YamlFile(file.path, file.data | {"arms": arms}, places, file.bases), levels


def _sweeps_in(value: Any, location: Location) -> Iterator[tuple[Location, dict[str, Any]]]:
    if isinstance(value, dict) and (SWEEP in value or (len(location) == 3 and _is_misspelt(value))):
        yield location, value
    if isinstance(value, dict | list):
        for key, inner in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _sweeps_in(inner, (*location, key))


def _is_misspelt(value: dict[str, Any]) -> bool:
    alone = len(value) == 1 and isinstance(value[min(value)], list)
    return alone and bool(get_close_matches(min(value).lower(), [SWEEP], cutoff=0.8))


def _check_sweep(file: YamlFile, location: Location, written: dict[str, Any], room: int) -> None:
    if len(location) == 2:
        raise file.error(
            (*location, SWEEP), "a sweep stands in place of a setting, as in shots: {sweep: [1, 4]}"
        )
    if stray := next((key for key in written if key != SWEEP), None):
        raise file.error(
            (*location, stray), f"{unknown('key', stray, [SWEEP])} Write it {_EXAMPLE}."
        )
    if not isinstance(levels := written[SWEEP], list) or len(levels) < 2:
        raise file.error(location, f"a sweep is a list of two or more levels, {_EXAMPLE}")
    if len(levels) > room:
        raise file.error(
            location, f"with its levels, the suite has more than the limit of {MAX_ARMS} arms"
        )
    if location[2:] == ("shots",) and "0" in levels:
        raise file.error(
            location, "shots starts at 1. For no exemplars, add an arm with `method: zero_shot`."
        )
    # `[64, 1,024]` is three levels to YAML.
    if split := next((level for level in levels if re.fullmatch(r"0\d\d", str(level))), None):
        raise file.error(
            location, f'"{split}" looks like the end of a number. Write 1024, not 1,024.'
        )


def _labels(values: Sequence[Any], key: str | int) -> list[str]:
    """Label the levels as they were typed.

    If any is a text or otherwise makes no name, all are numbered.
    """
    blank = "none" if key == "intervention" else DEFAULT_LEVEL
    typed = [blank if value is None else value for value in values]
    if all(isinstance(label, str) and _LABEL.fullmatch(label) for label in typed):
        return typed
    return [str(place) for place in range(1, len(values) + 1)]


def _with_level(value: Any, path: Location, level: Any) -> Any:
    """Copy `value` with `level` put at `path`. A blank level leaves its key out."""
    if not path:
        return level
    inner = _with_level(value[path[0]], path[1:], level)
    if isinstance(value, list):
        return [inner if place == path[0] else element for place, element in enumerate(value)]
    changed = value | {path[0]: inner}
    return {
        key: setting for key, setting in changed.items() if key != path[0] or setting is not None
    }


def _places_of_level(file: YamlFile, location: Location, level: Level) -> dict[Location, Place]:
    in_sweep, here = (*location, SWEEP, level.place), ("arms", level.arm)
    around = {(*here, *old[2:]): p for old, p in file.places.items() if old[:2] == location[:2]}
    within = (entry for entry in file.places.items() if entry[0][: len(in_sweep)] == in_sweep)
    return around | {(*here, *location[2:], *old[len(in_sweep) :]): place for old, place in within}


def check_levels_differ(file: YamlFile, arms: Sequence[Arm]) -> None:
    """Refuse two levels of a sweep that have the same settings, as 0.5 and 0.50 do."""
    seen: dict[str, str] = {}
    for arm in arms:
        if arm.level:
            settings = arm.recorded_settings | {"max_tokens": arm.spec.max_tokens}
            first = seen.setdefault(repr((arm.level.sweep, arm.spec.method, settings)), arm.name)
            if first != arm.name:
                raise file.error(("arms", arm.name), f"{first} and {arm.name} are the same level")
