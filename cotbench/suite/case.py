"""A case: one suite on one task and one model."""

from dataclasses import asdict, dataclass
from typing import Any

from pydantic import JsonValue

from cotbench.core.claim import CaseName, Claim
from cotbench.core.hashing import digest
from cotbench.core.model import ModelInfo
from cotbench.methods.registry import Bounds, Method
from cotbench.prompting.exemplars import ExemplarLibrary
from cotbench.prompting.requests import Decoding, Wording
from cotbench.suite.schema import ArmSpec
from cotbench.tasks.task import Task

POOLED = "pooled"


@dataclass(frozen=True)
class Arm:
    name: str
    spec: ArmSpec
    method: Method
    settings: Any  # an instance of the method's own schema
    max_tokens: int  # its own, or else the suite's
    stop: tuple[str, ...]
    wording: Wording

    def decoding(self, model: ModelInfo) -> Decoding:
        spec = self.spec
        # These need turns, which a server that also takes raw text would otherwise not get.
        about_turns = spec.thinking is not None or spec.system is not None
        wants_turns = spec.chat is None and about_turns and model.may_chat
        return Decoding.for_model(
            model,
            self.max_tokens,
            wants_turns or spec.chat,
            stop=self.stop,
            temperature=spec.temperature,
            thinking=spec.thinking,
            wording=self.wording,
        )

    @property
    def recorded_settings(self) -> dict[str, JsonValue]:
        """The method's, and the decoding that the suite asks for. A user's texts are digests."""
        texts = asdict(self.wording).items()
        return {
            **{key: digest(text)[:12] for key, text in texts if text is not None},
            **self.settings.model_dump(mode="json", exclude_none=True),
            **self.spec.model_dump(
                include={"temperature", "chat", "seeds", "thinking", "model"}, exclude_defaults=True
            ),
            "max_tokens": self.max_tokens,
            "stop": list(self.stop),
        }


@dataclass(frozen=True)
class Case:
    name: CaseName
    claim: Claim
    tasks: tuple[Task, ...]  # several where the expectation compares groups of tasks
    arms: tuple[Arm, ...]
    library: ExemplarLibrary
    limit: int | None
    marks: tuple[str, ...]
    line: int

    def model_of(self, arm: Arm) -> str:
        return arm.spec.model or self.name.model

    @property
    def models(self) -> list[str]:
        return list(dict.fromkeys(map(self.model_of, self.arms)))

    def request_bounds(self, counted: set[str]) -> Bounds:
        """An estimate, before any dataset is read and before the store is asked.

        Suites share arms, so one that is in `counted` is left out, and the others are added to it.
        """
        fewest = most = 0
        for task in self.tasks:
            items = min(filter(None, [self.limit, task.size]), default=0)
            for arm in self.arms:
                work = repr(
                    (self.model_of(arm), task.name, items, arm.spec.method, arm.recorded_settings)
                )
                if work in counted:
                    continue
                counted.add(work)
                bounds = arm.method.bounds(items, arm.settings)
                fewest += bounds.fewest * arm.spec.seeds
                most += bounds.most * arm.spec.seeds
        return Bounds(fewest, most)
