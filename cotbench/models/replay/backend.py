"""Passing each job to the server, and its reply to the local model."""

import threading
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from cotbench.core.completion import Completion, Served
from cotbench.core.errors import CotbenchError
from cotbench.core.model import ModelInfo
from cotbench.core.request import Request
from cotbench.models.api.backend import ApiBackend
from cotbench.models.backend import Backend, Job, Outcome
from cotbench.models.local.backend import LocalBackend
from cotbench.models.pace import Pace
from cotbench.models.replay.agreement import WeightsAgreement

# No reply is stored before this many tokens agree, or all that were asked for.
_TOKENS_ON_TRIAL = 1000


def _is_local(job: Job) -> bool:
    return job.request.forced is not None or bool(job.request.inside)


class ReplayBackend(Backend):
    """A backend whose server writes each reply, and whose local model then adds the signals.

    The chat template is applied here, so that both sides see the very same prompt.
    """

    def __init__(self, server: ApiBackend, local: LocalBackend) -> None:
        self._server, self._local = server, local
        self._lock = threading.Lock()
        self._agreement = WeightsAgreement()
        self._under_way = 0
        self._withheld: list[tuple[Job, Outcome]] = []
        self._failure: CotbenchError | None = None

    def describe(self) -> ModelInfo:
        server, local = self._server.describe(), self._local.describe()
        if not server.takes_raw_text:
            raise CotbenchError(
                f"{server.description['source']} has `weights`, but its endpoint takes no raw "
                "text. Replay needs /v1/completions, as vLLM, SGLang and llama.cpp have it."
            )
        return replace(
            local,
            may_change=True,
            fixed_temperature=server.fixed_temperature,
            max_tokens=server.max_tokens,
            identity=server.identity | {"replayed on": local.identity},
            description=local.description
            | server.description
            | {"weights": local.description["source"]},
            remarks=tuple(f"is replayed by a model that {remark}" for remark in local.remarks),
        )

    def update(self, info: ModelInfo) -> ModelInfo:
        return self._server.update(info)

    def submit(self, jobs: Sequence[Job]) -> None:
        if self._failure:
            raise self._failure
        asked = [
            Job(self._as_raw_text(job.request), partial(self._replay, job))
            for job in jobs
            if not _is_local(job)
        ]
        with self._lock:
            self._under_way += len(asked)
        self._server.submit(asked)
        if local := list(filter(_is_local, jobs)):
            self._local.submit(local)

    def _as_raw_text(self, request: Request) -> Request:
        # A chat model's stop text is cut off afterwards, or it could end the thinking.
        stop = request.stop if isinstance(request.prompt, str) else ()
        prompt = self._local.for_a_server(request)
        limit, context = (
            request.max_tokens,
            self._local.checkpoint.config.get("max_position_embeddings"),
        )
        if request.open_ended and context:
            limit = min(limit, max(context - self._local.count_tokens(request) - 1, 1))
        return Request(prompt, limit, stop, request.temperature, request.seed)

    def _replay(self, job: Job, served: Outcome) -> None:
        if isinstance(served, Served) and not served.refused and not self._failure:
            self._local.submit([Job(job.request, partial(self._check, job, served), served)])
        else:
            refusal = CotbenchError("the server refused a request")
            self._settle(job, served if isinstance(served, Exception) else refusal)

    def _check(self, job: Job, served: Served, replayed: Outcome) -> None:
        if isinstance(replayed, Completion):
            self._agreement.add(replayed, job.request.temperature, bool(served.token_ids))
            if not self._agreement.holds and not self._failure:
                self._failure = self._disagreement(served, replayed)
                self._server.give_up(self._failure)
            replayed = replace(
                replayed, served_by=served.served_by, completion_tokens=served.completion_tokens
            )
        self._settle(job, replayed)

    def _disagreement(self, served: Served, replayed: Completion) -> CotbenchError:
        agreement, counts = self._agreement, (served.prompt_tokens, replayed.prompt_tokens)
        hint = " It also reads a prompt as {} tokens, and they as {}.".format(*counts)
        return CotbenchError(
            f"the server's weights differ from {self._local.checkpoint.name}, which find its tokens "
            f"improbable ({agreement.surprise / agreement.tokens:.2f} nats each, over {agreement.tokens})."
            f"{hint if counts[0] != counts[1] else ''} Serve the same weights, unquantised and with no "
            "penalty, or correct `weights`."
        )

    def _settle(self, job: Job, outcome: Outcome) -> None:
        with self._lock:
            self._under_way -= 1
            self._withheld.append((job, outcome))
            if self._under_way and self._agreement.tokens < _TOKENS_ON_TRIAL and not self._failure:
                return
            released, self._withheld = self._withheld, []
        for released_job, released_outcome in released:
            released_job.finish(self._failure or released_outcome)

    def count_tokens(self, request: Request) -> int:
        return self._local.count_tokens(request)

    def show(self, request: Request) -> str:
        return self._local.show(request)

    def why_not(self, request: Request) -> str | None:
        reason = self._local.why_not(request)
        if not reason and self._local.edits_thinking(request):
            return "a replay cannot close the thinking at a budget, or put a prefill after it"
        return reason

    def switches_thinking(self) -> bool:
        return self._local.switches_thinking()

    def pace(self) -> Pace | None:
        """The server's waits and the local work, as if they did not overlap."""
        server, local = self._server.pace(), self._local.pace()
        if not (server and local):
            return None
        return replace(local, wait=server.wait, wait_per_token=server.wait_per_token)

    def stop(self) -> None:
        self._server.stop()
        self._local.stop()

    def close(self, patience: float) -> None:
        self._server.close(patience)
        self._local.close(patience)
