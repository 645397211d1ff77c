"""When a case may start, and when a run with `--max-time` must stop."""

import threading
import time
from collections.abc import Callable, Sequence

import psutil

from cotbench.core.results import CaseResult
from cotbench.plugin.host import Planned

_MUCH_LARGER = 8
_LARGE = 200_000  # A case of fewer tokens never waits, as it only helps to fill the batches.
_BETWEEN_CASES = 0.5  # A worker that has ended a case starts its next within this many seconds.
_POLL_SECONDS = 0.1
# A process that is more seconds old did something else before it called pytest.
_LONGEST_START = 15
# The report's time is set aside, on the long side for two slow cores.
_SECONDS_TO_END = 5
_SECONDS_A_CASE = 0.5
_SECONDS_A_REPLY = 0.001


def run_began() -> float:
    """When the run began, on the monotonic clock.

    Python and pytest take a while to get as far as the plugin.
    """
    age = time.time() - psutil.Process().create_time()
    return time.monotonic() - (age if 0 < age < _LONGEST_START else 0)


def seconds_to_report(cases: int, replies: int) -> float:
    return _SECONDS_TO_END + _SECONDS_A_CASE * cases + _SECONDS_A_REPLY * replies


class Turns:
    """Holds a large case back until much smaller ones end, as it would fill the model's queue."""

    def __init__(self, plan: Sequence[Planned]) -> None:
        self._order = {planned.node_id: (i, planned.size) for i, planned in enumerate(plan)}
        self._running: set[str] = set()
        self._changed = threading.Condition()

    def wait(self, node_id: str) -> None:
        place, size = self._order[node_id]

        def must_wait() -> bool:
            running = (self._order[node] for node in self._running)
            return any(
                other_place < place and _MUCH_LARGER * other_size < size
                for other_place, other_size in running
            )

        with self._changed:
            self._running.add(node_id)
            while size > _LARGE and must_wait():
                self._changed.wait_for(lambda: not must_wait())
                self._changed.wait_for(must_wait, _BETWEEN_CASES)

    def end(self, node_id: str) -> None:
        with self._changed:
            self._running.discard(node_id)
            self._changed.notify_all()


class Deadline:
    """Stops the work in time for `--max-time`, and earlier the more there is to report."""

    def __init__(self, began: float, seconds: float | None) -> None:
        self.is_up = False
        self._end = began + (seconds or float("inf"))
        self._seconds = seconds
        self._cases = self._replies = 0
        self._closed = threading.Event()

    def note(self, result: CaseResult) -> None:
        self._cases += 1
        self._replies += len(result.items) * len(result.arms)

    @property
    def spare(self) -> float:
        """The seconds that are left, less those set aside for the report."""
        # The report gets at most half, or a run that resumes would spend its time on stored cases
        # and ask nothing.
        report = min(seconds_to_report(self._cases, self._replies), (self._seconds or 0) / 2)
        return self._end - report - time.monotonic()

    def watch(self, stop: Callable[[], None]) -> None:
        def wait() -> None:
            while self.spare > 0:
                if self._closed.wait(_POLL_SECONDS):
                    return
            self.is_up = True
            stop()

        if self._seconds:
            threading.Thread(target=wait, name="cotbench deadline", daemon=True).start()

    def close(self) -> None:
        self._closed.set()
