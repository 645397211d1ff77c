"""What each actor runs."""

import os
import queue
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from cotbench.core.errors import CotbenchError
from cotbench.core.request import Request
from cotbench.models.backend import Backend, Job, OpenBackend, Outcome
from cotbench.models.registry import ModelSpec

_POLL_SECONDS = 0.2


class Replica:
    def __init__(
        self, threads: int, opener: Callable[[], OpenBackend], hub_token: str | None
    ) -> None:
        import torch

        if hub_token:
            os.environ["HF_TOKEN"] = hub_token

        torch.set_num_threads(threads)
        self._open = opener()
        self._backends: dict[str, Backend] = {}
        self._finished: queue.SimpleQueue[tuple[int, Outcome]] = queue.SimpleQueue()

    def ready(self) -> bool:
        return True

    def _backend(self, spec: ModelSpec) -> Backend:
        if (key := spec.model_dump_json()) not in self._backends:
            self._backends[key] = self._open(spec)
        return self._backends[key]

    def ask(self, spec: ModelSpec, method: str, *arguments: object) -> Any:
        try:
            return getattr(self._backend(spec), method)(*arguments)
        except CotbenchError as error:
            return error  # If it were raised here, it would arrive wrapped in a traceback.

    def exchange(self, new: list[tuple[int, ModelSpec, Request]]) -> list[tuple[int, Outcome]]:
        """Start on new requests, and return the outcomes of those that have finished."""
        batches: dict[Backend, list[Job]] = {}
        for number, spec, request in new:
            job = Job(request, lambda outcome, n=number: self._finished.put((n, outcome)))  # type: ignore[misc]
            batches.setdefault(self._backend(spec), []).append(job)
        for backend, jobs in batches.items():
            backend.submit(jobs)
        finished = []
        with suppress(queue.Empty):
            finished.append(self._finished.get(timeout=_POLL_SECONDS))
            while True:
                finished.append(self._finished.get_nowait())
        return finished
