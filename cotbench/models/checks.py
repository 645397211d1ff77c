"""One line of `cotbench check`."""

from typing import Literal, NamedTuple


class Check(NamedTuple):
    outcome: Literal["ok", "no", "FAILED", "note"]  # "no": it cannot, and cotbench allows for that
    name: str
    detail: str
