"""What a collected case needs from the process that owns the models."""

from functools import cache, partial
from typing import Any, NamedTuple, Protocol

from cotbench.core.claim import CaseName
from cotbench.core.results import CaseResult
from cotbench.models.owner import Owner
from cotbench.plugin.sharing import borrow

TICKET = "cotbench_ticket"


class Planned(NamedTuple):
    node_id: str
    unfinished: CaseResult
    fewest: int  # requests
    most: int
    size: int  # see `Case.size`
    place: int  # in the results


class Plan(NamedTuple):
    cases: list[Planned]  # in the order in which they run
    left_out: dict[str, list[str]]  # suites, under the reason


class Host(Protocol):
    @property
    def owner(self) -> Owner: ...

    @property
    def seed(self) -> int: ...

    def gate(self, result: CaseResult) -> str | None:
        """Why the case fails against the baseline, if it does."""

    def baseline_items(self, name: CaseName) -> dict[str, int | None]: ...

    def announce(self, plan: Plan) -> None:
        """Before the first case runs. Under xdist, every worker announces the same plan."""

    def wait_for_turn(self, node_id: str) -> None: ...

    def is_time_up(self) -> bool: ...


class Worker:
    """The host in an xdist worker, which borrows all of it from the controller."""

    def __init__(self, ticket: dict[str, Any]) -> None:
        self._borrow = cache(partial(borrow, ticket))
        self.seed: int = ticket["seed"]

    @property
    def owner(self) -> Owner:
        return self._borrow("owner")

    def __getattr__(self, name: str) -> Any:
        return getattr(self._borrow("controller"), name)
