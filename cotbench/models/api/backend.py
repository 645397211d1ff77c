"""An API model as a backend: as many threads as its concurrency allows work through the jobs."""

import threading
import time
from collections import deque
from collections.abc import Sequence
from dataclasses import replace

from cotbench.core.completion import THINK_END, THINK_START, Completion
from cotbench.core.errors import CotbenchError
from cotbench.core.hashing import digest
from cotbench.core.model import ModelInfo, Signal
from cotbench.core.request import Request
from cotbench.models.api.caller import Caller
from cotbench.models.api.endpoint import Endpoint
from cotbench.models.api.failures import ModelError
from cotbench.models.api.limits import Budget
from cotbench.models.api.probe import Abilities, expected_abilities, probe
from cotbench.models.api.secrets import public_parameters, public_url
from cotbench.models.backend import Job
from cotbench.models.registry import ModelSpec
from cotbench.store.database import Store

_SECONDS_FOR_REPLIES_ON_THEIR_WAY = 30


class ApiBackend:
    def __init__(
        self, spec: ModelSpec, store: Store, budget: Budget, fresh: bool, dry_run: bool
    ) -> None:
        self._spec = spec
        self._endpoint = Endpoint(spec)
        self.count_tokens, self.price = self._endpoint.count_tokens, self._endpoint.price
        if budget.limit is not None and self.price(1, 1) is None:
            raise CotbenchError(
                f"--max-cost needs a price, and none is known for {spec.model}. "
                "Set usd_per_million_tokens: [PROMPT, COMPLETION] in --models-file."
            )
        self._caller = Caller(self._endpoint, budget)
        self._identity = {
            "source": spec.model,
            "endpoint": public_url(url) if (url := self._endpoint.url) else None,
            "parameters": public_parameters(spec.parameters),
            "not_sent": sorted(spec.omit),
        }
        key = digest("abilities", self._identity, spec.chat, spec.logprobs)
        if not fresh and (known := store.get_memo(key)):
            self._abilities = Abilities(*known)
        elif dry_run:
            self._abilities = expected_abilities(self._endpoint)
        else:
            self._abilities = probe(self._endpoint, self._caller)
            store.put_memo(key, self._abilities)
        self._lock = threading.Lock()
        self._waiting: deque[Job] = deque()
        self._threads: set[threading.Thread] = set()
        self._failure: ModelError | None = None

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
            description=self._identity
            | {
                "not_sent": ", ".join(sorted({*spec.omit, *["seed"] * (not abilities.takes_seed)})),
                "top_logprobs": abilities.top_logprobs or f"none, as {abilities.why_none}",
            },
        )

    def submit(self, jobs: Sequence[Job]) -> None:
        with self._lock:
            self._waiting.extend(jobs)
            for _ in range(min(len(jobs), self._spec.concurrency - len(self._threads))):
                thread = threading.Thread(target=self._work, name="cotbench api", daemon=True)
                self._threads.add(thread)
                thread.start()

    def close(self) -> None:
        self._caller.closed.set()
        deadline = time.monotonic() + _SECONDS_FOR_REPLIES_ON_THEIR_WAY
        with self._lock:
            threads = list(self._threads)
        for thread in threads:
            thread.join(max(0, deadline - time.monotonic()))

    def _work(self) -> None:
        while job := self._next_job():
            outcome: Completion | Exception
            try:
                outcome = self._failure or self._complete(job.request)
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

    def _complete(self, request: Request) -> Completion:
        abilities = self._abilities
        if isinstance(request.prompt, str) and not abilities.raw:
            request = replace(request, prompt=(("user", request.prompt),))
        done = self._caller.call(request, abilities.top_logprobs, abilities.takes_seed)
        thinking = done.text.lstrip().startswith(THINK_START) and THINK_END not in done.text
        if thinking and not done.truncated and request.stop and isinstance(request.prompt, str):
            # The server's stop text cut the thinking short.
            unstopped = replace(request, stop=())
            done = self._caller.call(unstopped, abilities.top_logprobs, abilities.takes_seed)
        return done.trimmed(request.stop)
