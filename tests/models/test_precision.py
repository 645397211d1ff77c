"""Weights are held as they were published, and a 16-bit run rounds little."""

from contextlib import nullcontext
from pathlib import Path

import numpy as np
import psutil
import pytest
import torch
import transformers

from cotbench.core.request import Request
from cotbench.models.local import placement
from cotbench.models.local.attention.gathered import GatheredAttention
from tests.models.test_engine_faults import edit_weights
from tests.models.test_engines import MIXED
from tests.support.engines import as_on_a_gpu, backend_for, run
from tests.support.tiny import assert_same, plain_loop, save_tiny_model


def errors(folder, dtype, as_gpu=False):
    """Our mean error against float32 and transformers' own, and the share of tied top tokens."""
    with as_on_a_gpu(GatheredAttention) if as_gpu else nullcontext():
        _, generations = run(
            backend_for(folder, dtype=dtype).load(), [Request(p, 24) for p in MIXED]
        )
    exact, half = (
        transformers.AutoModelForCausalLM.from_pretrained(folder, dtype=kind).requires_grad_(False)
        for kind in ("float32", dtype)
    )
    ours, theirs, ties = [], [], []
    for generation in generations:
        signals, fed = generation.signals, torch.tensor([generation.tokens])
        true, plain = (
            model(fed)
            .logits[0, generation.prompt_length - 1 : -1]
            .float()
            .log_softmax(1)
            .gather(1, torch.tensor(signals.top_tokens[:, :5]))
            for model in (exact, half)
        )
        ours += np.abs(signals.top_logprobs[:, :5] - true.numpy()).ravel().tolist()
        theirs += (plain - true).abs().ravel().tolist()
        ties += (np.diff(signals.top_logprobs) == 0).ravel().tolist()
    return np.mean(ours), np.mean(theirs), np.mean(ties)


@pytest.mark.parametrize("as_gpu", [False, True])
@pytest.mark.parametrize("dtype", ["bfloat16", "float16"])
def test_large_keys_cost_no_more_than_in_transformers(tmp_path, dtype, as_gpu):
    def large_keys(weights):
        for name in weights:
            if name.endswith(("k_proj.bias", "q_proj.bias")):
                weights[name][3::4] = 64  # The rotation is slowest there, as in Qwen 2.
            elif name.endswith(("k_proj.weight", "q_proj.weight")):
                weights[name][3::4] = 0

    rotation = {"rope_type": "default", "rope_theta": 1e30}
    edit_weights(save_tiny_model(tmp_path, "qwen2", rope_parameters=rotation), large_keys)
    ours, theirs, _ = errors(tmp_path, dtype, as_gpu)
    assert ours <= theirs


@pytest.mark.parametrize(
    ("family", "as_gpu"),
    [("llama", False), ("llama", True), ("granite", True), ("gemma2", True), ("gpt_neox", False)],
)
def test_a_16_bit_run_has_fine_logits_and_errs_less_than_transformers(tmp_path, family, as_gpu):
    ours, theirs, ties = errors(save_tiny_model(tmp_path, family), "bfloat16", as_gpu)
    assert ours < 0.9 * theirs and ties < 0.002


@pytest.mark.parametrize("family", ["llama", "gemma3_text"])
@pytest.mark.parametrize("published", [torch.bfloat16, torch.float16, torch.float32])
def test_any_published_type_and_a_tied_head_give_float32s_result(tmp_path, family, published):
    save_tiny_model(tmp_path, family, dtype=published, tie_word_embeddings=True, vocab_size=1300)
    outcomes, _ = run(backend_for(tmp_path).load(), [Request(p, 6) for p in MIXED[:3]])
    assert_same(list(map(outcomes.get, MIXED[:3])), plain_loop(tmp_path, MIXED[:3], 6), 1)


def test_one_tensor_in_float32_is_not_rounded_with_the_rest(tmp_path):
    def finer(weights):
        weights["model.norm.weight"] = 1 + torch.rand(32) / 300

    edit_weights(save_tiny_model(tmp_path), finer)
    outcomes, _ = run(backend_for(tmp_path).load(), [Request(MIXED[1], 12)])
    assert_same(list(outcomes.values()), plain_loop(tmp_path, MIXED[1:2], 12), 1)


@pytest.mark.parametrize(
    ("family", "published", "expected"),
    [
        ("llama", torch.bfloat16, "float32"),
        ("llama", torch.float32, "bfloat16"),
        ("gpt_neox", torch.bfloat16, "bfloat16"),
    ],
)
def test_float32_is_the_default_wherever_the_weights_fit_as_they_are_held(
    tmp_path, monkeypatch, family, published, expected
):
    count = backend_for(save_tiny_model(tmp_path, family, dtype=published)).checkpoint.parameters
    monkeypatch.setattr(placement, "_total_memory", lambda _: 3 * count)
    assert backend_for(tmp_path).placement.dtype == expected


def resident(name):
    return 1024 * int(Path("/proc/self/status").read_text().partition(name)[2].split()[0])


@pytest.mark.skipif(not psutil.LINUX, reason="only Linux can give a file's pages back")
def test_a_model_peaks_near_the_size_of_its_files(tmp_path, tiny_llama):
    sizes = {"hidden_size": 512, "intermediate_size": 1024, "num_hidden_layers": 16}
    save_tiny_model(tmp_path, vocab_size=20_000, tie_word_embeddings=True, **sizes)
    run(backend_for(tiny_llama).load(), [Request("a", 2)])
    placement.release_memory()
    before = resident("VmRSS:")
    Path("/proc/self/clear_refs").write_text("5")  # This starts the peak anew.
    run(backend_for(tmp_path).load(), [Request("a", 2)])
    assert resident("VmHWM:") - before < 1.5 * (tmp_path / "model.safetensors").stat().st_size
