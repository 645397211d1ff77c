"""Run llama.cpp's server on loopback."""

import socket
import subprocess
import urllib.request
from contextlib import contextmanager

from tenacity import retry, stop_after_delay, wait_fixed

from cotbench.models.checkpoint import find_checkpoint
from tests.support.gguf_file import write_gguf


@contextmanager
def llama_server(model, folder, quantisation=None, sizes="-c 2048 -np 1 -t 1"):
    weights = folder / "smol.gguf"
    write_gguf(find_checkpoint(model), weights)
    if quantisation:
        whole = weights.rename(folder / "whole.gguf")
        command = ["llama-quantize", whole, weights, quantisation]
        subprocess.run(command, check=True, capture_output=True)
    with socket.create_server(("127.0.0.1", 0)) as spare:
        port = spare.getsockname()[1]
    options = f"--host 127.0.0.1 --port {port} {sizes} --offline --log-disable"
    with subprocess.Popen(["llama-server", "-m", weights, *options.split()]) as process:
        try:
            patiently = retry(stop=stop_after_delay(60), wait=wait_fixed(0.2))
            patiently(urllib.request.urlopen)(f"http://127.0.0.1:{port}/health").close()
            yield f"http://127.0.0.1:{port}/v1"
        finally:
            process.kill()
            weights.unlink()
