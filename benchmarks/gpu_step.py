"""Measure the host's work in a step of the GPU path, on a CPU: python -m benchmarks.gpu_step

The model has 32 narrow layers, and Llama 3.1 8B's heads. A view counts as an operation, and a
launch of the attention kernel does not.
"""

import tempfile
import time
from pathlib import Path
from random import Random
from statistics import median
from unittest.mock import MagicMock, patch

import torch

from cotbench.core.request import Request
from cotbench.models.backend import Job
from cotbench.models.local import packed_engine
from cotbench.models.local.attention import gpu
from cotbench.models.local.choosing import choose
from cotbench.models.local.decoder import Decoder
from tests.support.engines import Operations, as_on_a_gpu, backend_for
from tests.support.tiny import save_tiny_model

ROWS, PREFIX, QUESTION, LAYERS = 512, 700, 60, 32
LETTERS = range(66, 92)  # These are token ids.


def jobs(count: int) -> list[Job]:
    questions = ("".join(Random(n).choices("abcdefgh ", k=QUESTION)) for n in range(count))
    return [Job(Request("x" * PREFIX + question, 200, ("\nQ:",)), id) for question in questions]


def count_operations(folder: Path) -> None:
    model = backend_for(folder).load()
    model.add(jobs(1))
    for name in ("prefill", "decode"):
        with Operations() as used:
            model.step()
        print(f"a {name} step: {used.seen.total()} operations")


def time_the_host(folder: Path) -> None:
    """Time a step without the model and the softmax, which are the GPU's work."""
    on_the_device = []

    def forward(decoder, tokens, positions, attention, at_neurons, lens):
        start = time.perf_counter()
        (tokens,) = at_neurons.keep_the_counted(tokens)
        for layer in range(LAYERS):
            at_neurons.count(layer, tokens, None)
        logits = torch.randn(len(tokens), 258)
        logits[:, LETTERS] += 9  # The model never ends a reply.
        on_the_device.append(time.perf_counter() - start)
        return logits

    def timed_choice(*given):
        start = time.perf_counter()
        choices = choose(*given)
        on_the_device.append(time.perf_counter() - start)
        return choices

    model, seconds = backend_for(folder).load(), []
    model.add(jobs(ROWS))
    with (
        patch.object(Decoder, "forward", forward),
        patch.object(packed_engine, "choose", timed_choice),
    ):
        for _ in range(100):
            start = time.perf_counter()
            model.step()
            seconds.append((time.perf_counter() - start, on_the_device[-2], on_the_device[-1]))
    host = median(whole - forward - choice for whole, forward, choice in seconds[20:])
    choosing = median(choice for _, _, choice in seconds[20:])
    print(
        f"{len(model._engine._rows)} rows: {1e3 * host:.1f} ms to lay a step out and take its "
        f"tokens, and {1e3 * choosing:.1f} ms to choose them from logits on this CPU"
    )


if __name__ == "__main__":
    launches = MagicMock()

    def attend(attention, layer, projected, real=gpu.TritonAttention.attend):
        return real(attention, layer, projected).zero_()

    with (
        tempfile.TemporaryDirectory() as name,
        as_on_a_gpu(gpu.TritonAttention, memory=1 << 31),
        patch.object(gpu.gpu_kernel, "attend", launches),
        patch.object(gpu.TritonAttention, "attend", attend),
    ):
        sizes = {"num_attention_heads": 32, "num_key_value_heads": 8, "head_dim": 2}
        save_tiny_model(Path(name), num_hidden_layers=LAYERS, **sizes)
        count_operations(Path(name))
        time_the_host(Path(name))
