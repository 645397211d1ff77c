"""Comparing the engine with plain transformers, on the user's own device and dtype.

The truth is transformers in float32 arithmetic. In half precision, the engine may be a few times
as far from it as transformers itself then is.
"""

from collections.abc import Callable, Iterator, Sequence
from itertools import count
from typing import Any, NamedTuple

import numpy as np

from cotbench.core.request import Request
from cotbench.models.backend import Check
from cotbench.models.local.backend import LocalBackend
from cotbench.models.local.choosing import Signals
from cotbench.models.local.hooks import NeuronHooks
from cotbench.models.local.loading import LoadedModel
from cotbench.models.local.placement import release_memory
from cotbench.models.local.reference import InFloat32, Reference, last_positions
from cotbench.models.local.runner import Runner
from cotbench.models.local.support import has_experts
from cotbench.models.local.weights import load_weights
from cotbench.models.registry import ModelSpec
from cotbench.store.database import Store

_PREFIX_TOKENS = 300  # about ten pages, and several tiles of any kernel
_TOKENS = 24
_LEAST_SHARE = 1e-3  # of the active neurons


class _Tolerance(NamedTuple):
    margin: float  # times transformers' own error
    least_nats: float  # what float32's rounding can do, with room to spare


_DENSE = _Tolerance(3, 1e-3)
_EXPERTS = _Tolerance(5, 1e-2)  # rounding can decide a near tie between two of them


class _Decoded(NamedTuple):
    tokens: list[int]  # of the prompt and the completion
    signals: Signals


class _Errors(NamedTuple):
    """Of one text."""

    logprobs: float  # the mean over its likeliest tokens
    entropies: float
    neurons: float  # as a share of the active ones


def check_engine(spec: ModelSpec) -> Iterator[Check]:
    return check_backend(LocalBackend(spec, Store(None), Runner()))


def check_backend(backend: LocalBackend) -> Iterator[Check]:
    info = backend.describe()
    yield from (Check("note", "model", remark) for remark in info.remarks)
    yield Check("no" if backend.why_slow else "note", "attention", info.description["attention"])
    model = backend.load()
    prompts = _prompts(backend, model.context)
    together = _decode(model, prompts)
    alone = [_decode(model, [prompt])[0] for prompt in prompts]
    del model
    release_memory()
    truths, rounded = _references(backend, together)
    ours, theirs = (
        _Errors(*np.max(errors, axis=0))
        for errors in (
            list(map(_our_errors, together, truths)),
            list(map(_their_errors, together, truths, rounded)),
        )
    )
    margin, least = _EXPERTS if has_experts(backend.checkpoint.config) else _DENSE
    allowed = max(least, margin * theirs.logprobs)
    yield _text(together, truths, allowed)
    yield _within("logprobs", ours.logprobs, allowed, "{:.2g} nats".format)
    most = max(allowed, margin * theirs.entropies)
    yield _within("entropies", ours.entropies, most, "{:.2g} nats".format)
    if reason := info.lacks.get("neuron counts"):
        yield Check("no", "neuron counts", reason)
    else:
        most = max(_LEAST_SHARE, margin * theirs.neurons)
        yield _within("neuron counts", ours.neurons, most, "{:.2%}".format)
    apart = float(np.max(list(map(_apart, together, alone))))
    yield _within("batched against alone", apart, allowed, "{:.2g} nats".format)


def _prompts(backend: LocalBackend, context: int | None) -> list[str]:
    """Three share a long prefix, one repeats itself so that it is drafted, and one is short."""
    prefix, length = "", min(_PREFIX_TOKENS, (context or 1 << 30) // 3)
    for n in count(2):
        prefix += (
            f"Q: What is {n * n} + {n}?\nA: {n * n} + {n} = {n * n + n}. So it is {n * n + n}.\n\n"
        )
        if backend.count_tokens(Request(prefix, 1)) >= length:
            break
    questions = ("What is 12 + 4?", "What was the third question?", "Who wrote all this, and why?")
    long = [f"{prefix}Q: {each}\nA:" for each in questions]
    return [*long, "One, two, three, one, two, three,", "The capital of France"]


def _decode(model: LoadedModel, prompts: Sequence[str]) -> list[_Decoded]:
    generations = model.drive([Request(prompt, _TOKENS) for prompt in prompts])
    return [_Decoded(each.tokens, each.signals) for each in generations]


def _references(
    backend: LocalBackend, decoded: Sequence[_Decoded]
) -> tuple[list[Reference], list[Reference]]:
    """In float32 arithmetic, and in the model's dtype."""
    model = load_weights(backend.spec, backend.checkpoint, backend.placement)
    hooks = NeuronHooks(model, enabled=not backend.census.why_none, only_count=True)

    def passes() -> list[Reference]:
        return [last_positions(model, hooks, each, len(ours.tokens)) for each, ours in decoded]

    rounded = passes()
    if backend.placement.dtype == "float32":
        return rounded, rounded
    with InFloat32():
        return passes(), rounded


def _of_the_chosen(truth: Reference, ours: Signals) -> Any:
    return np.take_along_axis(truth.logprobs, ours.tokens[:, None], 1)[:, 0]


def _our_errors(decoded: _Decoded, truth: Reference) -> _Errors:
    ours = decoded.signals
    chosen = _of_the_chosen(truth, ours)
    errors = _errors(ours, truth, ours.top_logprobs, ours.entropies, ours.active_neurons)
    return errors._replace(logprobs=max(errors.logprobs, np.abs(ours.logprobs - chosen).mean()))


def _their_errors(decoded: _Decoded, truth: Reference, theirs: Reference) -> _Errors:
    top = np.take_along_axis(theirs.logprobs, decoded.signals.top_tokens, 1)
    return _errors(decoded.signals, truth, top, theirs.entropies, theirs.active_neurons)


def _errors(ours: Signals, truth: Reference, top: Any, entropies: Any, neurons: Any) -> _Errors:
    off = np.abs(top - np.take_along_axis(truth.logprobs, ours.top_tokens, 1))
    active, share = truth.active_neurons, 0.0
    if active is not None:
        share = np.abs(neurons - active).sum() / max(active.sum(), 1)
    return _Errors(off.mean(), np.abs(entropies - truth.entropies).mean(), share)


def _text(decoded: Sequence[_Decoded], truths: Sequence[Reference], allowed: float) -> Check:
    """A near tie is no fault, nor is one token that rounding sent to another expert."""
    shortfalls = [
        truth.logprobs.max(1) - _of_the_chosen(truth, ours)
        for (_, ours), truth in zip(decoded, truths, strict=True)
    ]
    every, worst = np.concatenate(shortfalls), np.max([each.mean() for each in shortfalls])
    said = f"{(every == 0).sum()} of {len(every)} tokens are transformers' first choice too"
    if worst:
        said += f"; short of it by {worst:.2g} nats, where {allowed:.2g} is allowed"
    return Check("ok" if worst <= allowed else "FAILED", "text", said)


def _apart(one: _Decoded, other: _Decoded) -> float:
    """Up to and with the first token on which they part."""
    pairs = enumerate(zip(one.signals.tokens, other.signals.tokens, strict=False), 1)
    same = next((i for i, (a, b) in pairs if a != b), len(one.signals.tokens))
    return float(np.abs(one.signals.top_logprobs[:same] - other.signals.top_logprobs[:same]).mean())


def _within(name: str, error: float, allowed: float, say: Callable[[float], str]) -> Check:
    detail = f"off by {say(error)}, where {say(allowed)} is allowed"
    return Check("ok" if error <= allowed else "FAILED", name, detail)
