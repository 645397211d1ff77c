"""Comparing the engine with plain transformers, on the user's own device and dtype.

The truth is transformers in float32 arithmetic. In half precision, the engine may be a few times
as far from it as transformers itself then is.
"""

from collections.abc import Callable, Iterator, Sequence
from itertools import count
from typing import Any, NamedTuple

import numpy as np
import torch

from cotbench.core.request import Request
from cotbench.models.backend import Check
from cotbench.models.local.backend import LocalBackend
from cotbench.models.local.cache import common_length
from cotbench.models.local.choosing import TokenSignals
from cotbench.models.local.hooks import NeuronHooks
from cotbench.models.local.loading import LoadedModel
from cotbench.models.local.placement import release_memory
from cotbench.models.local.prompt_check import check_prompts
from cotbench.models.local.reference import InFloat32, Reference, last_positions
from cotbench.models.local.runner import Runner
from cotbench.models.local.support import has_experts
from cotbench.models.local.weights import load_weights
from cotbench.models.registry import ModelSpec
from cotbench.store.database import Store

_PREFIX_TOKENS = 300  # That is about ten pages, and several tiles of any kernel.
_TOKENS = 24
_LEAST_SHARE = 1e-3  # This is a share of the active neurons.


class _Tolerance(NamedTuple):
    margin: float  # The engine may be off by this many times transformers' own error.
    least_nats: float  # This is what float32's rounding can do, with room to spare.


_DENSE = _Tolerance(3, 1e-3)
_EXPERTS = _Tolerance(5, 1e-2)  # Rounding can decide a near tie between two experts.


class _Decoded(NamedTuple):
    tokens: list[int]  # of the prompt and the completion
    signals: TokenSignals


class _Errors(NamedTuple):
    """How far the signals of one text are from the truth."""

    logprobs: float  # the mean over its likeliest tokens
    entropies: float
    neurons: float  # as a share of the active ones


def check_engine(spec: ModelSpec) -> Iterator[Check]:
    return check_backend(LocalBackend(spec, Store(None), Runner()))


def check_backend(backend: LocalBackend) -> Iterator[Check]:
    info = backend.describe()
    yield from (Check("note", "model", remark) for remark in info.remarks)
    yield Check("no" if backend.why_slow else "note", "attention", info.description["attention"])
    yield from check_prompts(backend.vocabulary, info.chat)
    model = backend.load()
    prompts = _prompts(backend, model.context)
    together = _decode(model, prompts)
    alone = [_decode(model, [prompt])[0] for prompt in prompts]
    del model
    release_memory()
    truths, rounded = _references(backend, together)
    engine, reference = (
        _Errors(*np.max(errors, axis=0))
        for errors in (
            list(map(_engine_errors, together, truths)),
            list(map(_transformers_errors, together, truths, rounded)),
        )
    )
    margin, least = _EXPERTS if has_experts(backend.checkpoint.config) else _DENSE
    allowed = max(least, margin * reference.logprobs)
    yield _check_text(together, truths, allowed)
    yield _check_within("logprobs", engine.logprobs, allowed, "{:.2g} nats".format)
    most = max(allowed, margin * reference.entropies)
    yield _check_within("entropies", engine.entropies, most, "{:.2g} nats".format)
    if reason := info.lacks.get("neuron counts"):
        yield Check("no", "neuron counts", reason)
    else:
        most = max(_LEAST_SHARE, margin * reference.neurons)
        yield _check_within("neuron counts", engine.neurons, most, "{:.2%}".format)
    yield _check_batches(together, alone, allowed, backend.why_batches_matter)


def _check_batches(
    together: Sequence[_Decoded], alone: Sequence[_Decoded], allowed: float, why: str | None
) -> Check:
    name = "batched against alone"
    if _as_bytes(together) == _as_bytes(alone):
        return Check("ok", name, "the same to the bit")
    gap = float(np.max(list(map(_mean_gap, together, alone))))
    if not why:
        return Check("FAILED", name, f"off by {gap:.2g} nats, and should be the same to the bit")
    status, _, detail = _check_within(name, gap, allowed, "{:.2g} nats".format)
    return Check(status, name, f"{detail}. A reply can vary with its batch, as {why}")


def _as_bytes(decoded: Sequence[_Decoded]) -> list[bytes]:
    return [array.tobytes() for _, signals in decoded for array in signals]


def _prompts(backend: LocalBackend, context: int | None) -> list[str]:
    """Five prompts: three with one long prefix, a repetitive one to be drafted, and a short one."""
    prefix, length = "", min(_PREFIX_TOKENS, (context or 1 << 30) // 3)
    for n in count(2):
        prefix += (
            f"Q: What is {n * n} + {n}?\nA: {n * n} + {n} = {n * n + n}. So it is {n * n + n}.\n\n"
        )
        if backend.count_tokens(Request(prefix, 1)) >= length:
            break
    questions = ("What is 12 + 4?", "What was the third question?", "Who wrote all this, and why?")
    long = [f"{prefix}Q: {question}\nA:" for question in questions]
    return [*long, "One, two, three, one, two, three,", "The capital of France"]


def _decode(model: LoadedModel, prompts: Sequence[str]) -> list[_Decoded]:
    generations = model.drive([Request(prompt, _TOKENS) for prompt in prompts])
    return [_Decoded(generation.tokens, generation.signals) for generation in generations]


def _references(
    backend: LocalBackend, decoded: Sequence[_Decoded]
) -> tuple[list[Reference], list[Reference]]:
    """The references from transformers, in float32 arithmetic and in the model's dtype."""
    model = load_weights(backend.spec, backend.checkpoint, backend.placement)
    if backend.placement.read_as:
        model.to(backend.placement.device)
    hooks = NeuronHooks(model, enabled=not backend.census.why_none, only_count=True)

    def passes() -> list[Reference]:
        return [
            last_positions(model, hooks, tokens, len(signals.tokens)) for tokens, signals in decoded
        ]

    if model.dtype == torch.float32:
        return (truths := passes()), truths
    with InFloat32():
        truths = passes()
    return truths, truths if backend.placement.dtype == "float32" else passes()


def _true_logprobs_of_chosen(truth: Reference, signals: TokenSignals) -> Any:
    return np.take_along_axis(truth.logprobs, signals.tokens[:, None], 1)[:, 0]


def _engine_errors(decoded: _Decoded, truth: Reference) -> _Errors:
    signals = decoded.signals
    chosen = _true_logprobs_of_chosen(truth, signals)
    errors = _errors(
        signals, truth, signals.top_logprobs, signals.entropies, signals.active_neurons
    )
    return errors._replace(logprobs=max(errors.logprobs, np.abs(signals.logprobs - chosen).mean()))


def _transformers_errors(decoded: _Decoded, truth: Reference, rounded: Reference) -> _Errors:
    top = np.take_along_axis(rounded.logprobs, decoded.signals.top_tokens, 1)
    return _errors(decoded.signals, truth, top, rounded.entropies, rounded.active_neurons)


def _errors(
    signals: TokenSignals, truth: Reference, top: Any, entropies: Any, neurons: Any
) -> _Errors:
    off = np.abs(top - np.take_along_axis(truth.logprobs, signals.top_tokens, 1))
    active, share = truth.active_neurons, 0.0
    if active is not None:
        share = np.abs(neurons - active).sum() / max(active.sum(), 1)
    return _Errors(off.mean(), np.abs(entropies - truth.entropies).mean(), share)


def _check_text(decoded: Sequence[_Decoded], truths: Sequence[Reference], allowed: float) -> Check:
    """Check that the engine chose the tokens that transformers would.

    A near tie is no fault, nor is one token that rounding sent to another expert.
    """
    shortfalls = [
        truth.logprobs.max(1) - _true_logprobs_of_chosen(truth, signals)
        for (_, signals), truth in zip(decoded, truths, strict=True)
    ]
    by_token, worst = np.concatenate(shortfalls), np.max([gaps.mean() for gaps in shortfalls])
    detail = f"{(by_token == 0).sum()} of {len(by_token)} tokens are transformers' first choice too"
    if worst:
        detail += f"; short of it by {worst:.2g} nats, where {allowed:.2g} is allowed"
    return Check("ok" if worst <= allowed else "FAILED", "text", detail)


def _mean_gap(one: _Decoded, other: _Decoded) -> float:
    """The mean gap between two decodings' top logprobs, through the first token that differs."""
    same = common_length(one.signals.tokens.tolist(), other.signals.tokens.tolist()) + 1
    return float(np.abs(one.signals.top_logprobs[:same] - other.signals.top_logprobs[:same]).mean())


def _check_within(name: str, error: float, allowed: float, say: Callable[[float], str]) -> Check:
    detail = f"off by {say(error)}, where {say(allowed)} is allowed"
    return Check("ok" if error <= allowed else "FAILED", name, detail)
