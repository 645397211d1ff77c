"""The one owner of a run's models and store. Every request passes through it."""

import threading
from collections.abc import Mapping, Sequence
from concurrent.futures import Future, wait
from dataclasses import replace
from functools import partial
from math import inf
from typing import Any

from cotbench.core.completion import Completion
from cotbench.core.errors import CotbenchError, InterruptedRunError
from cotbench.core.model import ModelInfo
from cotbench.core.request import Request
from cotbench.models.backend import Backend, Job, OpenBackend, Outcome
from cotbench.models.language import LanguageTools
from cotbench.models.pace import Pace, known_pace, record_pace
from cotbench.models.progress import Progress
from cotbench.models.registry import ModelSpec
from cotbench.store.database import Store
from cotbench.store.keys import completion_key
from cotbench.store.writer import Batch, Writer

PATIENCE = 30  # The end of a run waits this many seconds for the replies that are on their way.


class Owner:
    """Completes requests from the store or a model's backend.

    Any thread may call it. A request is generated once, whoever asks and however often.
    """

    def __init__(
        self,
        specs: Mapping[str, ModelSpec],
        open_backend: OpenBackend,
        store: Store,
        *,
        fresh: bool = False,
        progress: Progress | None = None,
    ) -> None:
        self._specs = specs
        self._open_backend = open_backend
        self._store = store
        self._writer = Writer(store, self._written)
        self._language = LanguageTools(store)
        self._fresh = fresh
        self._progress = progress or Progress()
        self._opening = {name: threading.Lock() for name in specs}  # Opening may mean a download.
        self._opened: dict[str, tuple[Backend, ModelInfo] | CotbenchError] = {}
        self._lock = threading.Lock()
        self._in_flight: dict[str, Future[Completion]] = {}
        self._generated: set[str] = set()
        self._halt: Exception | None = None  # This says why no more is asked.

    def describe(self, model: str) -> ModelInfo:
        return self._open(model)[1]

    def opened(self) -> dict[str, ModelInfo]:
        """The models that could be opened, with what has been learnt of them since."""
        return {name: backend.update(info) for name, (backend, info) in self._backends().items()}

    def _backends(self) -> dict[str, tuple[Backend, ModelInfo]]:
        opened = {name: self._opened.get(name) for name in self._specs}
        return {name: entry for name, entry in opened.items() if isinstance(entry, tuple)}

    def complete(self, model: str, requests: Sequence[Request], case: str = "") -> list[Completion]:
        """Complete each request, from the store where it can.

        If a request fails, the others are still finished and stored before it raises.
        """
        backend, info = self._open(model)
        keys = [completion_key(info, request) for request in requests]
        with self._lock:
            if self._halt:
                raise self._halt
            # All lookups come first: one that raises must leave nothing for others to wait on.
            stored = {key: self.stored(key) for key in keys if key not in self._in_flight}
            missing = {
                key: request
                for key, request in zip(keys, requests, strict=True)
                if key in stored and not stored[key]
            }
            damaged = 0 if self._fresh else sum(map(self._store.has, missing))
            self._in_flight |= {key: Future() for key in missing}
            futures = {key: self._in_flight[key] for key in keys if key in self._in_flight}
            self._progress.asked(case, len(requests), len(missing), damaged)
        if missing:
            self._submit(self._specs[model], backend, missing)
        wait(futures.values())
        return [stored.get(key) or futures[key].result() for key in keys]

    def _submit(self, spec: ModelSpec, backend: Backend, requests: Mapping[str, Request]) -> None:
        finish = partial(self._finish, bool(spec.is_local or spec.weights))
        try:
            backend.submit(
                [Job(request, partial(finish, key)) for key, request in requests.items()]
            )
        except Exception as error:
            for key in requests:
                self._settle(key, error)

    def count_tokens(self, model: str, requests: Sequence[Request]) -> list[int]:
        return list(map(self._open(model)[0].count_tokens, requests))

    def show(self, model: str, request: Request) -> str:
        return self._open(model)[0].show(request)

    def why_not(self, model: str, request: Request) -> str | None:
        return self._open(model)[0].why_not(request)

    def switches_thinking(self, model: str) -> bool:
        return self._open(model)[0].switches_thinking()

    def embed(self, texts: Sequence[str]) -> Any:
        return self._language.embed(texts)

    def has_embedded(self, texts: Sequence[str]) -> bool:
        return self._language.has_embedded(texts)

    def names(self, text: str) -> list[str]:
        return self._language.names(text)

    def is_local(self, model: str) -> bool:
        return self._specs[model].is_local

    def price(self, model: str, prompt_tokens: float, completion_tokens: float) -> float | None:
        """The cost of these tokens, if known.

        A local model is free unless its entry has a price.
        """
        if prices := self.describe(model).prices:
            return prices.of(prompt_tokens, completion_tokens)
        return 0 if self.is_local(model) else None

    def pace(self, model: str) -> Pace | None:
        """The model's pace as this run and earlier ones have shown it, within today's limits."""
        (backend, info), spec = self._open(model), self._specs[model]
        pace = known_pace(self._store, info, backend.pace())
        if pace is None or spec.is_local:
            return pace
        return replace(pace, lanes=spec.concurrency, gap=60 / (spec.requests_per_minute or inf))

    def halt(self, reason: Exception) -> None:
        """Stop asking, and give whoever waits the reason. A late reply is still stored."""
        self._stop(reason)
        self._fail_all(reason)

    def close(self, patience: float = PATIENCE) -> None:
        """Close the backends.

        Replies that are already on their way are stored, and whoever still waits gets an error.
        """
        self._stop(InterruptedRunError())
        for backend, info in self._backends().values():
            backend.close(patience)
            record_pace(self._store, info, backend.pace())
        self._writer.flush()
        self._fail_all(InterruptedRunError())

    def _stop(self, reason: Exception) -> None:
        with self._lock:
            self._halt = self._halt or reason
        for backend, _ in self._backends().values():
            backend.stop()

    def _fail_all(self, error: Exception) -> None:
        for key in list(self._in_flight):
            self._settle(key, error)

    def _open(self, model: str) -> tuple[Backend, ModelInfo]:
        with self._opening[model]:
            if model not in self._opened:
                try:
                    backend = self._open_backend(self._specs[model])
                    self._opened[model] = (backend, info := backend.describe())
                    for remark in info.remarks:
                        self._progress.say(f"{model} {remark}")
                except CotbenchError as error:
                    self._opened[model] = error
        if isinstance(opened := self._opened[model], CotbenchError):
            raise opened
        return opened

    def stored(self, key: str) -> Completion | None:
        """What a request with that key would be given without generating."""
        return self._store.get(key) if not self._fresh or key in self._generated else None

    def _finish(self, by_an_engine: bool, key: str, outcome: Outcome) -> None:
        if not isinstance(outcome, Completion):
            self._settle(key, outcome)
        elif by_an_engine:
            self._writer.put(key, outcome)
        else:  # A reply that was paid for is on disk before its thread asks for another.
            self._writer.write([(key, outcome)])

    def _written(self, batch: Batch, failure: Exception | None) -> None:
        if failure:
            self.halt(failure)  # Otherwise the run would go on paying for what it cannot keep.
            return
        for key, completion in batch:
            self._settle(key, completion)

    def _settle(self, key: str, outcome: Outcome) -> None:
        with self._lock:
            if (future := self._in_flight.pop(key, None)) is None:
                self._progress.generated += isinstance(outcome, Completion)  # It came after a halt.
                return
            self._progress.finished(isinstance(outcome, Completion))
            if isinstance(outcome, Completion):
                self._generated.add(key)
                future.set_result(outcome)
            else:
                future.set_exception(self._halt or outcome)  # A halt makes requests fail.
