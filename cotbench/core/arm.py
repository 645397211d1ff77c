"""What an arm was set up to do. Transcripts and results both keep it."""

from typing import Any

from pydantic import BaseModel, ConfigDict, JsonValue, model_validator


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
