import json
import shutil

import httpx
import huggingface_hub
import pytest

from cotbench import CotbenchError, load_model
from cotbench.core.request import Request
from cotbench.models.checkpoint import find_checkpoint
from cotbench.models.local import placement
from cotbench.models.local.vocabulary import Vocabulary
from cotbench.models.registry import ModelSpec, read_registry, resolve
from cotbench.store.database import Store
from tests.support.tiny import save_tiny_model


@pytest.mark.parametrize("prompt", ["Hi", "<s>Hi", (("user", "Hi"),)])
def test_a_prompt_has_exactly_one_bos(tiny_llama, prompt):
    tokens, *_ = Vocabulary(find_checkpoint(str(tiny_llama)), False).encode(Request(prompt, 1))
    assert (tokens[0], tokens.count(0)) == (0, 1)


def test_new_weights_in_the_same_folder_have_a_new_identity(tmp_path):
    store = Store(None)

    def fingerprint(seed):
        return find_checkpoint(str(save_tiny_model(tmp_path, seed=seed))).fingerprint(store)

    assert fingerprint(0) == fingerprint(0) != fingerprint(1)


def test_a_model_that_does_not_fit_is_refused(tiny_llama, monkeypatch):
    checkpoint, spec = find_checkpoint(str(tiny_llama)), ModelSpec(model="hf:x", device="cpu")

    def dtype(bytes_a_parameter):
        memory = checkpoint.parameters * bytes_a_parameter
        monkeypatch.setattr(placement, "_total_memory", lambda device: memory)
        return placement.place(spec, checkpoint).dtype

    assert dtype(3) == "float32"
    with pytest.raises(CotbenchError, match="Choose a smaller model"):
        dtype(1)


def test_a_gated_model_says_what_to_do(monkeypatch):
    def refuse(*arguments, **options):
        response = httpx.Response(403, request=httpx.Request("GET", "http://127.0.0.1"))
        raise huggingface_hub.errors.GatedRepoError("gated", response=response)

    monkeypatch.setattr(huggingface_hub, "hf_hub_download", refuse)
    with pytest.raises(CotbenchError, match=r"is gated\. Accept its licence .* HF_TOKEN"):
        load_model("hf:example/gated")


def test_a_missing_or_empty_folder_is_named(tmp_path):
    with pytest.raises(CotbenchError, match="no such folder"):
        load_model(f"hf:{tmp_path}/absent")
    with pytest.raises(CotbenchError, match=r"lacks config\.json"):
        load_model(f"hf:{tmp_path}")


def test_the_registry_has_both_forms_of_each_model_and_takes_the_users(tmp_path):
    (tmp_path / "models.yaml").write_text("mine: {model: 'hf:a/b', load: {x: 4, y: true}}")
    registry = read_registry(tmp_path / "models.yaml")
    assert registry["mine"].load == {"x": 4, "y": True}
    for name in ("llama3.1-70b", "llama3.2-3b", "gemma2-27b", "smollm2-1.7b"):
        assert (registry[name].chat, registry[f"{name}-instruct"].chat) == (False, True)
    with pytest.raises(CotbenchError, match='Did you mean "smollm2-360m"'):
        resolve("smolm2-360m", registry)


@pytest.fixture
def hub(monkeypatch):
    """Serves a folder as a hub model, and returns the names that were fetched from it."""

    def serve(folder, *also_listed):
        fetched = set()
        names = [*also_listed, *(path.name for path in folder.iterdir())]
        listing = huggingface_hub.ModelInfo(id="x", siblings=[{"rfilename": n} for n in names])

        def download(repository, name, revision):
            fetched.add(name)
            return folder / name

        monkeypatch.setattr(huggingface_hub, "hf_hub_download", download)
        monkeypatch.setattr(huggingface_hub, "model_info", lambda repository, revision: listing)
        return fetched

    return serve


def test_only_the_files_that_a_run_needs_are_fetched(tiny_llama, hub):
    spare = {"onnx/config.json", "consolidated.safetensors", "pytorch_model.bin", "README.md"}
    fetched = hub(tiny_llama, *spare)
    assert find_checkpoint("example/tiny").folder == tiny_llama
    assert {"config.json", "tokenizer.json", "model.safetensors"} <= fetched
    assert fetched.isdisjoint(spare)


def test_a_model_too_large_is_refused_before_its_weights_are_fetched(tmp_path, hub):
    (tmp_path / "config.json").write_text('{"torch_dtype": "bfloat16"}')
    (tmp_path / "model.safetensors.index.json").write_text('{"metadata": {"total_size": 1e14}}')
    fetched = hub(tmp_path, "model-00001-of-00002.safetensors")
    with pytest.raises(CotbenchError, match=r"needs 93132\.3 GiB in bfloat16"):
        load_model("hf:example/huge")
    assert fetched == {"config.json", "model.safetensors.index.json"}


@pytest.mark.parametrize("family", ["t5", "unheard_of"])
def test_a_model_that_cannot_run_is_refused_before_its_weights_are_fetched(tmp_path, hub, family):
    (tmp_path / "config.json").write_text(json.dumps({"model_type": family}))
    fetched = hub(tmp_path, "model.safetensors")
    with pytest.raises(CotbenchError, match=f"is a {family} model, which"):
        load_model("hf:example/other")
    assert fetched == {"config.json"}


def test_a_hub_model_follows_the_hub_unless_that_cannot_be_reached(
    tiny_llama, tmp_path, monkeypatch
):
    head = {"commit": "latest"}

    def download(repository, name, revision=None):
        if not head:
            raise OSError("no connection")
        folder = tmp_path / (revision or head["commit"])
        return shutil.copytree(tiny_llama, folder, dirs_exist_ok=True) / name

    def from_the_cache(repository, name, revision):
        return str(tmp_path / (revision or "cached") / name)

    monkeypatch.setattr(huggingface_hub, "hf_hub_download", download)
    monkeypatch.setattr(huggingface_hub, "try_to_load_from_cache", from_the_cache)
    shutil.copytree(tiny_llama, tmp_path / "cached")
    assert find_checkpoint("org/model").revision == "latest"
    assert find_checkpoint("org/model", "pinned").revision == "pinned"
    head.clear()
    assert find_checkpoint("org/model").revision == "cached"
