"""A run's rate limit and budget."""

import threading
import time
from math import inf

from cotbench.core.errors import CotbenchError


class Pacer:
    """Spaces the calls to one model evenly. A server's Retry-After holds all of them back."""

    def __init__(self, requests_per_minute: float | None, closed: threading.Event) -> None:
        self._gap = 60 / requests_per_minute if requests_per_minute else 0
        self._closed = closed
        self._lock = threading.Lock()
        self._next = 0.0

    def wait_for_turn(self) -> None:
        while not self._closed.is_set():
            with self._lock:
                if (delay := self._next - time.monotonic()) <= 0:
                    self._next = time.monotonic() + self._gap
                    return
            self._closed.wait(delay)

    def hold_back(self, seconds: float) -> None:
        with self._lock:
            self._next = max(self._next, time.monotonic() + seconds)


class Budget:
    """A limit on spending.

    A call sets aside the most that it could cost, so calls in flight cannot overspend.
    """

    def __init__(self, limit: float | None = None) -> None:
        self.limit = limit
        self.spent = 0.0
        self._reserved: list[float] = []
        self._exhausted = False
        self._settled = threading.Condition()

    def reserve(self, least: float, most: float) -> float:
        """Set `most` aside. Once that is more than is left, a call alone gets the rest."""
        with self._settled:
            self._settled.wait_for(lambda: most <= self._left() or not self._reserved)
            if self._exhausted or self._left() < least:
                raise self.exhausted()
            self._reserved.append(granted := min(most, self._left()))
            return granted

    def _left(self) -> float:
        return inf if self.limit is None else self.limit - self.spent - sum(self._reserved)

    def exhausted(self) -> CotbenchError:
        self._exhausted = True
        return CotbenchError(
            f"the next request could pass --max-cost (${self.limit:g}). What has finished "
            "is stored: run again to resume."
        )

    def settle(self, reserved: float, cost: float) -> None:
        with self._settled:
            self._reserved.remove(reserved)
            self.spent += cost
            self._settled.notify_all()
