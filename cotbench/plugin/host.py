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
    fewest: int  # This and `most` count requests.
    most: int
    size: int  # see `Case.size`
    place: int  # This is its place in the results.
    models: tuple[str, ...]  # Its arms ask these.
    needs_logprobs: bool
    items: int  # It asks at most this many, or 0 if that is not known yet.
    fewest_items: int  # With fewer, it can get no verdict.


class Plan(NamedTuple):
    cases: list[Planned]  # They are in the order in which they run.
    left_out: dict[str, list[str]]  # The suites are listed under the reason.
    not_asked: dict[str, list[str]]  # see `RunInfo.not_asked`
    controls_not_run: dict[str, str]


class Host(Protocol):
    @property
    def owner(self) -> Owner: ...

    @property
    def seed(self) -> int: ...

    @property
    def gate_measures(self) -> list[str]:
        """The measures that the command line or the baseline asks for in every suite."""

    def gate(self, result: CaseResult) -> str | None:
        """Explain why the case fails against the baseline, or return None if it does not."""

    def baseline_items(self, name: CaseName, skip: int) -> dict[str, int | None]: ...

    def announce(self, plan: Plan) -> None:
        """Take the plan, before the first case runs. Under xdist, every worker sends the same."""

    def wait_for_turn(self, node_id: str) -> None: ...

    def is_time_up(self) -> bool: ...


class Worker:
    """The host in an xdist worker, which borrows all of it from the controller."""

    def __init__(self, ticket: dict[str, Any]) -> None:
        self._borrow = cache(partial(borrow, ticket))
        self.seed: int = ticket["seed"]
        self.gate_measures: list[str] = ticket["gate_measures"]

    @property
    def owner(self) -> Owner:
        return self._borrow("owner")

    def __getattr__(self, name: str) -> Any:
        return getattr(self._borrow("controller"), name)
