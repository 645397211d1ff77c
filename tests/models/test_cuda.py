"""On a real GPU: `CUDA_VISIBLE_DEVICES=0 pytest tests/models/test_cuda.py`."""

import numpy as np
import pytest
import torch

from cotbench import load_model
from cotbench.models.local import packed_engine
from cotbench.models.local.check import check_engine
from cotbench.models.local.placement import Placement, release_memory
from cotbench.models.registry import ModelSpec
from tests.models.test_engines import MIXED, STOPS
from tests.support.engines import backend_for
from tests.support.tiny import FAMILIES, assert_same, plain_loop, save_tiny_model

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA device")


@pytest.fixture(autouse=True)
def _memory_back():
    yield
    release_memory()


def on(device, folder, **options):
    return load_model(f"hf:{folder}", device=device, dtype="float32", **options)


def test_a_gpu_is_taken_unasked_in_bfloat16(tiny_llama):
    assert backend_for(tiny_llama).placement == Placement("cuda", "bfloat16", "bfloat16")
    assert backend_for(tiny_llama).why_slow is None


@pytest.mark.parametrize("family", FAMILIES)
def test_a_mixed_batch_equals_a_plain_loop_on_the_cpu(tmp_path, family):
    save_tiny_model(tmp_path, family)
    done = on("cuda", tmp_path, max_batch=5).complete(MIXED, max_tokens=24, stop=STOPS)
    assert_same(done, plain_loop(tmp_path, MIXED, 24, STOPS), neuron_slack=1)


@pytest.mark.parametrize("dtype", ["bfloat16", "float16"])
@pytest.mark.parametrize("family", ["llama", "qwen3", "gemma2", "granitemoeshared", "gpt_neox"])
def test_half_precision_passes_the_check(tmp_path, family, dtype):
    save_tiny_model(tmp_path, family, initializer_range=0.1)
    checks = list(check_engine(ModelSpec(model=f"hf:{tmp_path}", device="cuda", dtype=dtype)))
    assert [check[0] for check in checks if check[0] != "note"] == ["ok"] * 7, checks


@pytest.mark.parametrize("family", ["llama", "gpt_neox"])
@pytest.mark.parametrize(
    "ask",
    [
        lambda model: model.complete(MIXED, max_tokens=12, temperature=0.7),
        lambda model: model.score(MIXED, ["so it is"] * len(MIXED)),
        lambda model: model.complete(MIXED, max_tokens=12, scale_neurons={(1, 3): 0, (2, 7): 9}),
    ],
    ids=["sampled", "forced", "scaled"],
)
def test_it_equals_the_cpu(tmp_path, family, ask):
    save_tiny_model(tmp_path, family)
    assert_same(ask(on("cuda", tmp_path)), ask(on("cpu", tmp_path)), neuron_slack=1)


def test_the_batch_shrinks_when_the_device_runs_out_of_memory(tiny_llama, monkeypatch):
    sizes, real_choose = [], packed_engine.choose

    def choose(logits, picks, neurons):
        sizes.append(len(picks))
        if len(sizes) == 3:
            torch.empty(1 << 42, device=logits.device)
        return real_choose(logits, picks, neurons)

    monkeypatch.setattr(packed_engine, "choose", choose)
    done = on("cuda", tiny_llama).complete(MIXED, max_tokens=12)
    assert len(sizes) > 3
    assert_same(done, plain_loop(tiny_llama, MIXED, 12), neuron_slack=1)


def test_a_second_model_finds_room_beside_the_first(tiny_llama):
    models = [on("cuda", tiny_llama) for _ in range(3)]
    logprobs = [model.complete(["abc"], max_tokens=4)[0].logprobs for model in models]
    np.testing.assert_allclose(logprobs[1:], [logprobs[0]] * 2, atol=1e-4)
