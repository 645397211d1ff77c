"""An arm's setup, which transcripts and results of format 1 both kept among its other fields."""

from typing import Any

Json = dict[str, Any]


def setup_of(arm: Json) -> Json:
    """Return an arm's setup, deriving the fields that the first releases lacked.

    Those kept only `settings`, where a user's method may have a `model` of any type.
    """
    if "thinks" in arm:
        return arm
    model, thinking, written = map(arm["settings"].get, ("model", "thinking", "intervention"))
    name, setting = min(written.items()) if isinstance(written, dict) else (written, None)
    return arm | {
        "model": model if isinstance(model, str) else None,
        "thinks": None if thinking is None else bool(thinking),
        "intervention": name and str(name),
        "intervention_setting": setting,
    }
