"""What an arm was set up to do. Transcripts and results both keep it."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import product
from typing import Any

from pydantic import BaseModel, ConfigDict, JsonValue

DEFAULT_LEVEL = "default"  # This labels a level that the suite left blank.
LIMITS = ("max_tokens", "stop")
OWN_TEXTS = ("system", "template", "prefill")  # An arm's settings have only their digests.


@dataclass(frozen=True)
class Level:
    """An arm's place in a sweep."""

    sweep: str  # The swept arm's name, as the suite wrote it.
    key: str  # The name of the setting that is swept.
    label: str
    place: int

    @property
    def arm(self) -> str:
        return f"{self.sweep}@{self.label}"


def sweeps_of(levels: Mapping[str, Level]) -> dict[str, list[Level]]:
    names = dict.fromkeys(level.sweep for level in levels.values())
    return {name: [level for level in levels.values() if level.sweep == name] for name in names}


class ArmSetup(BaseModel):
    model_config = ConfigDict(frozen=True)

    method: str
    settings: dict[str, Any]  # All that the suite says of the arm. It is shown and compared.
    format: str  # It is "raw" or "chat".
    max_tokens: int
    model: str | None = None  # The arm's own model, which takes the place of the case's.
    thinks: bool | None = None  # None leaves it to the model.
    intervention: str | None = None
    intervention_setting: JsonValue = None
    by_item: bool = False  # Whether chance acts on each item alone, and on no selection.
    own_temperature: bool = False  # Whether the provider takes no temperature from us.
    level: Level | None = None


def became_levels(
    old: Mapping[str, ArmSetup], new: Mapping[str, tuple[str, Mapping[str, Any]]], levels: set[str]
) -> dict[str, str]:
    """Map the old arms that a sweep has taken over, given up or reordered to today's names.

    Arms are recognised by their method and settings, which `new` has for each of today's arms.
    `levels` names those of today's arms that are levels of a sweep.
    """

    def without(ignored: tuple[str, ...], settings: Mapping[str, Any]) -> dict[str, Any]:
        return {key: value for key, value in settings.items() if key not in ignored}

    def is_same(arm: ArmSetup, other: str, ignored: tuple[str, ...]) -> bool:
        method, settings = new[other]
        if _is_replaced(arm, settings):
            return False
        return method == arm.method and without(ignored, settings) == without(ignored, arm.settings)

    names = {name: name for name, arm in old.items() if name in new and not arm.level}
    # An option can change the limits for a whole run.
    for ignored, (name, arm) in product(((), LIMITS), old.items()):
        free = (
            other for other in new if other not in names.values() and (arm.level or other in levels)
        )
        matches = [other for other in free if is_same(arm, other, ignored)]
        if name not in names and (name in matches or len(matches) == 1):
            names[name] = name if name in matches else matches[0]
    replaced = (name for name in old if name in new and _is_replaced(old[name], new[name][1]))
    taken = [*names.values(), *replaced]
    displaced = {name: f"{name} (earlier)" for name in taken if name in old.keys() - names}
    return {name: other for name, other in (names | displaced).items() if name != other}


def _is_replaced(arm: ArmSetup, settings: Mapping[str, Any]) -> bool:
    """Whether a level that is known only by its number has another value in these settings."""
    if not (level := arm.level) or level.label != str(level.place + 1):
        return False
    key = level.key if level.key in arm.settings else "intervention"
    return arm.settings.get(key) != settings.get(key)
