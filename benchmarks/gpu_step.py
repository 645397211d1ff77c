"""The host's work in a step of the GPU path, counted on a CPU: python -m benchmarks.gpu_step

The model has 32 narrow layers, and Llama 3.1 8B's heads. A view counts as an operation.
"""

import tempfile
import time
from pathlib import Path
from random import Random
from statistics import median
from unittest.mock import patch

import torch

from cotbench.core.request import Request
from cotbench.models.backend import Job
from cotbench.models.local.attention.devices import FlashAttention
from cotbench.models.local.decoder import Decoder
from tests.support.engines import Operations, as_on_a_gpu, backend_for
from tests.support.tiny import save_tiny_model

ROWS, PREFIX, QUESTION, LAYERS = 512, 700, 60, 32


def jobs(count: int) -> list[Job]:
    questions = ("".join(Random(n).choices("abcdefgh ", k=QUESTION)) for n in range(count))
    return [Job(Request("x" * PREFIX + each, 100, ("\nQ:",)), id) for each in questions]


def count_operations(folder: Path) -> None:
    model = backend_for(folder).load()
    model.add(jobs(1))
    for name in ("prefill", "decode"):
        with Operations() as used:
            model.step()
        print(f"a {name} step: {used.seen.total()} operations")


def time_the_host(folder: Path) -> None:
    """Without the model, whose work is the GPU's."""
    marks, laying_out, whole = [], [], []

    def forward(decoder, tokens, positions, choosing, attention, at_neurons):
        marks.append(time.perf_counter())
        rows = len(tokens if choosing is None else choosing)
        return torch.randn(rows, 258).index_fill_(1, torch.tensor(1), -9)  # it never ends

    model = backend_for(folder).load()
    model.add(jobs(ROWS))
    with patch.object(Decoder, "forward", forward):
        for _ in range(50):
            start = time.perf_counter()
            model.step()
            laying_out.append(marks[-1] - start)
            whole.append(time.perf_counter() - start)
    engine = model._engine
    tables = sum(getattr(each, "nbytes", 0) for each in engine._attention._step.values())
    print(
        f"{len(engine._rows)} rows: {1e3 * median(laying_out[20:]):.1f} ms to lay a step out, "
        f"{tables / 1e3:.0f} kB of tables; {1e3 * median(whole[20:]):.1f} ms with taking its tokens"
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name, as_on_a_gpu(FlashAttention, memory=1 << 31):
        sizes = {"num_attention_heads": 32, "num_key_value_heads": 8, "head_dim": 2}
        save_tiny_model(Path(name), num_hidden_layers=LAYERS, **sizes)
        count_operations(Path(name))
        time_the_host(Path(name))
