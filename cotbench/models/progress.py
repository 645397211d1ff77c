"""How far a run has come, counted in requests."""

import threading
from typing import Any, TextIO

from tqdm import tqdm

_SECONDS_BETWEEN_LOG_LINES = 30


class Progress:
    """Adaptive methods make the total an estimate, which is corrected as the cases go."""

    def __init__(self, stream: TextIO | None = None) -> None:
        self.generated = 0
        self.reused = 0
        self._stream = stream
        self._lock = threading.Lock()
        self._to_ask: dict[str, int] = {}
        self._pending = 0
        self._bar: Any = None

    def expect(self, requests_by_case: dict[str, int]) -> None:
        with self._lock:
            self._to_ask = dict(requests_by_case)

    def asked(self, case: str, requests: int, new: int) -> None:
        with self._lock:
            self._to_ask[case] = max(0, self._to_ask.get(case, 0) - requests)
            self._pending += new
            self.reused += requests - new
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

    def _show(self, done: int) -> None:
        if self._stream is None or not (self._pending or self.generated):
            return
        total = self.generated + self._pending + sum(self._to_ask.values())
        if self._bar is None:
            live = self._stream.isatty()
            self._bar = tqdm(
                total=total,
                file=self._stream,
                desc="requests",
                bar_format="{desc}: {percentage:3.0f}%|{bar}| {n}/{total}, {remaining} left"
                + ("" if live else "\n"),
                leave=False,
                smoothing=0,
                miniters=1,
                dynamic_ncols=live,
                mininterval=0.2 if live else _SECONDS_BETWEEN_LOG_LINES,
            )
        self._bar.total = total
        self._bar.update(done)
