"""The paths of other devices, as far as a CPU can show them."""

import re
from functools import cache
from pathlib import Path

import pytest
import torch
import yaml
from torch.nn.attention import varlen

from cotbench.core.completion import Completion
from cotbench.core.request import Request
from cotbench.models.backend import Job
from cotbench.models.local.attention.base import Scoring, Shape
from cotbench.models.local.attention.cpu import CpuAttention
from cotbench.models.local.attention.devices import FlashAttention, GatheredAttention, _trial
from cotbench.models.local.drafting import Drafter
from cotbench.models.local.linear import _in_16_bits, projection
from cotbench.models.local.weights import load_weights
from tests.models.test_engines import MIXED, STOPS
from tests.support.engines import Operations, as_on_a_gpu, backend_for, documented_varlen, run
from tests.support.tiny import assert_same, plain_loop, save_tiny_model

CPU = torch.device("cpu")


@pytest.mark.parametrize(
    ("kind", "family"),
    [(FlashAttention, "gemma3_text"), (GatheredAttention, "gemma2"), (GatheredAttention, "llama")],
)
def test_a_mixed_batch_equals_a_plain_loop(tmp_path, kind, family):
    prompts = [*MIXED, MIXED[2] * 2]
    expected = plain_loop(save_tiny_model(tmp_path, family), prompts, 12, STOPS)
    with as_on_a_gpu(kind):
        outcomes, _ = run(
            backend_for(tmp_path).load(), [Request(p, 12, tuple(STOPS)) for p in prompts]
        )
    assert_same(list(map(outcomes.get, prompts)), expected, neuron_slack=1)


@pytest.mark.parametrize("sizes", [(9, 3, 64), (4, 1, 128), (2, 2, 80), (7, 1, 8)])
def test_the_cpu_kernel_equals_plain_operations_on_two_threads(request, sizes):
    request.addfinalizer(lambda threads=torch.get_num_threads(): torch.set_num_threads(threads))  # noqa: B008
    torch.set_num_threads(2)
    shape = Shape(*sizes, [Scoring(0.2), Scoring(3.0, 70), Scoring(0.2, 5, 2.0)])
    ours, plain = (
        _trial(kind(shape, 16, CPU, torch.float32), shape)
        for kind in (CpuAttention, GatheredAttention)
    )
    torch.testing.assert_close(ours, plain, atol=2e-4, rtol=0)


def test_torchs_kernel_is_used_only_where_it_gives_the_right_values(monkeypatch):
    def works(softcap=None):
        return FlashAttention.works(
            Shape(4, 2, 16, [Scoring(0.25, None, softcap)]), CPU, torch.bfloat16
        )

    assert not works()  # torch has none for a CPU
    monkeypatch.setattr(varlen, "varlen_attn", documented_varlen)
    assert (works(), works(softcap=30)) == (True, False)
    monkeypatch.setattr(
        varlen, "varlen_attn", lambda *a, **k: documented_varlen(*a, **k | {"window_size": (-1, 0)})
    )
    assert not works()


def test_a_step_of_32_layers_has_few_operations_and_steady_shapes(tmp_path, monkeypatch):
    monkeypatch.setattr(Drafter, "draft", lambda *_: [])
    save_tiny_model(tmp_path, num_hidden_layers=32, eos_token_id=None)
    with as_on_a_gpu(FlashAttention):
        model, shapes = backend_for(tmp_path).load(), set()
        model.add([Job(Request(letter, 2 + n), id) for n, letter in enumerate("abcdefgh")])
        model.step()
        for _ in range(4):  # rows leave one by one
            with Operations() as used:
                model.step()
            shapes.add(
                tuple(getattr(v, "shape", v) for v in model._engine._attention._step.values())
            )
    assert used.seen.total() <= 1500
    assert not {"item", "_local_scalar_dense", "nonzero"} & used.seen.keys()
    assert len(shapes) == 1


@cache
def torchs_operations():
    import torchgen

    path = Path(torchgen.__file__).parent / "packaged/ATen/native/native_functions.yaml"
    listed = yaml.load(path.read_text(), getattr(yaml, "CSafeLoader", yaml.SafeLoader))
    return {each["func"].split("(")[0]: each for each in listed}


def runs_on(device, name):
    entry = torchs_operations()[name]
    if re.search(f"{device}|Composite", " ".join(entry.get("dispatch", ()))):
        return True
    if "structured_delegate" in entry:
        return runs_on(device, entry["structured_delegate"])
    return "dispatch" not in entry or (device == "CUDA" and "ufunc_inner_loop" in entry)


@pytest.mark.parametrize("family", ["llama", "gemma2"])
def test_every_operation_exists_on_mps_and_cuda(tmp_path, family):
    save_tiny_model(tmp_path, family, vocab_size=1280)
    with as_on_a_gpu(GatheredAttention):
        model = backend_for(tmp_path, dtype="bfloat16").load()
        with Operations() as used:
            outcomes, _ = run(
                model, [Request(p, 4, temperature=i % 2) for i, p in enumerate(MIXED)]
            )
    assert all(isinstance(each, Completion) for each in outcomes.values())
    assert not runs_on("MPS", "take")
    assert [(d, name) for name in used.seen for d in ("MPS", "CUDA") if not runs_on(d, name)] == []
    assert torch.float64 not in used.dtypes  # MPS has none


@pytest.mark.parametrize(
    ("scale", "published"), [(1, False), (2**20, True), (2**-20, True), (1, True)]
)
def test_weights_are_held_in_16_bits_only_where_nothing_is_lost(scale, published):
    weight, inputs = torch.randn(2, 64, 64, generator=torch.Generator().manual_seed(0))
    weight = (weight.bfloat16().float() if published else weight) * scale
    assert _in_16_bits(weight, None) is None or (scale, published) == (1, True)
    torch.testing.assert_close(
        projection(weight)(inputs) / scale, inputs @ weight.T / scale, atol=1e-4, rtol=0
    )


def test_no_kernel_comes_from_the_hub(tiny_llama):
    backend = backend_for(tiny_llama)
    assert not load_weights(backend.spec, backend.checkpoint, backend.placement).use_kernels
