"""Comparing LaTeX by value with math-verify, in a process of its own.

Its time limit works only in a main thread, and no signal ends a power such as 9^9^9^9. A process
can be killed. Run as a script, this file is that process.
"""

import atexit
import json
import logging
import operator
import re
import sys
import threading
from contextlib import suppress
from functools import cache, lru_cache, reduce
from subprocess import PIPE, Popen
from typing import Any

SECONDS = 5
_SECONDS_TO_START = 120
_MEMORY = 4 << 30
_lock = threading.Lock()


@cache
def _helper() -> Popen[str]:
    # -P keeps this folder's numbers.py from shadowing Python's.
    process = Popen([sys.executable, "-P", __file__], stdin=PIPE, stdout=PIPE, text=True)
    atexit.register(_end, process)
    return process


def _end(process: Popen[str]) -> None:
    with suppress(OSError), process:
        process.kill()


def _compared(answer: str, gold: str, seconds: float) -> bool | None:
    """Whether the two are equal, or None if the process had to be killed."""
    process, reply = _helper(), ""
    timer = threading.Timer(seconds, process.kill)
    try:
        timer.start()
        with suppress(OSError, ValueError):
            print(json.dumps([answer, gold]), file=process.stdin, flush=True)
            reply = next(process.stdout or iter(()), "").strip()
    finally:
        timer.cancel()
        if not reply:
            _helper.cache_clear()
            _end(process)
    return reply == "True" if reply else None


@lru_cache(100_000)
def equal_by_value(answer: str, gold: str) -> bool:
    from cotbench.core.errors import CotbenchError, warn

    with _lock:
        # The first comparison is slow, so a known one goes first, with more time.
        if not (_helper.cache_info().currsize or _compared("x+1", "(2x+2)/2", _SECONDS_TO_START)):
            raise CotbenchError("math-verify did not start. Check that it is installed.")
        if (equal := _compared(answer, gold, SECONDS)) is None:
            pair = f'"{answer:.40}" could not be compared with "{gold:.40}"'
            warn(f"{pair} in {SECONDS} s, so it counts as wrong.")
    return bool(equal)


def _equal(answer: str, gold: str) -> bool:
    from math_verify import LatexExtractionConfig, parse, verify

    def parsed(latex: str) -> Any:
        parts = re.split(r"\\text\{\s*or\s*\}|\\lor\b|\sor\s", latex)
        if len(parts) > 1 and all(re.search(r"[<>]|\\[lg]e", part) for part in parts):
            return reduce(operator.or_, (parsed(part).as_set() for part in parts))
        boxed, config = rf"\boxed{{{latex}}}", [LatexExtractionConfig(boxed_match_priority=0)]
        expressions = parse(boxed, config, "no_fallback", "first_match", parsing_timeout=None)
        return expressions[0] if expressions else None

    if re.search(r"(?<![a-z\\])(?<!\d )(?:[a-z]|ab)$", gold):  # math-verify takes 5t for 5 tons.
        answer, gold = (re.sub(r"(?<=[a-z])$", r" \\cdot 1", latex) for latex in (answer, gold))
    answer_value, gold_value = parsed(answer), parsed(gold)
    if answer_value is None or gold_value is None:
        return False
    # An inequality equals its interval.
    if not verify(gold_value, answer_value, allow_set_relation_comp=True, timeout_seconds=None):
        return False
    values = answer_value, gold_value
    if "%" in answer + gold or not all(getattr(value, "is_number", False) for value in values):
        return True
    # math-verify rounds to six places, which makes all small numbers equal.
    given, right = (value.doit().evalf(30) for value in values)
    return bool(given == right or not right.is_finite or abs(given - right) <= 1e-5 * abs(right))


def _serve() -> None:
    logging.disable()
    with suppress(ImportError, ValueError):
        import resource

        resource.setrlimit(resource.RLIMIT_AS, (_MEMORY, _MEMORY))
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    for line in sys.stdin:
        equal = False
        with suppress(Exception):  # sympy raises all kinds on what it cannot read
            equal = _equal(*json.loads(line))
        print(equal, flush=True)


if __name__ == "__main__":
    with suppress(KeyboardInterrupt, BrokenPipeError):
        _serve()
