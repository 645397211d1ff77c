"""How far a run has come, counted in requests."""

import threading
import time
from collections.abc import Iterable
from math import ceil
from typing import Any, TextIO

from tqdm import tqdm

from cotbench.core.text import one_line

_SECONDS_BETWEEN_LOG_LINES = 30
# The first requests bear the loading and the first prompts, so they are not timed.
_SECONDS_BEFORE_A_TIME = 20
_SHARE_BEFORE_A_TIME = 0.1


class Progress:
    """Counts and shows a run's requests.

    Adaptive methods make the total a range, which narrows as the cases go.
    """

    def __init__(self, stream: TextIO | None = None) -> None:
        self.generated = 0
        self.reused = 0
        self.damaged = 0
        self.repeated = 0  # These were asked again, to see whether a model has changed.
        self.changes: list[str] = []  # Each says how a model was found to have changed.
        self.stored_at: list[float | None] = []  # When each reply of an earlier run was stored.
        self._stream = stream
        self._lock = threading.Lock()
        # Each case has the fewest and the most requests that it may still ask.
        self._to_ask: dict[str, tuple[int, int]] = {}
        self._pending = 0
        self._timed_from: tuple[float, int] | None = None  # It is a moment, with its count.
        self._bar: Any = None

    def expect(self, requests_by_case: dict[str, tuple[int, int]]) -> None:
        with self._lock:
            self._to_ask = dict(requests_by_case)

    def say(self, line: str) -> None:
        with self._lock:
            if self._stream:
                tqdm.write(one_line(line), self._stream)
                self._stream.flush()

    def asked(self, case: str, requests: int, new: int, damaged: int = 0) -> None:
        with self._lock:
            fewest, most = self._to_ask.get(case, (0, 0))
            self._to_ask[case] = max(0, fewest - requests), max(0, most - requests)
            self._pending += new
            self.reused += requests - new
            self.damaged += damaged
            self._show(0)

    def finished(self, succeeded: bool) -> None:
        with self._lock:
            self._pending -= 1
            self.generated += succeeded
            self._show(succeeded)

    def case_ended(self, case: str) -> None:
        with self._lock:
            self._to_ask.pop(case, None)

    def close(self) -> None:
        with self._lock:
            self._stream = None
            if self._bar is not None:
                self._bar.close()

    def status(self) -> str:
        left = self._left()
        text = f"{self.generated:,} of {_span(f'{self.generated + count:,}' for count in left)}"
        if (
            self._timed_from
            and (seconds := time.monotonic() - self._timed_from[0]) >= _SECONDS_BEFORE_A_TIME
        ):
            pace = seconds / max(self.generated - self._timed_from[1], 1)
            text += f", about {_span(str(ceil(count * pace / 60)) for count in left)} min left"
        return text

    def _left(self) -> list[int]:
        return [
            self._pending + sum(bounds[end] for bounds in self._to_ask.values()) for end in (0, 1)
        ]

    def _show(self, done: int) -> None:
        if (
            done
            and not self._timed_from
            and self.generated >= _SHARE_BEFORE_A_TIME * self._left()[0]
        ):
            self._timed_from = time.monotonic(), self.generated
        if self._stream is None or not (self._pending or self.generated):
            return
        total = self.generated + self._left()[1]
        if self._bar is None:
            live = self._stream.isatty()
            self._bar = tqdm(
                desc=self.status(),
                total=total,
                file=self._stream,
                bar_format="requests: {desc} |{bar}|" if live else "requests: {desc}\n",
                leave=False,
                miniters=1,
                dynamic_ncols=live,
                mininterval=0.2 if live else _SECONDS_BETWEEN_LOG_LINES,
            )
        self._bar.total, self._bar.desc = total, self.status()
        self._bar.update(done)


def _span(ends: Iterable[str]) -> str:
    return " to ".join(dict.fromkeys(ends))
