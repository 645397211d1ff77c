"""An API model as a backend: as many threads as its concurrency allows work through the jobs."""

import re
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from importlib.metadata import version
from typing import Any

from cotbench.core.completion import Completion
from cotbench.core.errors import CotbenchError, UnmeasurableError
from cotbench.core.hashing import digest
from cotbench.core.model import NO_PRICES, ModelInfo, Prices, Signal
from cotbench.core.request import Request
from cotbench.core.thinking import (
    Thinking,
    answer_start,
    is_budget,
    is_still_thinking,
    thinking_end,
)
from cotbench.models.api import abilities as trying
from cotbench.models.api.caller import Caller
from cotbench.models.api.endpoint import Endpoint
from cotbench.models.api.failures import ModelError, RejectedError
from cotbench.models.api.library import seconds_to_import
from cotbench.models.api.limits import Budget
from cotbench.models.api.secrets import public_parameters
from cotbench.models.backend import Backend, Job, Outcome
from cotbench.models.control import CONTROL_LIKE, broken_up
from cotbench.models.pace import Pace
from cotbench.models.registry import ModelSpec
from cotbench.store.database import Store

_NO_PREFILL_AFTER_THINKING = "an API cannot put a prefill after the thinking. Set `thinking: false`"
_ABOUT_THINKING = re.compile(r"^(?!.*`omit:).*(?:reasoning|thinking|chat_template_kwargs)", re.I)

_ABILITIES = "form and abilities"
_NOT_NEEDED = "no suite of the run needed them, so none were asked for. Run the suite again"
_OUT_OF_REACH = "an API cannot reach its {}. Give `weights`, or use a local model"


class ApiBackend(Backend):
    def __init__(
        self,
        spec: ModelSpec,
        store: Store,
        budget: Budget,
        fresh: bool,
        dry_run: bool,
        logprobs: bool = True,
    ) -> None:
        self._spec = spec
        self._store = store
        self._fresh = fresh
        self._endpoint = endpoint = Endpoint(spec)
        endpoint.check_address()
        if budget.limit is not None and endpoint.prices is None:
            raise CotbenchError(
                f"--max-cost needs a price, and none is known for {spec.model}. "
                "Set usd_per_million_tokens: [PROMPT, COMPLETION] in --models-file."
            )
        self._caller = Caller(endpoint, budget)
        self._identity = endpoint.identity
        if (refused := self._recall("refused settings")) is not None:
            endpoint.neutral.refused = frozenset(refused)
        self._lock = threading.Lock()
        self._learning = threading.Lock()
        self._known: dict[str, Any] = {}
        if dry_run and not self._recall(_ABILITIES):
            expected = trying.expected_abilities(endpoint)
            # Only a request shows whether an unlisted model thinks, and a bound must allow for it.
            self._abilities = expected._replace(thinks=expected.thinks or not endpoint.listing)
        else:
            known = self._learnt(_ABILITIES, trying.tried_abilities, endpoint, self._caller)
            self._abilities = trying.Abilities(*known)
        self._offered_logprobs = self._abilities.top_logprobs
        if self._offered_logprobs and not logprobs:
            self._abilities = self._abilities._replace(top_logprobs=0, why_none=_NOT_NEEDED)
        self._dry_run = dry_run
        self._waiting: deque[Job] = deque()
        self._threads: set[threading.Thread] = set()
        self._failure: CotbenchError | None = None
        self._called = False

    def _memo_key(self, name: str) -> str:
        return digest(name, self._identity, self._spec.chat, self._spec.logprobs)

    def _recall(self, name: str) -> Any:
        return None if self._fresh else self._store.get_memo(self._memo_key(name))

    def _remember(self, name: str, value: object) -> None:
        self._store.put_memo(self._memo_key(name), value)

    def count_tokens(self, request: Request) -> int:
        return self._endpoint.count_tokens(request)

    def _learnt(self, name: str, learn: Callable[..., Any], *arguments: object) -> Any:
        """Call `learn` when its result is first needed, and keep that result in the store."""
        with self._learning:
            if name not in self._known:
                if (value := self._recall(name)) is None:
                    self._remember(name, value := learn(*arguments))
                self._known[name] = value
            return self._known[name]

    def prefilling(self, thinking: Thinking | None = None) -> trying.Prefilling:
        name, arguments = (
            f"goes on after a prefill, thinking {thinking}",
            (self._endpoint, thinking),
        )
        return trying.Prefilling(*self._learnt(name, trying.try_prefill, self._caller, *arguments))

    def _shows_thinking(self, thinking: Thinking | None) -> trying.Shown:
        thinking = True if is_budget(thinking) else thinking
        return self._learnt(f"thinking {thinking}", trying.shown_thinking, self._caller, thinking)

    def why_not(self, request: Request) -> str | None:
        if request.inside:
            return _OUT_OF_REACH.format("layers or neurons")
        if request.forced is not None:
            return self._why_no_scores(request)
        if isinstance(request.prompt, str):
            return None
        if request.given_thinking is not None:
            return "an API cannot be given its own thinking to go on from"
        thinking, own_server = request.thinking, self._endpoint.own_server
        if self._endpoint.hosted and (reason := self._endpoint.hosted.why_not(request)):
            return reason
        if request.prefill and thinking:
            return _NO_PREFILL_AFTER_THINKING
        if self._dry_run:
            return None
        if own_server and (part := next(filter(self._drops, _droppable_parts(request)), None)):
            return f"its chat template drops the {part} from a prompt"
        has_level = own_server and isinstance(thinking, str)
        if has_level and not self._learnt("levels", trying.honours_levels, self._caller):
            return "it replies alike to low and high thinking"
        if request.prefill:
            if own_server and thinking is None and self._shows_thinking(None) != "not":
                return _NO_PREFILL_AFTER_THINKING
            if reason := self.prefilling(thinking).why_not:
                return f"it takes no prefill: {reason}"
        return None

    def _drops(self, part: trying.Droppable) -> bool:
        return self._learnt(f"drops the {part}", trying.drops, self._caller, part)

    def _refused(self, thinking: Thinking | None) -> tuple[str, ...]:
        """The settings that the provider refuses. They are stored, to spare importing litellm."""
        name = f"not taken, by litellm {version('litellm')}, thinking {thinking}"
        return tuple(self._learnt(name, lambda: sorted(self._endpoint.refused(thinking))))

    def _why_no_scores(self, request: Request) -> str | None:
        if not (isinstance(request.prompt, str) and self._abilities.raw):
            return "an API scores only raw text"
        if not self._abilities.top_logprobs:
            return self._abilities.why_none
        echo = trying.honours_echo, self._caller, self._abilities.top_logprobs
        return None if self._dry_run or self._learnt("echo", *echo) else "the server ignores echo"

    def pace(self) -> Pace | None:
        spec, timings = self._spec, self._caller.timings
        if not timings.seconds:
            return None
        wait, _, wait_per_token = timings.fit()
        return Pace(
            evidence=timings.seconds / spec.concurrency,
            wait=wait,
            wait_per_token=wait_per_token,
            loading=seconds_to_import(),
        )

    def _prices(self) -> Prices | None:
        """The model's prices, if they are known.

        They are stored, as importing litellm for its list takes longer than a run from the store.
        """
        if self._spec.prices:
            return self._spec.prices
        name = f"prices of {version('litellm')}"
        listed = self._learnt(name, lambda: self._endpoint.prices or [])
        return Prices(*listed) if listed else None

    def describe(self) -> ModelInfo:
        spec, abilities = self._spec, self._abilities
        lacks: dict[Signal, str] = {
            "neuron counts": "an API does not show them",
            "vocabulary entropy": "an API shows only the likeliest tokens",
        }
        if not abilities.top_logprobs:
            lacks["probabilities"] = abilities.why_none
        lacks["logit lens"] = lacks["access to layers"] = _OUT_OF_REACH.format("layers")
        if not (prices := self._prices()):
            lacks["prices"] = NO_PRICES
        unsent = {*spec.omit} if abilities.takes_seed else {*spec.omit, "seed"}
        quirks = {name: True for name in ("tempers", "respells") if getattr(abilities, name)}
        asked, offered = (
            self._identity | {"top_logprobs": top} | quirks
            for top in (abilities.top_logprobs, self._offered_logprobs)
        )
        return ModelInfo(
            prices=prices,
            may_change=True,
            chat=abilities.chat,
            thinks=abilities.thinks,
            control=CONTROL_LIKE if self._endpoint.own_server else None,
            fixed_temperature=self._endpoint.entry.fixed_temperature,
            takes_raw_text=abilities.raw,
            identity=asked,
            fuller_identity=None if asked == offered else offered,
            lacks=lacks,
            refused={setting: self._refused(setting) for setting in (None, False, True)},
            max_tokens=spec.max_tokens or self._endpoint.entry.max_tokens,
            description={
                "source": spec.model,
                "endpoint": self._identity["endpoint"],
                "parameters": public_parameters(spec.parameters),
                "not_sent": ", ".join(sorted(unsent)),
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

    def give_up(self, reason: CotbenchError) -> None:
        """End the waiting jobs with `reason` as their error, without sending them."""
        self._failure = reason

    def stop(self) -> None:
        self._caller.closed.set()

    def close(self, patience: float) -> None:
        if (refused := self._endpoint.neutral.refused) is not None:
            # A store that cannot be written has been reported already.
            with suppress(CotbenchError):
                self._remember("refused settings", sorted(refused))
        deadline = time.monotonic() + patience
        with self._lock:
            threads = list(self._threads)
        for thread in threads:
            thread.join(max(0, deadline - time.monotonic()))

    def _work(self) -> None:
        while job := self._next_job():
            outcome: Outcome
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
        if isinstance(request.prompt, str) and not abilities.raw:
            request = replace(request, prompt=(("user", request.prompt),))
        raw = isinstance(request.prompt, str)
        if self._endpoint.own_server and not self._spec.weights:
            request = request.with_texts(partial(CONTROL_LIKE.sub, partial(self._as_text, raw)))
        # A replay wants the logprobs only for the token ids in them.
        top = min(abilities.top_logprobs, 1) if self._spec.weights else abilities.top_logprobs
        if abilities.tempers and request.temperature not in (0, 1) and not self._spec.weights:
            top = 0
        try:
            completion = self._caller.call(request, top, abilities.takes_seed)
        except RejectedError as error:
            if request.thinking is not None and _ABOUT_THINKING.search(str(error)):
                raise UnmeasurableError(str(error)) from None
            raise
        if request.forced is not None:
            if completion.logprobs is None:
                raise CotbenchError(
                    f'{self._spec.model} did not echo the tokens of "{completion.text:.40}"'
                )
            return completion
        if raw and is_still_thinking(completion.text) and not completion.truncated and request.stop:
            # The server's stop text cut the thinking short.
            unstopped = replace(request, stop=())
            completion = self._caller.call(unstopped, top, abilities.takes_seed)
        if request.prefill and not raw:
            if self.prefilling(request.thinking).echoes and completion.text.startswith(
                request.prefill
            ):
                completion = completion.cut(len(request.prefill), len(completion.text))
        elif not raw and self._is_unmarked_thinking(completion, request.thinking):
            return completion.as_thinking()
        return completion.trimmed(request.stop)

    def _as_text(self, raw: bool, match: re.Match[str]) -> str:
        """Break up what the server would take for a control token."""
        is_control = self._learnt(
            f"token {match[0]}", trying.is_one_token, self._caller, match[0], raw
        )
        return broken_up(match) if is_control else match[0]

    def _is_unmarked_thinking(self, completion: Completion, thinking: Thinking | None) -> bool:
        """Whether a reply is all thinking that was cut off before its end marker.

        It has no marker at all where the server's template opens the thinking.
        """
        hosted = self._endpoint.listing and not self._endpoint.own_server
        if (
            hosted
            or not completion.truncated
            or completion.has_thought
            or answer_start(completion.text)
        ):
            return False
        return self._shows_thinking(thinking) == "only its end"


def _droppable_parts(request: Request) -> Iterator[trying.Droppable]:
    for turn in request.messages:
        if turn["role"] == "system" and turn["content"]:
            yield "system turn"
        elif turn["role"] == "assistant" and thinking_end(turn["content"]):
            yield "thinking"
