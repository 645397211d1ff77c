"""What a collected case needs from the process that owns the models."""

from typing import NamedTuple, Protocol

from cotbench.asking.trials import Asker
from cotbench.core.claim import CaseName
from cotbench.core.results import CaseResult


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
    def asker(self) -> Asker: ...

    def gate(self, result: CaseResult) -> str | None:
        """Why the case fails against the baseline, if it does."""

    def baseline_items(self, name: CaseName) -> dict[str, int | None]: ...

    def announce(self, plan: Plan) -> None:
        """Before the first case runs. Under xdist, every worker announces the same plan."""

    def wait_for_turn(self, node_id: str) -> None: ...

    def is_time_up(self) -> bool: ...
