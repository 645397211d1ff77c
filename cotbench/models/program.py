"""A user's Python function as a model. It gets the turns, and returns the reply's text."""

import asyncio
import inspect
import sys
import traceback
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, InvalidStateError, ThreadPoolExecutor, wait
from contextlib import suppress
from functools import reduce
from hashlib import sha256
from importlib import import_module
from pathlib import Path
from typing import Any

from cotbench.core.completion import Completion
from cotbench.core.errors import CotbenchError
from cotbench.core.hashing import digest
from cotbench.core.model import ModelInfo, Signal
from cotbench.core.request import Request
from cotbench.models.backend import Backend, Check, Job, Outcome
from cotbench.models.daemons import Daemons
from cotbench.models.registry import ModelSpec

_ONLY_TURNS = "a program gets only turns, and gives only text"
_LACKS: tuple[Signal, ...] = (
    *("probabilities", "vocabulary entropy", "neuron counts", "logit lens", "prices", "tokens"),
    "access to layers",
)
_CHARACTERS_A_TOKEN = 4


class ProgramBackend(Backend):
    def __init__(self, spec: ModelSpec) -> None:
        self._spec = spec
        # It is imported on the thread that calls it, as some objects work only where they were made.
        self._home, others = Daemons(single=True), Daemons()
        self._function, self._revision = self._home.submit(_load, spec.model).result()
        is_async = inspect.iscoroutinefunction(self._function)
        # Plain functions are seldom written to be called by several threads.
        at_once = spec.concurrency if is_async or "concurrency" in spec.model_fields_set else 1
        self._callers = ThreadPoolExecutor(at_once, "cotbench program")
        self._threads = others if is_async or at_once > 1 else self._home
        # One loop serves every call, as a client that the program keeps is bound to its loop.
        self._loop = asyncio.new_event_loop()
        self._loop.set_default_executor(others)
        (self._home if is_async else others).submit(self._loop.run_forever)
        self._halt = Future[Any]()

    def describe(self) -> ModelInfo:
        description = {"source": self._spec.model, "revision": self._revision}
        return ModelInfo(
            chat=True,
            identity=description,
            description=description,
            lacks=dict.fromkeys(_LACKS, _ONLY_TURNS),
            takes_raw_text=False,
            may_change=True,
            changes_at_any_time=True,
        )

    def why_not(self, request: Request) -> str | None:
        given = (
            request.temperature or None,
            request.prefill,
            request.thinking,
            request.given_thinking,
            request.forced,
        )
        return _ONLY_TURNS if request.inside or any(part is not None for part in given) else None

    def count_tokens(self, request: Request) -> int:
        return len(request.as_text) // _CHARACTERS_A_TOKEN

    def submit(self, jobs: Sequence[Job]) -> None:
        for job in jobs:
            self._callers.submit(self._finish, job)

    def _finish(self, job: Job) -> None:
        job.finish(self.outcome(job.request))

    def outcome(self, request: Request) -> Outcome:
        name, call = self._spec.model, Future[Any]()
        if not self._halt.done():
            call = self._threads.submit(self._call, request)
            wait([call, self._halt], self._spec.timeout, "FIRST_COMPLETED")
        if not call.done():
            self.stop(
                f"{name} gave no reply within {self._spec.timeout:g} s. Raise `timeout` in --models-file."
            )
            return CotbenchError(self._halt.result())
        if error := call.exception():
            return _with_traceback(f"{name} raised an exception", error)
        if not isinstance(text := call.result(), str):
            return CotbenchError(
                f"{name} must return a text, and returned a {type(text).__name__}."
            )
        return Completion(text).trimmed(request.stop)

    def _call(self, request: Request) -> Any:
        if inspect.iscoroutine(reply := self._function(request.messages)):
            return asyncio.run_coroutine_threadsafe(reply, self._loop).result()
        return reply

    def stop(self, reason: str = "the run was stopped") -> None:
        with suppress(InvalidStateError):
            self._halt.set_result(reason)

    def close(self, patience: float) -> None:
        self._callers.shutdown()
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._home.shutdown()


def _load(name: str) -> tuple[Callable[..., Any], str]:
    """Import the function, and digest the code around it: its package, or its module's folder."""
    _, module_name, attributes = name.split(":")
    if str(Path.cwd()) not in sys.path:
        sys.path.insert(0, str(Path.cwd()))
    try:
        function = reduce(getattr, attributes.split("."), module := import_module(module_name))
    except (Exception, SystemExit) as error:
        raise _with_traceback(f"cannot import {name}", error) from None
    if not callable(function):
        raise CotbenchError(f"{name} is no function.")
    if package := getattr(sys.modules[module_name.partition(".")[0]], "__path__", None):
        files = [path for folder in package for path in Path(folder).rglob("*.py")]
    else:
        files = list(Path(str(module.__file__)).parent.glob("*.py"))
    return function, digest([sha256(path.read_bytes()).hexdigest() for path in sorted(files)])[:12]


def _with_traceback(problem: str, error: BaseException) -> CotbenchError:
    # The results keep nothing of what stands in the brackets.
    return CotbenchError(f"{problem} (\n{''.join(traceback.format_exception(error))})")


def check_program(spec: ModelSpec) -> Iterator[Check]:
    backend = ProgramBackend(spec)
    outcome = backend.outcome(Request((("user", "Is water wet? Say yes or no."),), 1))
    backend.close(0)
    if isinstance(outcome, Exception):
        yield Check("FAILED", "turns", str(outcome))
    else:
        yield Check("ok", "turns", f"it replied {outcome.text!r:.60}")
