"""What a collected case needs from the process that owns the models."""

from typing import NamedTuple, Protocol

from cotbench.models.owner import Owner
from cotbench.results import CaseResult


class Planned(NamedTuple):
    node_id: str
    unfinished: CaseResult
    fewest: int  # requests
    most: int


class Host(Protocol):
    @property
    def owner(self) -> Owner: ...

    def gate(self, result: CaseResult) -> str | None:
        """Why the case fails against the baseline, if it does."""

    def announce(self, plan: list[Planned]) -> None:
        """Before the first case runs. Under xdist, every worker announces the same plan."""
