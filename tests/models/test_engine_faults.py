"""Precision, memory and other architectures."""

import re
import weakref
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest
import torch
import transformers
from safetensors.torch import load_file, save_file

from cotbench import CotbenchError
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


def test_only_the_completions_that_changed_have_a_new_key(tiny_llama):
    def identity(**keys):
        return backend_for(tiny_llama, **keys).describe().identity

    assert identity().keys() == {"weights", "dtype", "load"}
    assert identity(load={"token": "hf_rotated"}) == identity()
    assert identity(dtype="bfloat16")["revisions"] == ["sums in float32"]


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
    [
        ("mamba", {"state_size": 4}),
        ("rwkv", {"context_length": 128}),
        ("xlstm", {"hidden_size": 128, "num_heads": 2}),
    ],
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
    monkeypatch.setattr(
        torch.mps, "empty_cache", lambda: alive_at_release.extend(ref() for ref in loaded)
    )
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
    assert set(alive_at_release) == {None}


class Panic(BaseException):
    pass


@pytest.mark.parametrize(
    "error", [RuntimeError("CUDA error: illegal memory access"), Panic("illegal")]
)
def test_an_engine_that_dies_fails_its_requests(tiny_llama, monkeypatch, error):
    def poisoned(*_):
        monkeypatch.setattr(packed_engine.PackedEngine, "reset", poisoned)
        monkeypatch.setattr(placement, "release_memory", poisoned)
        raise error

    monkeypatch.setattr(packed_engine, "choose", poisoned)
    spec = ModelSpec(model=f"hf:{tiny_llama}")
    owner = Owner({"m": spec}, BackendOpener(Store(None)).open, Store(None))
    pool = ThreadPoolExecutor()
    try:
        for prompts in (MIXED, ["later"]):
            asked = pool.submit(owner.complete, "m", [Request(p, 4) for p in prompts])
            with pytest.raises(CotbenchError, match="illegal"):
                asked.result(timeout=60)
    finally:
        owner.halt(CotbenchError("over"))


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
