"""`cotbench check` passes the engine, and fails it with any of these faults planted."""

import pytest
import torch

from cotbench.models.local import choosing, decoder, ffn, neurons
from cotbench.models.local.attention import base
from cotbench.models.local.check import check_engine
from cotbench.models.local.rotary import RotaryTable
from cotbench.models.registry import ModelSpec
from tests.support.tiny import save_tiny_model


def failures(folder, dtype):
    checks = list(check_engine(ModelSpec(model=f"hf:{folder}", dtype=dtype)))
    assert sum(check.outcome in ("ok", "FAILED") for check in checks) == 7
    return {check.name for check in checks if check.outcome == "FAILED"}


def after(patch, owner, name, change):
    real = getattr(owner, name)
    patch.setattr(owner, name, lambda *given: change(real(*given), *given))


def scored(patch, **change):
    patch.setattr(decoder, "Scoring", lambda *given: base.Scoring(*given)._replace(**change))


def no_rotation(patch):
    after(patch, RotaryTable, "at", lambda both, *_: (both[0] * 0 + 1, both[1] * 0))


def late_positions_stand_still(patch):
    real = RotaryTable.at
    patch.setattr(
        RotaryTable, "at", lambda table, at, length: real(table, at.clamp(max=256), length)
    )


def a_batch_changes_the_last_bit(patch):
    after(
        patch, decoder.Decoder, "logits", lambda logits, *_: logits * (1 + 1e-7 * (len(logits) > 1))
    )


def only_the_last_pages_are_seen(patch):
    scored(patch, window=128)


def the_wrong_page_is_copied(patch):
    patch.setattr(
        base.PagedAttention, "copy_page", lambda self, _, to: self._copies.append((1, to))
    )


def no_soft_cap(patch):
    scored(patch, softcap=None)


def no_window(patch):
    scored(patch, window=None)


def the_experts_are_weighed_alike(patch):
    real = ffn.Experts.__call__

    def call(experts, hidden, chosen, shares, *rest):
        return real(experts, hidden, chosen, torch.full_like(shares, 0.5), *rest)

    patch.setattr(ffn.Experts, "__call__", call)


def a_tenth_of_the_neurons_are_missed(patch):
    after(patch, decoder.Decoder, "forward", lambda logits, *given: miss(given[-2]) or logits)

    def miss(at_neurons: neurons.NeuronPass):
        at_neurons._counts = {layer: 0.9 * count for layer, count in at_neurons._counts.items()}


def the_twentieth_token_is_taken(patch):
    after(patch, choosing, "_top", lambda both, *_: (both[0], both[1].flip(1)))


def entropies_are_in_bits(patch):
    after(
        patch, choosing, "normaliser_and_entropy", lambda both, *_: both * torch.tensor([1, 1.44])
    )


@pytest.fixture(scope="module")
def tiny(tmp_path_factory):
    return {
        family: save_tiny_model(tmp_path_factory.mktemp(family), family, initializer_range=0.2)
        for family in ("llama", "gemma2", "granitemoeshared")
    }


@pytest.mark.parametrize("dtype", ["float32", "bfloat16", "float16"])
@pytest.mark.parametrize("family", ["llama", "gemma2", "granitemoeshared"])
def test_the_engine_passes(tiny, family, dtype):
    assert failures(tiny[family], dtype) == set()


@pytest.mark.parametrize(
    ("plant", "family", "line"),
    [
        (no_rotation, "llama", "logprobs"),
        (late_positions_stand_still, "llama", "logprobs"),
        (only_the_last_pages_are_seen, "llama", "logprobs"),
        (the_wrong_page_is_copied, "llama", "logprobs"),
        (no_soft_cap, "gemma2", "logprobs"),
        (no_window, "gemma2", "logprobs"),
        (the_experts_are_weighed_alike, "granitemoeshared", "logprobs"),
        (a_tenth_of_the_neurons_are_missed, "llama", "neuron counts"),
        (the_twentieth_token_is_taken, "llama", "text"),
        (entropies_are_in_bits, "llama", "entropies"),
    ],
)
def test_a_planted_fault_fails_in_bfloat16(tiny, monkeypatch, plant, family, line):
    plant(monkeypatch)
    assert line in failures(tiny[family], "bfloat16")


def test_in_float32_a_fault_of_two_percent_fails_the_command(project, tiny_llama, monkeypatch):
    run = project.cotbench("check", f"--model=hf:{tiny_llama}")
    assert (run.status, run.output.count("ok  ")) == (0, 7)
    assert "runs on cpu in float32" in run.output and "attention: the numba kernel" in run.output
    scored(monkeypatch, scale=1.02 * 8**-0.5)
    run = project.cotbench("check", f"--model=hf:{tiny_llama}")
    assert (run.status, "FAILED  logprobs" in run.output) == (1, True)


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda m: save_tiny_model(m, num_key_value_heads=3), "heads (4) is no multiple of"),
        (lambda m: (m / "config.json").write_text("[]"), "config.json: not a JSON object"),
        (lambda m: (m / "tokenizer.json").unlink(), "lacks a tokenizer."),
    ],
)
def test_a_folder_that_holds_no_model_is_refused_with_the_cause(project, damage, cause):
    damage(save_tiny_model(project.folder / "m"))
    run = project.cotbench("check", "--model=hf:m")
    assert (run.status, cause in run.output) == (2, True)


def test_on_a_cpu_a_batch_may_not_change_one_bit(tiny_llama, monkeypatch):
    a_batch_changes_the_last_bit(monkeypatch)
    assert failures(tiny_llama, "float32") == {"batched against alone"}
