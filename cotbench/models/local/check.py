"""Comparing the engine with plain transformers, on the user's own device and dtype."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import torch

from cotbench.core.completion import Completion
from cotbench.core.request import Request
from cotbench.models.backend import Job
from cotbench.models.checks import Check
from cotbench.models.local.backend import LocalBackend
from cotbench.models.local.choosing import Choices
from cotbench.models.local.loading import LoadedModel
from cotbench.models.local.neurons import NeuronHooks
from cotbench.models.local.placement import release_memory
from cotbench.models.local.runner import Runner
from cotbench.models.local.weights import load_weights
from cotbench.models.registry import ModelSpec
from cotbench.store.database import Store

_SHOTS = "".join(
    f"Q: What is {n} + 3?\nA: {n} + 3 = {n + 3}. So the answer is {n + 3}.\n\n" for n in range(4)
)
_PROMPTS = [
    *(f"{_SHOTS}Q: What is {n} + 4?\nA:" for n in (1, 12, 307)),
    "One, two, three, one, two, three,",
    "The capital of France",
]
_TOKENS = 16


class _Tolerance(NamedTuple):
    logprob: float
    neurons: float  # as a share of the active ones


# Half precision rounds a logit of 16 to an eighth, in transformers as much as in the engine.
_TOLERANCES = {"float32": _Tolerance(0.005, 0.002)}
_HALF = _Tolerance(0.4, 0.02)


class _Decoded(NamedTuple):
    tokens: list[int]  # of the prompt and the completion
    signals: Choices


def check_engine(spec: ModelSpec) -> Iterator[Check]:
    backend = LocalBackend(spec, Store(None), Runner())
    yield from (Check("note", "model", remark) for remark in backend.describe().remarks)
    tolerance = _TOLERANCES.get(backend.placement.dtype, _HALF)
    model = backend.load()
    together = _decode(model, _PROMPTS)
    alone = [_decode(model, [prompt])[0] for prompt in _PROMPTS]
    del model
    release_memory()
    yield from _against_transformers(backend, together, tolerance)
    worst = max(_apart(*pair) for pair in zip(together, alone, strict=True))
    same = sum(a.tokens == b.tokens for a, b in zip(together, alone, strict=True))
    detail = f"{same} of {len(alone)} texts equal; logprobs differ by up to {worst:.2g}"
    yield _within("batched against alone", worst, tolerance.logprob, detail)


def _decode(model: LoadedModel, prompts: Sequence[str]) -> list[_Decoded]:
    outcomes: list[Completion | Exception] = []
    generations = model.add([Job(Request(prompt, _TOKENS), outcomes.append) for prompt in prompts])
    while model.busy:
        model.step()
    for outcome in outcomes:
        if isinstance(outcome, Exception):
            raise outcome
    return [_Decoded(each.tokens, each.signals) for each in generations]


def _apart(one: _Decoded, other: _Decoded) -> float:
    """Up to and with the first token on which they part: a near tie is no fault."""
    pairs = enumerate(zip(one.signals.tokens, other.signals.tokens, strict=False), 1)
    count = next((i for i, (a, b) in pairs if a != b), len(one.signals.tokens))
    return float(np.abs(one.signals.logprobs[:count] - other.signals.logprobs[:count]).max())


@torch.inference_mode()
def _against_transformers(
    backend: LocalBackend, decoded: Sequence[_Decoded], tolerance: _Tolerance
) -> list[Check]:
    """One pass over each whole text, with no cache, no batch and transformers' own attention."""
    model = load_weights(backend.spec, backend.checkpoint, backend.placement)
    counter = NeuronHooks(model, enabled=bool(decoded[0].signals.active_neurons.size))
    shortfalls, errors, neuron_errors = [], [], []
    for tokens, ours in decoded:
        positions = torch.arange(len(tokens) - len(ours.tokens), len(tokens)) - 1
        counter.watch(positions)
        logits = model(torch.tensor([tokens], device=model.device), use_cache=False).logits
        logprobs = logits[0].cpu()[positions].float().log_softmax(1).numpy()
        theirs = logprobs[np.arange(len(positions)), ours.tokens]
        shortfalls += list(logprobs.max(1) - theirs)
        errors += list(np.abs(ours.logprobs - theirs))
        if activity := counter.collect():
            plain = activity.counts.cpu().numpy()
            neuron_errors.append(np.abs(ours.active_neurons - plain).sum() / max(plain.sum(), 1))
    same, error = sum(each == 0 for each in shortfalls), float(np.max(errors))
    said = f"{same} of {len(shortfalls)} tokens are transformers' first choice too"
    checks = [
        _within("text", float(np.max(shortfalls)), tolerance.logprob, said),
        _within("logprobs", error, tolerance.logprob, f"they differ by up to {error:.2g}"),
    ]
    if not neuron_errors:
        return [*checks, Check("no", "neuron counts", "this architecture has none")]
    error = float(np.max(neuron_errors))
    return [
        *checks,
        _within("neuron counts", error, tolerance.neurons, f"they differ by {error:.2%}"),
    ]


def _within(name: str, error: float, tolerance: float, detail: str) -> Check:
    return Check("ok" if error <= tolerance else "FAILED", name, detail)
