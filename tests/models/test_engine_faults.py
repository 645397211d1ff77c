"""Precision, memory and other architectures."""

import re
import weakref
from dataclasses import replace

import numpy as np
import pytest
import torch
import transformers
from safetensors.torch import load_file, save_file

from cotbench.core.request import Request
from cotbench.models.local import packed_engine, placement
from cotbench.models.local.backend import LocalBackend
from cotbench.models.local.choosing import choose
from cotbench.models.local.drafting import Drafter
from cotbench.models.opening import BackendOpener
from cotbench.models.owner import Owner
from cotbench.models.registry import ModelSpec
from cotbench.store.database import Store
from cotbench.store.keys import completion_key
from tests.models.test_engines import MIXED
from tests.support.engines import backend_for, run
from tests.support.project import SUITE
from tests.support.tiny import FAMILIES, assert_same, plain_loop, save_tiny_model


def edit_weights(folder, edit):
    weights = load_file(folder / "model.safetensors")
    edit(weights)
    save_file(weights, folder / "model.safetensors", {"format": "pt"})


@pytest.mark.parametrize("dtype", ["bfloat16", "float16"])
def test_half_precision_is_as_near_to_float32_as_transformers_is(tmp_path, dtype):
    def large_keys(weights):
        for name in weights:
            if name.endswith(("k_proj.bias", "q_proj.bias")):
                weights[name][3::4] = 64  # where the rotation is slowest, as in Qwen 2
            elif name.endswith(("k_proj.weight", "q_proj.weight")):
                weights[name][3::4] = 0

    rotation = {"rope_type": "default", "rope_theta": 1e30}
    edit_weights(save_tiny_model(tmp_path, "qwen2", rope_parameters=rotation), large_keys)
    _, generations = run(backend_for(tmp_path, dtype=dtype).load(), [Request(p, 24) for p in MIXED])
    exact, half = (
        transformers.AutoModelForCausalLM.from_pretrained(tmp_path, dtype=precision).requires_grad_(
            False
        )
        for precision in ("float32", dtype)
    )
    ours, theirs = [], []
    for generation in generations:
        top = torch.tensor(generation.signals.top_tokens[:, :5])
        true, plain = (
            m(torch.tensor([generation.tokens]))
            .logits[0, generation.prompt_length - 1 : -1]
            .float()
            .log_softmax(1)
            .gather(1, top)
            for m in (exact, half)
        )
        ours += np.abs(generation.signals.top_logprobs[:, :5] - true.numpy()).ravel().tolist()
        theirs += (plain - true).abs().ravel().tolist()
    assert np.mean(ours) <= 1.15 * np.mean(theirs)


def test_only_the_completions_that_changed_have_a_new_key(tiny_llama):
    def identity(**keys):
        return backend_for(tiny_llama, **keys).describe().identity

    assert identity().keys() == {"weights", "dtype", "load"}
    assert identity(load={"token": "hf_rotated"}) == identity()
    assert identity(dtype="bfloat16")["revisions"] == ["attention in float32"]


@pytest.mark.parametrize("family", ["llama", "gpt_neox"])
def test_a_bad_request_fails_alone(tmp_path, family):
    poisoned = save_tiny_model(tmp_path, family)
    token = transformers.AutoTokenizer.from_pretrained(poisoned).encode("~")[-1]
    good = MIXED[:6]
    expected = plain_loop(poisoned, good, 6)

    def poison(weights):
        next(w for name, w in weights.items() if re.search("embed_(tokens|in)", name))[token] = (
            torch.nan
        )

    edit_weights(poisoned, poison)
    prompts = [*good[:3], MIXED[1] + "~", "\ud800", *good[3:]]
    outcomes, _ = run(backend_for(poisoned).load(), [Request(p, 6) for p in prompts])
    assert "logits are NaN" in str(outcomes[MIXED[1] + "~"])
    assert "failed on a request" in str(outcomes["\ud800"])
    assert_same([outcomes[prompt] for prompt in good], expected, neuron_slack=1)


@pytest.mark.parametrize(
    ("family", "settings"),
    [("mamba", {"state_size": 4}), ("rwkv", {}), ("xlstm", {"hidden_size": 128, "num_heads": 2})],
)
def test_recurrent_models_decode_rightly(project, monkeypatch, family, settings):
    monkeypatch.setitem(FAMILIES, family, settings)
    run = project.cotbench("check", f"--model=hf:{save_tiny_model(project.folder / 'm', family)}")
    assert (run.status, "ok      text" in run.output) == (0, True)


@pytest.mark.parametrize(("family", "text"), [("gemma3", "gemma3_text"), ("mistral3", "mistral")])
def test_models_that_also_take_images_run(project, family, text):
    folder = save_tiny_model(project.folder / "m", text)
    vision = {
        "hidden_size": 16,
        "intermediate_size": 16,
        "num_hidden_layers": 1,
        "num_attention_heads": 1,
    }
    vision |= {"image_size": 28, "patch_size": 14} | (
        {"model_type": "pixtral"} if text == "mistral" else {}
    )
    inner = transformers.AutoConfig.from_pretrained(folder).to_dict()
    config = transformers.AutoConfig.for_model(family, text_config=inner, vision_config=vision)
    transformers.AutoModelForImageTextToText.from_config(config).save_pretrained(folder)
    run = project.cotbench("check", f"--model=hf:{folder}")
    assert (run.status, "ok      neuron counts" in run.output, "slower" in run.output) == (
        0,
        True,
        False,
    )


def test_drafts_stay_within_the_steps_budget(tiny_llama, monkeypatch):
    positions = []

    def counting(logits, picks, neurons):
        positions.append(len(logits))
        return choose(logits, picks, neurons)

    monkeypatch.setattr(packed_engine, "choose", counting)
    monkeypatch.setattr(Drafter, "draft", lambda drafter, chance, limit: [7] * min(limit, 48))
    run(backend_for(tiny_llama).load(), [Request(str(n), 50) for n in range(32)])
    assert 32 < max(positions) <= 32 + 256


def test_a_model_is_let_go_before_the_next_loads(tiny_llama, monkeypatch):
    loaded, alive_at_release = [], []
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: True)
    monkeypatch.setattr(torch.mps, "empty_cache", lambda: alive_at_release.append(loaded[0]()))
    really = LocalBackend.load

    def load(backend):
        loaded.append(weakref.ref(model := really(backend)))
        return model

    monkeypatch.setattr(LocalBackend, "load", load)
    specs = {
        d: ModelSpec(model=f"hf:{tiny_llama}", dtype=d, device="cpu")
        for d in ("float32", "bfloat16")
    }
    owner = Owner(specs, BackendOpener(Store(None)).open, Store(None))
    for name in specs:
        owner.complete(name, [Request("x", 1)])
    assert alive_at_release == [None]


def test_one_gpu_is_not_several(tiny_llama, monkeypatch):
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 1)
    monkeypatch.setattr(placement, "_total_memory", lambda device: 1 << 40)
    backend = backend_for(tiny_llama, device="auto")
    assert (backend.placement.device, backend.why_plain) == ("cuda", None)


def test_a_run_says_its_device_and_dtype(project, tiny_llama):
    project.write("suites/a.yaml", SUITE + "max_tokens: 1")
    output = project.run("suites", "--limit=2", model=f"hf:{tiny_llama}").output
    assert "runs on cpu in float32, as torch finds no GPU" in output


def test_a_template_that_prints_the_day_gets_a_fixed_one(tmp_path):
    (save_tiny_model(tmp_path) / "chat_template.jinja").write_text("{{ strftime_now('%d %B %Y') }}")
    backend, turns = backend_for(tmp_path), Request((("user", "x"),), 1)
    assert backend.vocabulary.decode(backend.vocabulary.encode(turns)[0]) == "26 July 2024"
    info = backend.describe()
    before = replace(info, chat_identity=None)
    assert completion_key(info, turns) != completion_key(before, turns)
    assert completion_key(info, Request("x", 1)) == completion_key(before, Request("x", 1))
