"""A real server and the local engine, on the same weights."""

import shutil
import socket
import subprocess
import urllib.request

import numpy as np
import pytest
from tenacity import retry, stop_after_delay, wait_fixed

from cotbench.models.checkpoint import find_checkpoint
from tests.support.gguf_file import write_gguf
from tests.support.project import SUITE

TOLERANCE = 0.01  # nats


@pytest.fixture
def llama_server(tmp_path):
    if not (program := shutil.which("llama-server")):
        pytest.skip("needs llama.cpp's llama-server on the PATH")
    weights = tmp_path / "smol.gguf"
    write_gguf(find_checkpoint("HuggingFaceTB/SmolLM2-135M"), weights)
    with socket.create_server(("127.0.0.1", 0)) as spare:
        port = spare.getsockname()[1]
    options = f"--host 127.0.0.1 --port {port} -c 2048 -np 1 --offline --log-disable"
    with subprocess.Popen([program, "-m", weights, *options.split()]) as process:
        try:
            patiently = retry(stop=stop_after_delay(60), wait=wait_fixed(0.2))
            patiently(urllib.request.urlopen)(f"http://127.0.0.1:{port}/health").close()
            yield f"http://127.0.0.1:{port}/v1"
        finally:
            process.kill()
            weights.unlink()


@pytest.mark.real_model
def test_answer_entropies_agree_with_the_local_engines(project, llama_server):
    project.write(
        "suites/sure.yaml", SUITE.replace("accuracy", "answer_entropy") + "max_tokens: 80"
    )
    models = ["--model=openai/smol", f"--api-base={llama_server}", "--model=smollm2-135m"]
    project.run("suites", "--limit=4", *models, model=None)
    served, local = project.cases
    assert served["n"] == local["n"] == 4
    for name in ("standard", "cot"):
        theirs, ours = (case["arms"][name] for case in (served, local))
        assert (theirs["format"], theirs["answers"]) == ("raw", ours["answers"])
        entropies = [arm["values"]["answer_entropy"] for arm in (theirs, ours)]
        print(name, np.abs(np.subtract(*entropies)).max())
        np.testing.assert_allclose(*entropies, atol=TOLERANCE)
