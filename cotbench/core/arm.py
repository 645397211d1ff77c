"""What an arm was set up to do. Transcripts and results both keep it."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from pydantic import BaseModel, ConfigDict, JsonValue, model_validator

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

    @model_validator(mode="before")
    @classmethod
    def _from_an_earlier_release(cls, data: Any) -> Any:
        """Those kept nothing but `settings`, where a user's method may have a `model` of any type."""
        if not isinstance(data, dict) or "thinks" in data:
            return data
        settings = own if isinstance(own := data.get("settings"), dict) else {}
        model, thinking, written = map(settings.get, ("model", "thinking", "intervention"))
        name, setting = min(written.items()) if isinstance(written, dict) else (written, None)
        return data | {
            "model": model if isinstance(model, str) else None,
            "thinks": None if thinking is None else bool(thinking),
            "intervention": name and str(name),
            "intervention_setting": setting,
        }


def became_levels(
    old: Mapping[str, ArmSetup], new: Mapping[str, tuple[str, Mapping[str, Any]]], levels: set[str]
) -> dict[str, str]:
    """The new names of arms that have been rewritten as a sweep's `levels`, or the reverse.

    `new` has each arm's method and settings, by which they are known.
    """

    def without(ignored: tuple[str, ...], settings: Mapping[str, Any]) -> dict[str, Any]:
        return {key: value for key, value in settings.items() if key not in ignored}

    names: dict[str, str] = {}
    for ignored in ((), _LIMITS):  # an option can change those for a whole run
        for name, arm in old.items():
            same = [
                other
                for other, (method, settings) in new.items()
                if other not in old and other not in names.values()
                if arm.level or other in levels
                if (method, without(ignored, settings))
                == (arm.method, without(ignored, arm.settings))
            ]
            if len(same) == 1 and name not in new:
                names.setdefault(name, same[0])
    return names
