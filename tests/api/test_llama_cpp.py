"""A real server and the local engine, on the same weights."""

import json
import shutil

import numpy as np
import pytest

from cotbench import load_model
from tests.support.llama_server import llama_server
from tests.support.project import SUITE
from tests.support.results import values

TOLERANCE = 0.01  # nats


@pytest.fixture(scope="module")
def url(tmp_path_factory):
    if not shutil.which("llama-server"):
        pytest.skip("needs llama.cpp's llama-server on the PATH")
    with llama_server("HuggingFaceTB/SmolLM2-135M", tmp_path_factory.mktemp("gguf")) as address:
        yield address


def replaying(project, url, weights):
    entry = {"model": "openai/smol", "api_base": url, "weights": f"hf:HuggingFaceTB/{weights}"}
    return load_model("a", models_file=project.write("models.yaml", json.dumps({"a": entry})))


@pytest.mark.real_model
def test_a_replay_counts_the_local_engines_neurons(project, url):
    prompts = ["Q: What is 2 + 3?\nA: 5\n\nQ: What is 4 + 4?\nA:", "Zürich liegt", "The sea is"]
    replayed, local = (
        model.complete(prompts, max_tokens=12, stop=["\nQ:"])
        for model in (replaying(project, url, "SmolLM2-135M"), load_model("smollm2-135m"))
    )
    assert [completion.tokens for completion in replayed] == [
        completion.tokens for completion in local
    ]
    for theirs, ours in zip(replayed, local, strict=True):
        np.testing.assert_allclose(theirs.active_neurons, ours.active_neurons, rtol=0.005)


@pytest.mark.real_model
def test_answer_entropies_agree_with_the_local_engines(project, url):
    project.write(
        "suites/sure.yaml", SUITE.replace("accuracy", "answer_entropy") + "max_tokens: 80"
    )
    models = ["--model=openai/smol", f"--api-base={url}", "--model=smollm2-135m"]
    project.run("suites", "--limit=2", *models, model=None)
    served, local = project.cases
    assert served["n"] == local["n"] == 2
    for name in ("standard", "cot"):
        theirs, ours = (case["arms"][name] for case in (served, local))
        assert (theirs["setup"]["format"], theirs["answers_digest"]) == (
            "raw",
            ours["answers_digest"],
        )
        entropies = [values(case, name, "answer_entropy") for case in (served, local)]
        print(name, np.abs(np.subtract(*entropies)).max())
        np.testing.assert_allclose(*entropies, atol=TOLERANCE)
