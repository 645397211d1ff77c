"""What an arm was set up to do. Transcripts and results both keep it."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import product
from typing import Any

from pydantic import BaseModel, ConfigDict, JsonValue

DEFAULT_LEVEL = "default"  # the label of a blank one
_LIMITS = ("max_tokens", "stop")


@dataclass(frozen=True)
class Level:
    """An arm's place in a sweep."""

    sweep: str  # the arm's name as it was written
    key: str  # of the setting
    label: str
    place: int

    @property
    def arm(self) -> str:
        return f"{self.sweep}@{self.label}"


class ArmSetup(BaseModel):
    model_config = ConfigDict(frozen=True)

    method: str
    settings: dict[str, Any]  # all that the suite says of it, to show and to compare
    format: str  # raw or chat
    max_tokens: int
    model: str | None = None  # its own, in place of the case's
    thinks: bool | None = None  # None where that is left to the model
    intervention: str | None = None
    intervention_setting: JsonValue = None
    by_item: bool = False  # whether chance acts on each item alone, and on no selection
    own_temperature: bool = False  # whether its provider took none of ours
    level: Level | None = None


def became_levels(
    old: Mapping[str, ArmSetup], new: Mapping[str, tuple[str, Mapping[str, Any]]], levels: set[str]
) -> dict[str, str]:
    """Today's names for the old arms that a sweep has taken over, given up or put in another order.

    `new` has each arm's method and settings, by which they are known, and `levels` names its levels.
    """

    def without(ignored: tuple[str, ...], settings: Mapping[str, Any]) -> dict[str, Any]:
        return {key: value for key, value in settings.items() if key not in ignored}

    def is_same(arm: ArmSetup, other: str, ignored: tuple[str, ...]) -> bool:
        method, settings = new[other]
        return method == arm.method and without(ignored, settings) == without(ignored, arm.settings)

    names = {name: name for name, arm in old.items() if name in new and not arm.level}
    # An option can change the limits for a whole run.
    for ignored, (name, arm) in product(((), _LIMITS), old.items()):
        free = (e for e in new if e not in names.values() and (arm.level or e in levels))
        same = [each for each in free if is_same(arm, each, ignored)]
        if name not in names and (name in same or len(same) == 1):
            names[name] = name if name in same else same[0]
    displaced = {name: f"{name} (earlier)" for name in names.values() if name in old.keys() - names}
    return {name: other for name, other in (names | displaced).items() if name != other}
