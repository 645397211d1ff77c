"""A server generates, and the local weights add the signals."""

import json

import numpy as np
import pytest
import transformers

from cotbench import CotbenchError, load_model
from cotbench.core.completion import Served
from cotbench.models.checkpoint import find_checkpoint
from cotbench.models.local.vocabulary import Vocabulary
from tests.support.project import SUITE
from tests.support.server import is_probe
from tests.support.tiny import save_tiny_model

PROMPTS = ["Hi", "One, two", "abcabc", "Zürich"]


def serve(server, folder, ids=True):
    """Serve greedy completions that transformers alone decodes."""
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
    model = transformers.AutoModelForCausalLM.from_pretrained(folder, dtype="float32")

    def script(body):
        if is_probe(body):
            return None
        prompt = tokenizer(body["prompt"], return_tensors="pt").input_ids
        output = model.generate(prompt, max_new_tokens=body["max_tokens"], repetition_penalty=1.0)
        new = output[0, prompt.shape[1] :].tolist()
        return {
            "text": tokenizer.decode(new, skip_special_tokens=True),
            "finish_reason": "stop" if new[-1] == tokenizer.eos_token_id else "length",
            **({"token_ids": new} if ids and body.get("return_token_ids") else {}),
        }

    server.script = script


@pytest.fixture
def models_file(project, server, tiny_llama):
    entry = {"model": "openai/tiny", "api_base": server.url, "weights": f"hf:{tiny_llama}"}
    return project.write("models.yaml", json.dumps({"replayed": entry | {"concurrency": 1}}))


def test_it_has_every_signal_of_the_local_engine(server, models_file, tiny_llama):
    serve(server, tiny_llama)
    replayed, local = (
        model.complete(PROMPTS, max_tokens=20, stop=["e"])
        for model in (
            load_model("replayed", models_file=models_file),
            load_model(f"hf:{tiny_llama}"),
        )
    )
    assert len(server.asked) == len(PROMPTS)
    for theirs, ours in zip(replayed, local, strict=True):
        assert (theirs.tokens, theirs.truncated) == (ours.tokens, ours.truncated)
        np.testing.assert_allclose(theirs.entropies, ours.entropies, atol=1e-3)
        np.testing.assert_allclose(theirs.active_neurons, ours.active_neurons, atol=1)


def test_a_neuron_claim_on_a_chat_model_runs_with_one_bos(project, server, models_file, tiny_llama):
    serve(server, tiny_llama)
    project.write("suites/a.yaml", SUITE.replace("accuracy", "total_neurons") + "max_tokens: 6")
    project.run(
        "suites",
        "--limit=3",
        "--models-file=models.yaml",
        "--model=replayed",
        model=f"hf:{tiny_llama}",
    )
    replayed, local = project.cases
    assert replayed["estimate"] == pytest.approx(local["estimate"], abs=1)
    assert {body["prompt"][:1] for body in server.asked} == {"["}
    assert str(tiny_llama) not in project.read("reports/latest/results.json")


@pytest.mark.parametrize("ids", [True, False])
def test_other_weights_are_an_error_and_nothing_is_stored(project, server, models_file, ids):
    serve(
        server, save_tiny_model(project.folder / "other", seed=1, max_position_embeddings=4096), ids
    )
    project.write("suites/a.yaml", SUITE + "max_tokens: 3")
    for _ in range(2):
        run = project.run("suites", "--limit=6", "--models-file=models.yaml", model="replayed")
        assert (run.status, "the server's weights differ" in run.output) == (1, True)
        assert "\n0 completions generated" in run.output


@pytest.mark.parametrize("listed", ["abcd", "abcdQ:", "ab", "abd", "xyz", ""])
def test_the_tokens_spell_the_text_whatever_ids_came(tiny_llama, listed):
    vocabulary = Vocabulary(find_checkpoint(str(tiny_llama)), False)
    ids = tuple(vocabulary.tokenizer.encode(listed, add_special_tokens=False))
    tokens = vocabulary.tokens_of(Served("", written="abcd", token_ids=ids))
    assert vocabulary.decode(tokens).removesuffix("Q:") == "abcd"


@pytest.mark.parametrize(
    ("entry", "words"),
    [("model: openai/a, weights: org/a", "takes hf:"), ("model: hf:a, weights: hf:a", "is local")],
)
def test_misplaced_weights_are_refused(project, entry, words):
    with pytest.raises(CotbenchError, match=words):
        load_model("a", models_file=project.write("models.yaml", f"a: {{{entry}}}"))


def test_the_lens_works_through_replay(server, models_file, tiny_llama):
    serve(server, tiny_llama)
    (replayed,), (local,) = (
        load_model(name, models_file=models_file).score(["One, two"], [" three"], lens=True)
        for name in ("replayed", f"hf:{tiny_llama}")
    )
    np.testing.assert_allclose(replayed.layer_logprobs, local.layer_logprobs, atol=1e-4)
    with pytest.raises(CotbenchError, match="cannot reach its layers"):
        load_model("openai/tiny", api_base=server.url).score(["a"], ["b"], lens=True)
