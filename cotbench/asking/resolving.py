"""An arm as its model will get it. Their settings are combined here, once for each case."""

from typing import NamedTuple

from cotbench.core.arm import ArmSetup
from cotbench.core.model import ModelInfo
from cotbench.prompting.requests import Decoding
from cotbench.suite.case import Arm


class ResolvedArm(NamedTuple):
    arm: Arm
    model: str
    info: ModelInfo
    decoding: Decoding

    def setup(self, random_sets: bool) -> ArmSetup:
        """Return what the transcript and the results keep of how the arm was asked."""
        arm, thinking, applied = self.arm, self.decoding.thinking, self.arm.intervention
        return ArmSetup(
            method=arm.spec.method,
            settings=arm.recorded_settings,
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
    # These need turns, which a server that also takes raw text would otherwise not get.
    about_turns = spec.thinking is not None or spec.system is not None
    wants_turns = spec.chat is None and about_turns and info.may_chat
    decoding = Decoding.for_model(
        info,
        arm.max_tokens,
        wants_turns or spec.chat,
        stop=arm.stop,
        temperature=spec.temperature,
        thinking=spec.thinking,
        asks_again=arm.asks_again,
        wording=arm.wording,
    )
    return ResolvedArm(arm, model, info, decoding)
