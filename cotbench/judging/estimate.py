"""What an expectation's statistic came to."""

from dataclasses import dataclass
from typing import Literal

from cotbench.stats.interval import Interval


@dataclass(frozen=True)
class Estimate:
    interval: Interval
    n: int
    without_signal: int = 0
    counted: Literal["items", "arms"] = "items"  # what n counts
    p: float | None = None
    notes: tuple[str, ...] = ()
    more_would_settle: bool = True
