"""Comparing LaTeX by value with math-verify, in a process of its own.

Its time limit works only in a main thread, and no signal ends a power such as 9^9^9^9. A process
can be killed. Run as a script, this file is that process.
"""

import json
import logging
import operator
import queue
import re
import subprocess
import sys
import threading
from contextlib import suppress
from functools import lru_cache, reduce
from typing import Any

SECONDS = 5
_SECONDS_TO_START = 120
_MEMORY = 4 << 30


class _Helper:
    def __init__(self) -> None:
        # -P keeps this folder's numbers.py from shadowing Python's.
        self._process = subprocess.Popen(
            [sys.executable, "-P", __file__],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )
        self._lines: queue.SimpleQueue[str] = queue.SimpleQueue()
        threading.Thread(target=self._listen, name="cotbench maths", daemon=True).start()
        self.ready = self._reply(_SECONDS_TO_START) == "ready"

    def _listen(self) -> None:
        with self._process:
            for line in self._process.stdout or ():
                self._lines.put(line.strip())
        self._lines.put("")

    def _reply(self, seconds: float) -> str:
        reply = ""
        try:
            with suppress(queue.Empty):
                reply = self._lines.get(timeout=seconds)
        finally:
            if not reply:
                self._process.kill()
        return reply

    def compare(self, answer: str, gold: str) -> bool | None:
        """Whether the two are equal, or None if the process had to be killed."""
        with suppress(OSError, ValueError):
            print(json.dumps([answer, gold]), file=self._process.stdin, flush=True)
        return {"True": True, "False": False}.get(self._reply(SECONDS))


_lock = threading.Lock()
_helpers: list[_Helper] = []


@lru_cache(100_000)
def equal_by_value(answer: str, gold: str) -> bool:
    from cotbench.core.errors import CotbenchError, warn

    with _lock:
        helper = _helpers.pop() if _helpers else _Helper()
        if not helper.ready:
            raise CotbenchError("math-verify did not start. Check that it is installed.")
        if (equal := helper.compare(answer, gold)) is None:
            warn(
                f'"{answer:.40}" could not be compared with "{gold:.40}" in {SECONDS} s, so it counts as wrong.'
            )
            return False
        _helpers.append(helper)
        return equal


def _equal(answer: str, gold: str) -> bool:
    from math_verify import LatexExtractionConfig, parse, verify

    def parsed(latex: str) -> Any:
        parts = re.split(r"\\text\{\s*or\s*\}|\\lor\b|\sor\s", latex)
        if len(parts) > 1 and all(re.search(r"[<>]|\\[lg]e", part) for part in parts):
            return reduce(operator.or_, (parsed(part).as_set() for part in parts))
        expressions = parse(
            rf"\boxed{{{latex}}}",
            [LatexExtractionConfig(boxed_match_priority=0)],
            "no_fallback",
            "first_match",
            parsing_timeout=None,
        )
        return expressions[0] if expressions else None

    answer_value, gold_value = parsed(answer), parsed(gold)
    if answer_value is None or gold_value is None:
        return False
    # An inequality equals its interval.
    if not verify(gold_value, answer_value, allow_set_relation_comp=True, timeout_seconds=None):
        return False
    if "%" in answer + gold or not all(
        getattr(value, "is_number", False) for value in (answer_value, gold_value)
    ):
        return True
    # math-verify rounds to six places, which makes all small numbers equal.
    first, second = (value.doit().evalf(30) for value in (answer_value, gold_value))
    return bool(
        first == second or not second.is_finite or abs(first - second) <= 1e-5 * abs(second)
    )


def _serve() -> None:
    import math_verify  # noqa: F401

    logging.disable()
    with suppress(ImportError, ValueError):
        import resource

        resource.setrlimit(resource.RLIMIT_AS, (_MEMORY, _MEMORY))
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    _equal("x + 1", r"\frac{2x + 2}{2}")  # the first comparison is slow
    print("ready", flush=True)
    for line in sys.stdin:
        equal = False
        with suppress(Exception):  # sympy raises all kinds on what it cannot read
            equal = _equal(*json.loads(line))
        print(equal, flush=True)


if __name__ == "__main__":
    with suppress(KeyboardInterrupt, BrokenPipeError):
        _serve()
