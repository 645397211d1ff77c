"""An xdist worker's link to the controller."""

from functools import cached_property
from typing import Any

import pytest

from cotbench.models.owner import Owner
from cotbench.models.sharing import borrow
from cotbench.plugin.host import Planned
from cotbench.results import CaseResult

TICKET = "cotbench_ticket"


class Worker:
    def __init__(self, config: pytest.Config) -> None:
        received: Any = vars(config)["workerinput"]
        self._ticket = received[TICKET]

    @cached_property
    def owner(self) -> Owner:
        return borrow(self._ticket, "owner")

    def announce(self, plan: list[Planned]) -> None:
        borrow(self._ticket, "controller").announce(plan)

    def gate(self, result: CaseResult) -> str | None:
        return borrow(self._ticket, "controller").gate(result)
