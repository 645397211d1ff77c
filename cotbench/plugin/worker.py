"""An xdist worker's link to the controller."""

from functools import cached_property
from typing import Any

import pytest

from cotbench.asking.trials import Asker
from cotbench.core.claim import CaseName
from cotbench.core.results import CaseResult
from cotbench.plugin.host import Plan
from cotbench.plugin.sharing import borrow

TICKET = "cotbench_ticket"


class Worker:
    def __init__(self, config: pytest.Config) -> None:
        received: Any = vars(config)["workerinput"]
        self._ticket = received[TICKET]

    @cached_property
    def asker(self) -> Asker:
        return Asker(
            borrow(self._ticket, "owner"), borrow(self._ticket, "language"), self._ticket["seed"]
        )

    @cached_property
    def _controller(self) -> Any:
        return borrow(self._ticket, "controller")

    def baseline_items(self, name: CaseName) -> dict[str, int | None]:
        return self._controller.baseline_items(name)

    def announce(self, plan: Plan) -> None:
        self._controller.announce(plan)

    def gate(self, result: CaseResult) -> str | None:
        return self._controller.gate(result)

    def wait_for_turn(self, node_id: str) -> None:
        self._controller.wait_for_turn(node_id)

    def is_time_up(self) -> bool:
        return self._controller.is_time_up()
