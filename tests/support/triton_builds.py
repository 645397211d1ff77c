"""Compile the GPU's kernel as a launch would, with no GPU, and print what each build needs.

It is a process of its own, as Triton is either compiled or interpreted from its import on.
"""

import json
import sys
from array import array
from types import SimpleNamespace

import torch
import triton
from triton.backends.compiler import GPUTarget

from cotbench.models.local.attention import gpu, gpu_kernel
from cotbench.models.local.attention.base import AttentionShape, Scoring, StepLayout

SHAPES = {
    "llama 8b": AttentionShape(32, 8, 128, [Scoring(128**-0.5)]),
    "gemma 2 9b": AttentionShape(16, 8, 256, [Scoring(1 / 16, 4096, 50.0)]),
}


def builds(capability, model, dtype):
    """Return the kernel's builds for a step in which one row decodes and one reads a prompt."""
    found, kernel = [], gpu_kernel.attend
    driver = SimpleNamespace(
        get_current_device=lambda: capability,  # Triton keeps its builds by device
        get_current_stream=lambda device: 0,
        get_current_target=lambda: GPUTarget("cuda", capability, 32),
    )
    triton.runtime.driver.set_active(driver)

    class Building:
        def __getitem__(self, grid):
            return lambda *a, **k: found.append(kernel.warmup(*a, grid=grid, **k))

    gpu.gpu_kernel = SimpleNamespace(attend=Building())
    shape, dtype = SHAPES[model], getattr(torch, dtype)
    attention = gpu.TritonAttention(shape, torch.device("cpu"), dtype)
    attention.reserve(2, 2)
    attention.prepare(StepLayout([array("i", [1]), array("i", [2])], [5, 0], [1, 20], 32))
    attention.attend(
        0, torch.zeros(21, shape.heads + 2 * shape.key_heads, shape.width, dtype=dtype)
    )
    return found


if __name__ == "__main__":
    for case in json.loads(sys.argv[1]):
        for build in builds(*case):
            needs = {"shared": build.metadata.shared, "binary": len(build.asm["cubin"])}
            print(json.dumps({"case": case, "tensor_cores": "mma" in build.asm["ptx"], **needs}))
