"""Trying an endpoint on all that cotbench relies on. It takes about fifteen short requests."""

from collections.abc import Callable, Iterator
from typing import Any

from cotbench.core.completion import Completion
from cotbench.core.errors import CotbenchError
from cotbench.core.model import ModelInfo
from cotbench.core.request import Request
from cotbench.models.api.backend import ApiBackend
from cotbench.models.api.limits import Budget
from cotbench.models.backend import Check
from cotbench.models.registry import ModelSpec
from cotbench.store.database import Store

_STORY = "Write one sentence about anything at all."
_SEQUENCE = "Continue the list: 1, 2, 3, 4,"
_TOKENS = 24


def check_endpoint(spec: ModelSpec) -> Iterator[Check]:
    backend = ApiBackend(spec, Store(None), Budget(), fresh=True, dry_run=False)
    info = backend.describe()

    def ask(text: str, **settings: Any) -> Completion:
        prompt = (("user", text),) if info.chat else text
        return backend.complete(Request(prompt, spec.max_tokens or _TOKENS, **settings))

    yield Check("note", "form", f"it is sent {'turns' if info.chat else 'raw text'}")
    if info.takes_raw_text:
        yield _check_raw_text(backend)
    else:
        yield Check("no", "raw text", "every prompt goes as chat turns")
    why_not = _why_no_prefill(backend)
    yield Check("no" if why_not else "ok", "prefill", why_not or "it continues a reply")
    first = ask(_SEQUENCE)
    yield _check_logprobs(first, info)
    yield _check_stop_texts(first, ask)
    one, again, other = (ask(_STORY, temperature=1.0, seed=seed).text for seed in (1, 1, 2))
    if one != again:
        yield Check(
            "no", "seeds", "one seed gave two samples; only the store makes a run repeatable"
        )
    elif one == other:
        yield Check("no", "seeds", "two seeds gave one sample, so votes may not differ")
    else:
        yield Check("ok", "seeds", "one seed gave one sample, and another seed another")
    if first.text == ask(_SEQUENCE).text:
        yield Check("ok", "repeatability", "a greedy request gave the same text twice")
    else:
        yield Check("no", "repeatability", "a greedy request gave two texts; --fresh will vary")
    yield from (Check("note", "model", remark) for remark in backend.update(info).remarks)


def _check_raw_text(backend: ApiBackend) -> Check:
    try:
        backend.complete(Request(_SEQUENCE, 4))
    except CotbenchError as error:
        return Check("no", "raw text", str(error))
    return Check("ok", "raw text", "it has a completions route")


def _why_no_prefill(backend: ApiBackend) -> str:
    try:
        return backend.prefilling().why_not
    except CotbenchError as error:  # A server may have no chat route at all.
        return str(error)


def _check_logprobs(completion: Completion, info: ModelInfo) -> Check:
    if why_none := info.lacks.get("probabilities"):
        return Check("no", "logprobs", why_none)
    if completion.logprobs is None or not len(completion.logprobs):
        return Check("no", "logprobs", "the server sent none with this reply")
    tops = [completion.top(position) for position in range(len(completion.logprobs))]
    if any(
        top and top[0][1] > chosen + 0.05
        for top, chosen in zip(tops, completion.logprobs, strict=True)
    ):
        return Check("FAILED", "logprobs", "a greedy token was not the likeliest: is a penalty on?")
    return Check("ok", "logprobs", f"with {min(map(len, tops))} alternatives for each token")


def _check_stop_texts(unstopped: Completion, ask: Callable[..., Completion]) -> Check:
    if len(words := unstopped.text.split()) < 2:
        return Check("note", "stop texts", "not tried, as the reply was too short")
    stop = words[len(words) // 2]
    if ask(_SEQUENCE, stop=(stop,)).text.rstrip() == unstopped.text.split(stop)[0].rstrip():
        return Check("ok", "stop texts", "a reply ends just before one")
    return Check("no", "stop texts", "the reply differed from the unstopped one before the stop")
