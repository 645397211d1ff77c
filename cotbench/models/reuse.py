"""Which of a model's stored replies a run may use, and which generation its new ones join."""

import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import product
from typing import NamedTuple

from pydantic import TypeAdapter

from cotbench.core.completion import Completion
from cotbench.core.errors import CotbenchError, InterruptedRunError
from cotbench.core.model import ModelInfo
from cotbench.core.request import Request
from cotbench.models.drift import (
    MOST_REPEATS,
    WITNESSES,
    Repeat,
    Witness,
    how_it_changed,
    most_telling,
)
from cotbench.store.database import Row, Store, Stored
from cotbench.store.generations import Generation, Generations
from cotbench.store.keys import completion_key, family_key, model_key, row_key

RESUMABLE_HOURS = 6


class Policy(NamedTuple):
    fresh: bool = False
    candidates: frozenset[str] = frozenset()  # The models that a gated run tests.
    folder: str | None = None  # It stands for the report folder, in which a gated run resumes.


def _serving_keys(info: ModelInfo, key: str, request: Request) -> Iterator[str]:
    yield key
    yield from (completion_key(model, request) for model in info.as_stored[1:])


class Reuse:
    """The replies of a model that is known by its weights. Those of every generation are good."""

    def __init__(self, store: Store, info: ModelInfo, policy: Policy) -> None:
        self._store, self._policy = store, policy
        self._generations = Generations(store, model_key(info))
        self._lock = threading.Lock()
        # New replies join the first of these. Until `prepare`, they are the likely ones.
        self.readable = [] if policy.fresh else self._likely_generations()

    def _likely_generations(self) -> list[int]:
        return [*(generation.number for generation in self._generations.live()), 0]

    def prepare(self, requests: Mapping[str, Request], repeat: Repeat) -> None:
        """Settle which generations may answer these requests, which stand under their keys."""
        with self._lock:
            self.readable = self.readable or [self._generations.start()]

    def find(self, info: ModelInfo, key: str, request: Request) -> Stored | None:
        for other_key in _serving_keys(info, key, request):
            rows = (self._store.find(row_key(other_key, number)) for number in self.readable)
            if stored := next(filter(None, rows), None):
                return stored._replace(is_borrowed=other_key != key)
        return self._ended_sooner(info, request)

    def _ended_sooner(self, info: ModelInfo, request: Request) -> Stored | None:
        """Find a reply that came to its end under a lower limit, which a higher one cannot change."""
        family = family_key(info, request)
        for number in self.readable:
            lower = (n for n in self._store.limits_of(family, number) if n <= request.max_tokens)
            for limit, open_ended, model in product(lower, (False, True), info.as_stored):
                key = completion_key(
                    model, replace(request, max_tokens=limit, open_ended=open_ended)
                )
                stored = self._store.find(row_key(key, number))
                if stored and not stored.completion.truncated:
                    return stored._replace(is_borrowed=True)
        return None

    def end_resuming(self) -> None:
        self._generations.take_over(self.readable[0])

    def new_row(self, info: ModelInfo, key: str, request: Request) -> Row:
        return Row(key, self.readable[0], family_key(info, request), request.max_tokens)


class CheckedReuse(Reuse):
    """The replies of a model that can change behind its name.

    A run uses one generation, once it has repeated some of its requests. Generation 0 is of
    version 0.1.0, which kept no requests, so it is checked on those that a run asks for.
    """

    def __init__(
        self, store: Store, info: ModelInfo, policy: Policy, gated: bool, say: Callable[[str], None]
    ) -> None:
        self._info, self._gated, self._say = info, gated, say
        self._as_json = TypeAdapter(Request)
        self._is_prepared = False
        self._failure: CotbenchError | None = None
        self._repeats = self._agreeing = self._kept = 0
        super().__init__(store, info, policy)
        self._heir = 0 if gated or policy.fresh else self._generations.heir()

    def _likely_generations(self) -> list[int]:
        heir = 0 if self._gated else self._generations.heir()
        usable = list(filter(self._is_usable, self._generations.live()))
        # A small gated run must not make a large study pay for its replies again.
        best = max(usable, key=lambda one: (one.number == heir, one.size), default=None)
        numbers = [best.number] if best else []
        return [*numbers, 0] if heir is None or heir in numbers else numbers

    def _is_usable(self, generation: Generation) -> bool:
        is_recent = 0 <= time.time() - generation.started < 3600 * RESUMABLE_HOURS
        is_own = self._policy.folder is not None and generation.resumable_in == self._policy.folder
        return not self._gated or (is_own and is_recent)

    def prepare(self, requests: Mapping[str, Request], repeat: Repeat) -> None:
        with self._lock:
            if self._failure:
                raise self._failure
            if not self._is_prepared:
                self._choose_generation(requests, repeat)
                self._is_prepared = True
            if self._heir is None:
                self._check_generation_0(requests, repeat)

    def _choose_generation(self, requests: Mapping[str, Request], repeat: Repeat) -> None:
        number = self.readable[0] if self.readable else 0
        if number and self._has_changed(self._witnesses(number, requests), repeat):
            self._generations.retire(number)
            number, self._heir = 0, 0
        if not number:
            number = self._generations.start(self._policy.folder if self._gated else None)
        elif not self._gated:
            self._generations.take_over(number)
        if self._policy.fresh:
            self._generations.retire(number - 1)
        self.readable = [number, 0] if self._heir in (None, number) else [number]

    def _witnesses(self, number: int, requests: Mapping[str, Request]) -> list[Witness]:
        """Take half from the requests at hand, and half from the generation as a whole."""
        asked = self._stored_among(requests, number)
        kept = [
            Witness(self._as_json.validate_json(request), stored)
            for key, request in self._generations.kept_requests(number)
            if (stored := self._store.get(key))
        ]
        half = WITNESSES // 2
        return most_telling([*asked[:half], *kept, *asked[half:]])

    def _stored_among(self, requests: Mapping[str, Request], number: int) -> list[Witness]:
        witnesses = []
        for key in sorted(requests):
            keys = _serving_keys(self._info, key, requests[key])
            rows = (self._store.get(row_key(each, number)) for each in keys)
            if stored := next(filter(None, rows), None):
                witnesses.append(Witness(requests[key], stored))
            if len(witnesses) == WITNESSES:
                break
        return witnesses

    def _check_generation_0(self, requests: Mapping[str, Request], repeat: Repeat) -> None:
        witnesses = self._stored_among(requests, 0)[: WITNESSES - self._agreeing]
        if self._repeats + 2 * len(witnesses) > MOST_REPEATS:
            self._heir = 0  # It is left for another run to check.
        elif self._has_changed(witnesses, repeat):
            self._generations.set_heir(0)
            self._heir = 0
        elif (agreeing := self._agreeing + len(witnesses)) < WITNESSES:
            self._agreeing = agreeing
        else:
            self._generations.set_heir(self.readable[0])
            self._heir = self.readable[0]
        self.readable = self.readable[:1] if self._heir == 0 else self.readable

    def _has_changed(self, witnesses: Sequence[Witness], repeat: Repeat) -> bool:
        def counted(requests: Sequence[Request]) -> list[Completion]:
            self._repeats += len(requests)
            return repeat(requests)

        try:
            change = how_it_changed(witnesses, counted)
        except InterruptedRunError:
            raise
        except CotbenchError as error:
            self._failure = CotbenchError(
                f"stored replies are used only once a few have been repeated, and that failed: {error}"
            )
            raise self._failure from None
        if change:
            self._say(f"is another model now, as {change}. Its stored replies are not used.")
        return bool(change)

    def new_row(self, info: ModelInfo, key: str, request: Request) -> Row:
        """Keep the request too, for a run's first replies and for one in 256 of the others."""
        row, self._kept = super().new_row(info, key, request), self._kept + 1
        if self._kept > MOST_REPEATS and not key.endswith("00"):
            return row
        return row._replace(request=self._as_json.dump_json(request).decode())
