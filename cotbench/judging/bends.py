"""Whether a trend's curve turns, which one slope would hide."""

from contextlib import suppress

import numpy as np

from cotbench.core.errors import UnmeasurableError
from cotbench.core.expectation import Contrast, Expectation
from cotbench.judging.estimation import estimate
from cotbench.judging.pairing import pair
from cotbench.judging.table import Table
from cotbench.stats.verdict import ALPHA, decide

_TURNS = {"rises and then falls": 1, "falls and then rises": -1}


def bend(expectation: Expectation, table: Table) -> tuple[list[str], list[str]]:
    """Return a flag and a note if a curve turns, and two empty lists if none does."""
    for trend in expectation.trends:
        for words, sign in _TURNS.items():
            with suppress(UnmeasurableError):
                if arm := _peak(trend, table.only(pair(table, trend).used), sign):
                    return [words], [
                        f"The curve {words} around {arm}, so one slope describes it poorly."
                    ]
    return [], []


def _peak(trend: Contrast, table: Table, sign: int) -> str | None:
    """Find a level that is clearly above the lowest level before it and the lowest after it.

    Return its arm. With a `sign` of -1, this finds a trough.
    """
    levels = list(map(Contrast, trend.levels))
    heights = sign * np.mean(pair(table, *levels).values, axis=1)

    def is_above(place: int, other: int) -> bool:
        lead = Expectation("difference", levels[place], (levels[other],), None, 0, "")
        return (
            decide(estimate(lead, table, ALPHA).interval, ">" if sign > 0 else "<", 0)
            == "supported"
        )

    for place in sorted(range(1, len(levels) - 1), key=lambda place: -heights[place]):
        lowest = int(heights[:place].argmin()), place + 1 + int(heights[place + 1 :].argmin())
        if heights[place] > heights[list(lowest)].max() and all(
            is_above(place, other) for other in lowest
        ):
            return levels[place].arm
    return None
