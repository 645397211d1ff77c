"""The one owner of a run's models and store. Every request passes through it."""

import threading
from collections.abc import Iterable, Mapping, Sequence
from concurrent.futures import Future, InvalidStateError, wait
from contextlib import suppress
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
from cotbench.models.reuse import CheckedReuse, Policy, Reuse
from cotbench.store.database import Batch, Row, Store, Stored
from cotbench.store.keys import completion_key, model_key, row_key
from cotbench.store.writer import Writer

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
        policy: Policy | None = None,
        progress: Progress | None = None,
    ) -> None:
        self._specs = specs
        self._open_backend = open_backend
        self._store = store
        self._writer = Writer(store, self._written)
        self._language = LanguageTools(store)
        self._policy = policy or Policy()
        self._progress = progress or Progress()
        self._opening = {name: threading.Lock() for name in specs}  # Opening may mean a download.
        self._opened: dict[str, tuple[Backend, ModelInfo] | CotbenchError] = {}
        self._lock = threading.Lock()
        self._reuses: dict[tuple[str, bool], Reuse] = {}
        self._reuse_by_name: dict[str, Reuse] = {}
        self._in_flight: dict[str, Future[Completion]] = {}  # They stand under their rows' keys.
        self._repeats: list[Future[Completion]] = []
        self._counted: set[str] = set()  # These rows were generated now, or counted as stored.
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
        by_key, reuse = dict(zip(keys, requests, strict=True)), self._reuse_by_name[model]
        reuse.prepare(by_key, partial(self._repeat, backend))
        rows = {key: row_key(key, reuse.readable[0]) for key in by_key}
        with self._lock:
            if self._halt:
                raise self._halt
            # All lookups come first: one that raises must leave nothing for others to wait on.
            found = {
                key: reuse.find(info, key, request)
                for key, request in by_key.items()
                if rows[key] not in self._in_flight
            }
            stored = {key: entry for key, entry in found.items() if entry}
            # A transcript finds each reply under its own request's key.
            if borrowed := [
                (reuse.new_row(info, key, by_key[key])._replace(stored_at=at), completion)
                for key, (completion, at, is_borrowed) in stored.items()
                if is_borrowed
            ]:
                self._store.put_all(borrowed)
            missing = {
                reuse.new_row(info, key, by_key[key]): by_key[key]
                for key in found
                if key not in stored
            }
            damaged = sum(self._store.has(row.key) for row in missing)
            self._in_flight |= {row.key: Future() for row in missing}
            futures = {key: self._in_flight[rows[key]] for key in by_key if key not in stored}
            self._progress.asked(case, len(requests), len(missing), damaged)
            self._progress.stored_at += [
                entry.stored_at for key, entry in stored.items() if rows[key] not in self._counted
            ]
            self._counted.update(rows.values())
        if missing:
            self._submit(self._specs[model], backend, missing)
        wait(futures.values())
        # Whoever mends a program that failed may change all of its replies.
        if (
            info.changes_at_any_time
            and not self._halt
            and any(f.exception() for f in futures.values())
        ):
            reuse.end_resuming()
        return [stored[key].completion if key in stored else futures[key].result() for key in keys]

    def _submit(self, spec: ModelSpec, backend: Backend, requests: Mapping[Row, Request]) -> None:
        finish = partial(self._finish, bool(spec.is_local or spec.weights))
        try:
            backend.submit(
                [Job(request, partial(finish, row)) for row, request in requests.items()]
            )
        except Exception as error:
            for row in requests:
                self._settle(row.key, error)

    def _repeat(self, backend: Backend, requests: Sequence[Request]) -> list[Completion]:
        """Ask again for what the store has, and store nothing."""
        futures = [Future[Completion]() for _ in requests]
        with self._lock:
            if self._halt:
                raise self._halt
            self._repeats += futures
        pairs = zip(requests, futures, strict=True)
        backend.submit([Job(request, partial(self._resolve, future)) for request, future in pairs])
        wait(futures)
        completions = [future.result() for future in futures]
        self._progress.repeated += len(completions)
        return completions

    def generations(self, models: Iterable[str]) -> tuple[int, ...]:
        """Return the store's generations that these models' replies come from, the newest first."""
        reuses = filter(None, map(self._reuse_by_name.get, models))
        return tuple(sorted({n for reuse in reuses for n in reuse.readable if n}, reverse=True))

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

    def add_to_memo(self, key: str, value: object) -> list[Any]:
        return self._store.add_to_memo(key, value)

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
        if pace is None or not spec.is_served:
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
        for future in self._repeats:
            self._resolve(future, error)

    def _open(self, model: str) -> tuple[Backend, ModelInfo]:
        with self._opening[model]:
            if model not in self._opened:
                try:
                    backend = self._open_backend(self._specs[model])
                    self._reuse_by_name[model] = self._reuse(model, info := backend.describe())
                    self._opened[model] = (backend, info)
                    for remark in info.remarks:
                        self._progress.say(f"{model} {remark}")
                except CotbenchError as error:
                    self._opened[model] = error
        if isinstance(opened := self._opened[model], CotbenchError):
            raise opened
        return opened

    def _reuse(self, model: str, info: ModelInfo) -> Reuse:
        """Return the model's way to the store, which all names for that model share."""
        policy = self._policy
        gated = info.changes_at_any_time or (info.may_change and model in policy.candidates)

        def say(change: str) -> None:
            self._progress.changes.append(f"{model} {change}")
            self._progress.say(f"{model} {change}")

        if info.may_change:
            reuse: Reuse = CheckedReuse(self._store, info, policy, gated, say)
        else:
            reuse = Reuse(self._store, info, policy)
        return self._reuses.setdefault((model_key(info), gated), reuse)

    def stored(self, model: str, key: str, request: Request) -> Stored | None:
        """Return what a request, which has that key, is likely to be given without generating."""
        info = self.describe(model)
        return self._reuse_by_name[model].find(info, key, request)

    def _finish(self, by_an_engine: bool, row: Row, outcome: Outcome) -> None:
        if not isinstance(outcome, Completion):
            self._settle(row.key, outcome)
        else:  # A reply that was paid for is on disk before its thread asks for another.
            self._writer.put(row, outcome, wait=not by_an_engine)

    def _written(self, batch: Batch, failure: Exception | None) -> None:
        if failure:
            self.halt(failure)  # Otherwise the run would go on paying for what it cannot keep.
            return
        for row, completion in batch:
            self._settle(row.key, completion)

    def _settle(self, key: str, outcome: Outcome) -> None:
        with self._lock:
            if (future := self._in_flight.pop(key, None)) is None:
                self._progress.generated += isinstance(outcome, Completion)  # It came after a halt.
                return
            self._progress.finished(isinstance(outcome, Completion))
            self._resolve(future, outcome)

    def _resolve(self, future: Future[Completion], outcome: Outcome) -> None:
        with suppress(InvalidStateError):  # A halt may have resolved it already.
            if isinstance(outcome, Completion):
                future.set_result(outcome)
            else:
                future.set_exception(self._halt or outcome)  # A halt makes requests fail.
