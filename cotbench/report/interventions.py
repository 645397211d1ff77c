"""An arm's intervention in words."""

from cotbench.core.arm import ArmSetup
from cotbench.core.results import CaseResult
from cotbench.report.wording import names

_NAMED_NEURONS = 24


def intervention(arm: ArmSetup) -> str:
    setting = arm.intervention_setting
    if isinstance(setting, dict):
        given = (entry for entry in setting.items() if entry[1] is not False)
        setting = "; ".join(key.replace("_", " ") + _after_its_key(value) for key, value in given)
    elif isinstance(setting, list):
        setting = ", then ".join(f'"{text}"' for text in setting)
    return str(arm.intervention) + ("" if setting is None else f" ({setting})")


def _after_its_key(value: object) -> str:
    if isinstance(value, list):
        parts = [
            ":".join(map(str, part)) if isinstance(part, list) else str(part) for part in value
        ]
        return f" {names(parts, _NAMED_NEURONS)}"
    return "" if value is True else f" {value}"


def neurons(case: CaseResult) -> list[str]:
    """Say, for each arm, which neurons its intervention chose."""
    sentences = []
    for name, arm in case.arms.items():
        if chosen := [f"{layer}:{index}" for layer, index in arm.selection.get("neurons", ())]:
            setting = arm.setup.intervention_setting
            is_random = isinstance(setting, dict) and setting.get("matched_random")
            whose = "random neurons that match" if is_random else "the neurons"
            sentences.append(
                f"{name} scales {whose} {names(chosen, _NAMED_NEURONS)} (layer:index, from 0)."
            )
    return sentences
