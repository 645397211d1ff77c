"""The paths of other devices, as far as a CPU can show them."""

import re
from functools import cache
from pathlib import Path

import pytest
import torch
import yaml

from cotbench.core.completion import Completion
from cotbench.core.request import Request
from cotbench.models.local.attention.gathered import GatheredAttention
from cotbench.models.local.weights import load_weights
from tests.models.test_engines import MIXED, STOPS
from tests.support.engines import Operations, as_on_a_gpu, backend_for, run
from tests.support.tiny import assert_same, plain_loop, save_tiny_model


@pytest.mark.parametrize("family", ["gemma2", "llama", "olmo2", "qwen3_moe"])
def test_a_mixed_batch_equals_a_plain_loop(tmp_path, family):
    prompts = [*MIXED, MIXED[2] * 2]
    expected = plain_loop(save_tiny_model(tmp_path, family), prompts, 12, STOPS)
    with as_on_a_gpu(GatheredAttention):
        outcomes, _ = run(
            backend_for(tmp_path).load(), [Request(p, 12, tuple(STOPS)) for p in prompts]
        )
    assert_same(list(map(outcomes.get, prompts)), expected, neuron_slack=1)


@cache
def torchs_operations():
    import torchgen

    path = Path(torchgen.__file__).parent / "packaged/ATen/native/native_functions.yaml"
    listed = yaml.load(path.read_text(), getattr(yaml, "CSafeLoader", yaml.SafeLoader))
    return {entry["func"].split("(")[0]: entry for entry in listed}


def runs_on(device, name):
    entry = torchs_operations()[name]
    if re.search(f"{device}|Composite", " ".join(entry.get("dispatch", ()))):
        return True
    if "structured_delegate" in entry:
        return runs_on(device, entry["structured_delegate"])
    return "dispatch" not in entry or (device == "CUDA" and "ufunc_inner_loop" in entry)


@pytest.mark.parametrize("family", ["llama", "gemma2", "olmo2", "granitemoeshared"])
def test_every_operation_exists_on_mps_and_cuda(tmp_path, family):
    save_tiny_model(tmp_path, family, vocab_size=1280)
    with as_on_a_gpu(GatheredAttention):
        model = backend_for(tmp_path, dtype="bfloat16").load()
        with Operations() as used:
            outcomes, _ = run(
                model, [Request(p, 4, temperature=i % 2) for i, p in enumerate(MIXED)]
            )
    assert all(isinstance(outcome, Completion) for outcome in outcomes.values())
    # The engine takes that product on CUDA alone.
    assert [(d, name) for name in used.seen for d in ("MPS", "CUDA") if not runs_on(d, name)] == [
        ("MPS", "mm.dtype")
    ]
    assert torch.float64 not in used.dtypes  # MPS has none


def test_no_kernel_comes_from_the_hub(tiny_llama):
    backend = backend_for(tiny_llama)
    assert not load_weights(backend.spec, backend.checkpoint, backend.placement).use_kernels
