"""Calling an endpoint within the run's limits, and again after a passing failure."""

import threading
import time
from bisect import bisect_right
from dataclasses import replace

from tenacity import (
    Retrying,
    retry_if_exception_type,
    stop_after_attempt,
    wait_exponential,
    wait_random,
)

from cotbench.core.completion import Completion
from cotbench.core.errors import CotbenchError, InterruptedRunError
from cotbench.core.request import Request
from cotbench.models.api.endpoint import Endpoint
from cotbench.models.api.failures import CallError, ModelError, TransientError
from cotbench.models.api.library import litellm
from cotbench.models.api.limits import Budget, Pacer
from cotbench.models.pace import Timings, Work

ATTEMPTS = 6
FIRST_WAIT = 0.5  # This is in seconds, and doubles with each attempt.
LONGEST_RETRY_AFTER = 600
LOST_IN_A_ROW = 16  # After so many, the server is taken to be down.
_FEWEST_TOKENS = 16  # The last of a budget is not spent on less room than this.
_TEMPLATE_TOKENS = 16  # A chat template adds at most this many around each message.


class Caller:
    def __init__(self, endpoint: Endpoint, budget: Budget) -> None:
        self.closed = threading.Event()
        self._endpoint = endpoint
        self._budget = budget
        self._pacer = Pacer(endpoint.spec.requests_per_minute, self.closed)
        self._lost_in_a_row = 0
        self._longest = _FEWEST_TOKENS
        self.timings = Timings()

    def call(self, request: Request, top_logprobs: int, send_seed: bool = False) -> Completion:
        attempts = Retrying(
            retry=retry_if_exception_type(TransientError),
            stop=stop_after_attempt(ATTEMPTS),
            wait=wait_exponential(FIRST_WAIT) + wait_random(0, FIRST_WAIT),
            sleep=self._sleep,
            reraise=True,
        )
        try:
            completion = attempts(self._attempt, request, top_logprobs, send_seed)
        except TransientError as error:
            self._lost_in_a_row += 1
            kind = ModelError if self._lost_in_a_row >= LOST_IN_A_ROW else CotbenchError
            raise kind(
                f"{error} in {ATTEMPTS} attempts. Run again to resume. A run that has finished can be "
                "judged again without the server, by `cotbench rejudge REPORT_DIR`."
            ) from None
        self._lost_in_a_row = 0
        return completion

    def _sleep(self, seconds: float) -> None:
        self.closed.wait(seconds)

    def _affordable(self, request: Request) -> tuple[Request, float]:
        """Set the request's cost aside, and lower its limit to what the budget has left.

        Most replies end far below their limit, and are then the same as under the full one.
        """
        # No token is shorter than a byte.
        size = sum(len(turn["content"].encode()) + _TEMPLATE_TOKENS for turn in request.messages)
        size += len((request.prefill or "").encode())

        def cost(limit: int) -> float:
            written = request.most_tokens - request.max_tokens + limit
            return self._endpoint.price(size, written, size, written)

        limits = range(1, request.max_tokens + 1)
        granted = self._budget.reserve(cost(min(self._longest, limits[-1])), cost(limits[-1]))
        if granted < cost(limits[-1]):
            request = replace(request, max_tokens=bisect_right(limits, granted, key=cost))
        return request, granted

    def _attempt(self, request: Request, top_logprobs: int, send_seed: bool) -> Completion:
        litellm()  # Importing now keeps the import out of the first calls' timings.
        whole = self._endpoint.within_its_limit(request)
        (request, most), cost = self._affordable(whole), 0.0
        try:
            self._pacer.wait_for_turn()
            if self.closed.is_set():
                raise InterruptedRunError()
            started = time.monotonic()
            completion, cost = self._endpoint.call(request, top_logprobs, send_seed)
            self.timings.add(Work(0, completion.completion_tokens, 1), time.monotonic() - started)
            self._longest = max(
                self._longest, completion.completion_tokens * (not completion.truncated)
            )
            if completion.truncated and request != whole:
                raise self._budget.exhausted()
            return completion
        except CallError as error:
            cost = most if error.status == 408 else error.cost  # A late reply is billed.
            if error.retry_after > LONGEST_RETRY_AFTER:
                wait = f"and asks for a wait of {error.retry_after:.0f} s"
                raise ModelError(f"{error}, {wait}. Run again then to resume.") from None
            self._pacer.hold_back(error.retry_after)
            raise
        finally:
            self._budget.settle(most, cost)
