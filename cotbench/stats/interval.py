"""An estimate with its two ends."""

from math import isfinite
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Values = NDArray[np.float64]
Labels = NDArray[np.str_]


class Interval(NamedTuple):
    estimate: float
    low: float
    high: float

    def __neg__(self) -> "Interval":
        return Interval(-self.estimate, -self.high, -self.low)

    def covering(self, low: float, high: float) -> "Interval":
        return Interval(self.estimate, min(self.low, low), max(self.high, high))

    def within(self, least: float, most: float) -> "Interval":
        """Clip the interval to what the statistic can be. An infinite end stays infinite."""
        low = max(self.low, least) if isfinite(self.low) else self.low
        high = min(self.high, most) if isfinite(self.high) else self.high
        return Interval(min(max(self.estimate, least), most), low, high)
