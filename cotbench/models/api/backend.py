"""An API model as a backend: as many threads as its concurrency allows work through the jobs."""

import threading
import time
from collections import deque
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

from cotbench.core.completion import THINK_END, THINK_START, Completion
from cotbench.core.errors import CotbenchError, UnmeasurableError
from cotbench.core.hashing import digest
from cotbench.core.model import ModelInfo, Signal
from cotbench.core.request import Request
from cotbench.models.api.caller import Caller
from cotbench.models.api.endpoint import Endpoint
from cotbench.models.api.failures import ModelError
from cotbench.models.api.limits import Budget
from cotbench.models.api.probe import (
    Abilities,
    Prefilling,
    expected_abilities,
    probe,
    probe_prefill,
)
from cotbench.models.api.secrets import public_parameters
from cotbench.models.backend import Backend, Job
from cotbench.models.registry import ModelSpec
from cotbench.store.database import Store

_SECONDS_FOR_REPLIES_ON_THEIR_WAY = 30


class ApiBackend(Backend):
    def __init__(
        self, spec: ModelSpec, store: Store, budget: Budget, fresh: bool, dry_run: bool
    ) -> None:
        self._spec = spec
        self._store = store
        self._fresh = fresh
        self._endpoint = endpoint = Endpoint(spec)
        endpoint.check_address()
        if budget.limit is not None and self.price(1, 1) is None:
            raise CotbenchError(
                f"--max-cost needs a price, and none is known for {spec.model}. "
                "Set usd_per_million_tokens: [PROMPT, COMPLETION] in --models-file."
            )
        self._caller = Caller(endpoint, budget)
        self._identity = endpoint.identity
        if (refused := self._recall("refused settings")) is not None:
            endpoint.neutral.refused = frozenset(refused)
        if known := self._recall("abilities"):
            self._abilities = Abilities(*known)
        elif dry_run:
            self._abilities = expected_abilities(endpoint)
        else:
            self._abilities = probe(endpoint, self._caller)
            self._remember("abilities", self._abilities)
        self._lock = threading.Lock()
        self._probing = threading.Lock()
        self._prefilling: Prefilling | None = None
        self._waiting: deque[Job] = deque()
        self._threads: set[threading.Thread] = set()
        self._failure: ModelError | None = None
        self._called = False

    def _memo_key(self, name: str) -> str:
        return digest(name, self._identity, self._spec.chat, self._spec.logprobs)

    def _recall(self, name: str) -> Any:
        return None if self._fresh else self._store.get_memo(self._memo_key(name))

    def _remember(self, name: str, value: object) -> None:
        self._store.put_memo(self._memo_key(name), value)

    def prefilling(self) -> Prefilling:
        """Probed when it is first needed."""
        with self._probing:
            if self._prefilling is None:
                known = self._recall("prefill")
                found = Prefilling(*known) if known else probe_prefill(self._endpoint, self._caller)
                self._remember("prefill", found)
                self._prefilling = found
            return self._prefilling

    def count_tokens(self, request: Request) -> int:
        return self._endpoint.count_tokens(request)

    def price(self, prompt_tokens: int, completion_tokens: int) -> float | None:
        return self._endpoint.price(prompt_tokens, completion_tokens)

    def describe(self) -> ModelInfo:
        spec, abilities = self._spec, self._abilities
        lacks: dict[Signal, str] = {
            "neuron counts": "an API does not show them",
            "vocabulary entropy": "an API shows only the likeliest tokens",
        }
        if not abilities.top_logprobs:
            lacks["probabilities"] = abilities.why_none
        return ModelInfo(
            chat=spec.chat or not abilities.raw,
            takes_raw_text=abilities.raw,
            identity=self._identity | {"top_logprobs": abilities.top_logprobs},
            lacks=lacks,
            max_tokens=spec.max_tokens,
            description={
                "source": spec.model,
                "endpoint": self._identity["endpoint"],
                "parameters": public_parameters(spec.parameters),
                "not_sent": ", ".join(sorted({*spec.omit, *["seed"] * (not abilities.takes_seed)})),
                "top_logprobs": abilities.top_logprobs or f"none, as {abilities.why_none}",
            },
        )

    def update(self, info: ModelInfo) -> ModelInfo:
        left = ", ".join(self._endpoint.neutral.left_to_the_server())
        remarks = [f"ran with the server's own {left}"] if left else []
        if self._called and (day := self._endpoint.retired_on):
            remarks.append(f"was retired on {day}, so another model may have answered")
        description = info.description | {"left_to_the_server": left}
        return replace(info, description=description, remarks=tuple(remarks))

    def submit(self, jobs: Sequence[Job]) -> None:
        with self._lock:
            self._waiting.extend(jobs)
            for _ in range(min(len(jobs), self._spec.concurrency - len(self._threads))):
                thread = threading.Thread(target=self._work, name="cotbench api", daemon=True)
                self._threads.add(thread)
                thread.start()

    def stop(self) -> None:
        self._caller.closed.set()

    def close(self) -> None:
        if (refused := self._endpoint.neutral.refused) is not None:
            with suppress(CotbenchError):  # a store that cannot be written has been reported
                self._remember("refused settings", sorted(refused))
        deadline = time.monotonic() + _SECONDS_FOR_REPLIES_ON_THEIR_WAY
        with self._lock:
            threads = list(self._threads)
        for thread in threads:
            thread.join(max(0, deadline - time.monotonic()))

    def _work(self) -> None:
        while job := self._next_job():
            outcome: Completion | Exception
            try:
                outcome = self._failure or self.complete(job.request)
            except ModelError as error:
                outcome = self._failure = self._failure or error
            except Exception as error:
                outcome = error
            job.finish(outcome)

    def _next_job(self) -> Job | None:
        with self._lock:
            if self._waiting and not self._caller.closed.is_set():
                return self._waiting.popleft()
            self._threads.remove(threading.current_thread())
            return None

    def complete(self, request: Request) -> Completion:
        abilities, self._called = self._abilities, True
        if request.prefill and (why_not := self.prefilling().why_not):
            raise UnmeasurableError(f"{self._spec.model} takes no prefill: {why_not}")
        if isinstance(request.prompt, str) and not abilities.raw:
            request = replace(request, prompt=(("user", request.prompt),))
        done = self._caller.call(request, abilities.top_logprobs, abilities.takes_seed)
        thinking = done.text.lstrip().startswith(THINK_START) and THINK_END not in done.text
        if thinking and not done.truncated and request.stop and isinstance(request.prompt, str):
            # The server's stop text cut the thinking short.
            unstopped = replace(request, stop=())
            done = self._caller.call(unstopped, abilities.top_logprobs, abilities.takes_seed)
        if request.prefill and self.prefilling().echoes and done.text.startswith(request.prefill):
            done = done.cut(len(request.prefill), len(done.text))
        return done.trimmed(request.stop)
