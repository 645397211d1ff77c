"""Threads that a process does not wait for at its end, as nothing can stop a function that hangs."""

import threading
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from queue import SimpleQueue
from typing import Any


class Daemons(ThreadPoolExecutor):
    """Runs each call on a new thread, or with `single`, all of them in turn on one."""

    def __init__(self, single: bool = False) -> None:
        super().__init__()
        self._single, self._calls = single, SimpleQueue[Callable[[], None] | None]()
        if single:
            threading.Thread(target=self._serve, daemon=True).start()

    def submit(self, function: Callable[..., Any], /, *given: Any, **named: Any) -> Future[Any]:
        future = Future[Any]()
        future.set_running_or_notify_cancel()

        def call() -> None:
            try:
                future.set_result(function(*given, **named))
            except BaseException as error:  # A program may call sys.exit.
                future.set_exception(error)

        if self._single:
            self._calls.put(call)
        else:
            threading.Thread(target=call, daemon=True).start()
        return future

    def _serve(self) -> None:
        while call := self._calls.get():
            call()

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = False) -> None:
        self._calls.put(None)
