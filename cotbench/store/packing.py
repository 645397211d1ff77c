"""A completion as the two blobs of its row."""

import json
import sys
import zlib
from dataclasses import fields
from typing import Any

import numpy as np
import safetensors.numpy
from safetensors import SafetensorError

from cotbench.core.completion import SIGNAL_ARRAYS, Completion

_ARRAYS = (*SIGNAL_ARRAYS, "neuron_totals", "mean_states")


def pack(completion: Completion) -> tuple[bytes, bytes]:
    values, arrays = _split_arrays(completion, "")
    return zlib.compress(json.dumps(values).encode()), zlib.compress(safetensors.numpy.save(arrays))


def _split_arrays(completion: Completion, prefix: str) -> tuple[dict[str, Any], dict[str, Any]]:
    values = {field.name: getattr(completion, field.name) for field in fields(completion)}
    values["states"] = None
    signals = {prefix + name: values.pop(name) for name in _ARRAYS}
    arrays = {name: np.ascontiguousarray(a) for name, a in signals.items() if a is not None}
    if completion.thought:
        values["thought"], thought_arrays = _split_arrays(completion.thought, "thought.")
        arrays |= thought_arrays
    return values, arrays


def unpack(text: bytes, signals: bytes) -> Completion | None:
    """Return the completion, or None if the row is damaged."""
    try:
        arrays = safetensors.numpy.load(zlib.decompress(signals))
        completion = _join_arrays(json.loads(zlib.decompress(text)), arrays, "")
    except (zlib.error, SafetensorError, ValueError, TypeError, KeyError):
        return None
    is_damaged = completion.logprobs is not None and np.isnan(completion.logprobs).any()
    return None if is_damaged else completion


def _join_arrays(values: dict[str, Any], arrays: dict[str, Any], prefix: str) -> Completion:
    for name in ("tokens", "top_texts"):
        values[name] = tuple(map(sys.intern, values[name]))
    if values.get("thought"):
        values["thought"] = _join_arrays(values["thought"], arrays, "thought.")
    values |= {name: arrays.get(prefix + name) for name in _ARRAYS}
    return Completion(**values)
