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

    def announce(self, plan: list[Planned]) -> None:
        """Before the first case runs. Under xdist, every worker announces the same plan."""
