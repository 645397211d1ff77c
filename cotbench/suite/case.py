"""A case: one suite on one task and one model."""

from dataclasses import dataclass
from typing import Any

from pydantic import JsonValue

from cotbench.core.claim import CaseName, Claim
from cotbench.methods.registry import Bounds, Method
from cotbench.prompting.exemplars import ExemplarLibrary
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

    @property
    def recorded_settings(self) -> dict[str, JsonValue]:
        """The method's, and the decoding that the suite asks for."""
        return {
            **self.settings.model_dump(mode="json", exclude_none=True),
            **self.spec.model_dump(include={"temperature", "chat", "seeds"}, exclude_defaults=True),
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

    def request_bounds(self, counted: set[str]) -> Bounds:
        """An estimate, before any dataset is read and before the store is asked.

        Suites share arms, so one that is in `counted` is left out, and the others are added to it.
        """
        fewest = most = 0
        for task in self.tasks:
            items = min(filter(None, [self.limit, task.size]), default=0)
            for arm in self.arms:
                work = repr((self.name.model, task.name, items, arm.spec, arm.max_tokens, arm.stop))
                if work in counted:
                    continue
                counted.add(work)
                bounds = arm.method.bounds(items, arm.settings)
                fewest += bounds.fewest * arm.spec.seeds
                most += bounds.most * arm.spec.seeds
        return Bounds(fewest, most)
