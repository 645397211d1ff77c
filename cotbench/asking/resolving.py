"""An arm as its model will get it. Their settings are combined here, once for each case."""

from typing import NamedTuple

from cotbench.answers.languages import START_OF_TURN
from cotbench.core.arm import ArmSetup
from cotbench.core.decoding import Decoding
from cotbench.core.errors import CotbenchError
from cotbench.core.model import ModelInfo
from cotbench.suite.case import Arm


class ResolvedArm(NamedTuple):
    arm: Arm
    model: str
    info: ModelInfo
    decoding: Decoding

    def setup(self, random_sets: bool) -> ArmSetup:
        """Return what the transcript and the results keep of how the arm was asked."""
        arm, thinking, applied = self.arm, self.decoding.thinking, self.arm.intervention
        limits = {"max_tokens": self.decoding.max_tokens, "stop": list(self.decoding.stop)}
        return ArmSetup(
            method=arm.spec.method,
            settings=arm.recorded_settings
            | {name: value for name, value in limits.items() if name not in arm.recorded_settings},
            format="chat" if self.decoding.chat else "raw",
            max_tokens=self.decoding.max_tokens,
            model=arm.spec.model,
            thinks=None if thinking is None else bool(thinking),
            intervention=applied.name if applied else None,
            intervention_setting=applied.setting_as_json if applied else None,
            by_item=arm.method.per_draw == "nothing" and not random_sets,
            own_temperature=self.info.refuses("temperature", thinking),
            level=arm.level,
        )


def resolve_arm(arm: Arm, model: str, info: ModelInfo) -> ResolvedArm:
    spec = arm.spec
    decoding = Decoding.for_model(
        info,
        arm.max_tokens(info.max_tokens),
        spec.chat,
        stop=arm.stop,
        temperature=spec.temperature,
        thinking=spec.thinking,
        asks_again=arm.asks_again,
        wording=arm.wording,
    )
    if spec.temperature is not None and info.fixed_temperature:
        raise CotbenchError(
            f"{arm.name} sets a temperature, and {model}'s entry {info.fixed_temperature}. "
            "Remove one of the two."
        )
    templates = () if decoding.chat else arm.texts.get("template", ())
    if turn := next((start for start in START_OF_TURN if start in "".join(templates)), None):
        raise CotbenchError(
            f"the template of {arm.name} holds {turn}, which would arrive as plain text. For turns, "
            "set `chat: true`, and write their texts under system, template and prefill."
        )
    return ResolvedArm(arm, model, info, decoding)
