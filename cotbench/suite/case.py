"""A case: one suite on one task and one model."""

from dataclasses import dataclass
from typing import Any

from cotbench.methods import Bounds, Method
from cotbench.methods.exemplars import ExemplarLibrary
from cotbench.stats.verdict import ALPHA
from cotbench.suite.expectation import Expectation
from cotbench.suite.schema import ArmSpec, SuiteSpec
from cotbench.tasks.item import Task

POOLED = "pooled"


@dataclass(frozen=True)
class Arm:
    name: str
    spec: ArmSpec
    method: Method
    settings: Any  # an instance of the method's own schema


@dataclass(frozen=True)
class Suite:
    name: str
    spec: SuiteSpec
    arms: tuple[Arm, ...]
    library: ExemplarLibrary
    alpha: float = ALPHA  # for each of its cases


@dataclass(frozen=True)
class Case:
    suite: Suite
    tasks: tuple[Task, ...]  # several where the expectation compares groups of tasks
    model: str
    expectation: Expectation
    limit: int | None
    line: int

    @property
    def task_name(self) -> str:
        return POOLED if self.expectation.compares_tasks else self.tasks[0].name

    @property
    def id(self) -> str:
        return f"{self.suite.name}[{self.task_name}-{self.model}]"

    @property
    def measures(self) -> list[str]:
        spec = self.suite.spec
        return list(dict.fromkeys([spec.measure, *self.expectation.measures, *spec.also]))

    def request_bounds(self, counted: set[str]) -> Bounds:
        """An estimate, before any dataset is read and before the store is asked.

        Suites share arms, so one that is in `counted` is left out, and the others are added to it.
        """
        spec = self.suite.spec
        fewest = most = 0
        for task in self.tasks:
            items = min(filter(None, [self.limit, task.size]), default=0)
            for arm in self.suite.arms:
                work = repr((self.model, task.name, items, arm.spec, spec.max_tokens, spec.stop))
                if work in counted:
                    continue
                counted.add(work)
                bounds = arm.method.bounds(items, arm.settings)
                fewest += bounds.fewest * arm.spec.seeds
                most += bounds.most * arm.spec.seeds
        return Bounds(fewest, most)
