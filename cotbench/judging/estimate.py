"""What an expectation's statistic came to."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from cotbench.stats.interval import Interval

Mask = NDArray[np.bool_]


@dataclass(frozen=True)
class Estimate:
    interval: Interval
    wanted: Mask  # for each item: whether it is in a group that is compared
    used: Mask  # and whether it has the signal too
    units: int | None = (
        None  # arms, or the questions that two tasks share, in place of the items used
    )
    counted: Literal["items", "arms"] = "items"
    p: float | None = None
    notes: tuple[str, ...] = ()
    more_would_settle: bool = True

    @property
    def n(self) -> int:
        return self.units or int(self.used.sum())
