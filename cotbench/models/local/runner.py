"""The one thread that runs local models, with one of them in memory at a time."""

import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Protocol

from cotbench.core.errors import CotbenchError
from cotbench.core.import_lock import LOADING
from cotbench.models.backend import Job, Outcome


class Loaded(Protocol):
    @property
    def busy(self) -> bool: ...

    def add(self, jobs: Sequence[Job]) -> object: ...

    def step(self) -> None: ...


Loader = Callable[[], Loaded]


class Runner:
    """Runs local models' jobs on one thread.

    The thread lives only while there is work, so an idle model can be garbage collected.
    """

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._queued: dict[Loader, list[Job]] = {}
        self._thread: threading.Thread | None = None
        self._closed = False
        self._loader: Loader | None = None
        self._model: Loaded | None = None
        self._started: dict[int, Job] = {}
        self._failed_loads: dict[Loader, CotbenchError] = {}

    def submit(self, loader: Loader, jobs: Sequence[Job]) -> None:
        with self._lock:
            self._queued.setdefault(loader, []).extend(jobs)
            if self._thread is None and not self._closed:
                self._thread = threading.Thread(target=self._work, name="cotbench engine")
                self._thread.start()

    def stop(self) -> None:
        with self._lock:
            self._closed = True

    def close(self) -> None:
        with self._lock:
            self._closed, thread = True, self._thread
        if thread:
            thread.join()
        self._unload()

    def _unload(self) -> None:
        if self._model is not None:
            from cotbench.models.local.placement import release_memory

            self._model = self._loader = None
            release_memory()

    def _work(self) -> None:
        while (work := self._next_work()) is not None:
            loader, jobs = work
            tracked = [self._track(job) for job in jobs]
            try:
                self._load(loader)
                assert self._model is not None
                if tracked:
                    self._model.add(tracked)
                if self._model.busy:
                    self._model.step()
            except BaseException as error:  # A Rust library's panic is no Exception.
                self._fail_all(error)

    def _fail_all(self, error: BaseException) -> None:
        """Fail every started job. Nothing here may raise, or their callers would wait for ever."""
        if not isinstance(error, CotbenchError):
            cause = str(error).strip().split("\n")[0]
            error = CotbenchError(f"the engine failed: {type(error).__name__}: {cause}")
        with suppress(BaseException):  # After an error on a GPU, every call to it fails.
            self._unload()
        for job in list(self._started.values()):
            with suppress(Exception):
                job.finish(error)
        self._started.clear()

    def _next_work(self) -> tuple[Loader, list[Job]] | None:
        """The next loader and its new jobs. Another model waits until the loaded one is idle."""
        with self._lock:
            busy = self._model is not None and self._model.busy
            if self._closed or not (busy or self._queued):
                self._thread = None
                return None
            stay = busy or self._loader in self._queued
            loader = self._loader if stay and self._loader else next(iter(self._queued))
            return loader, self._queued.pop(loader, [])

    def _track(self, job: Job) -> Job:
        self._started[id(job)] = job
        return replace(job, finish=partial(self._finish, job))

    def _finish(self, job: Job, outcome: Outcome) -> None:
        del self._started[id(job)]
        job.finish(outcome)

    def _load(self, loader: Loader) -> None:
        if loader in self._failed_loads:
            raise self._failed_loads[loader]
        if loader != self._loader:
            self._unload()
            try:
                with LOADING:
                    self._model, self._loader = loader(), loader
            except CotbenchError as error:
                # A copy is kept, as the original's traceback holds what was loaded so far.
                self._failed_loads[loader] = CotbenchError(str(error))
                raise
