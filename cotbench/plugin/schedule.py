"""When a case may start, and when a run with `--max-time` must stop."""

import threading
import time
from collections.abc import Callable, Sequence

import psutil

from cotbench.core.results import CaseResult
from cotbench.plugin.host import Planned

_MUCH_LARGER = 8
_LARGE = 200_000  # tokens: a smaller case only helps to fill the batches
_BETWEEN_CASES = 0.5  # seconds: a worker that has ended one is about to start its next
_WATCH = 0.1
_LONGEST_START = 15  # seconds: an older process did something else before it called pytest
# The report's time is set aside, on the long side for two slow cores.
_SECONDS_TO_END = 5
_SECONDS_A_CASE = 0.5
_SECONDS_A_REPLY = 0.001


def run_began() -> float:
    """Python and pytest take a while to get as far as the plugin."""
    age = time.time() - psutil.Process().create_time()
    return time.monotonic() - (age if 0 < age < _LONGEST_START else 0)


def seconds_to_report(cases: int, replies: int) -> float:
    return _SECONDS_TO_END + _SECONDS_A_CASE * cases + _SECONDS_A_REPLY * replies


class Turns:
    """A large case would fill the model's queue, so it lets much smaller ones end first."""

    def __init__(self, plan: Sequence[Planned]) -> None:
        self._order = {each.node_id: (i, each.size) for i, each in enumerate(plan)}
        self._running: set[str] = set()
        self._changed = threading.Condition()

    def wait(self, node_id: str) -> None:
        place, size = self._order[node_id]

        def must_wait() -> bool:
            running = (self._order[each] for each in self._running)
            return any(at < place and _MUCH_LARGER * own < size for at, own in running)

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
    """The work stops earlier the more there is to report, so that the run itself ends in time."""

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
        """The seconds that the report can do without."""
        # At most half, or a run that resumes would spend its time on stored cases and ask nothing.
        report = min(seconds_to_report(self._cases, self._replies), (self._seconds or 0) / 2)
        return self._end - report - time.monotonic()

    def watch(self, stop: Callable[[], None]) -> None:
        def wait() -> None:
            while self.spare > 0:
                if self._closed.wait(_WATCH):
                    return
            self.is_up = True
            stop()

        if self._seconds:
            threading.Thread(target=wait, name="cotbench deadline", daemon=True).start()

    def close(self) -> None:
        self._closed.set()
