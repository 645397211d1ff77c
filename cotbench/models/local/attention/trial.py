"""Choosing a device's attention. A GPU's kernel is taken only once it has passed a trial."""

import json
import subprocess
import sys
import sysconfig
from array import array
from importlib.util import find_spec
from pathlib import Path

import torch
from torch import Tensor

from cotbench.models.local.attention.base import AttentionShape, PagedAttention, Scoring, StepLayout
from cotbench.models.local.attention.gathered import GatheredAttention

_TOLERANCES = {torch.float32: 2e-4, torch.float16: 8e-3, torch.bfloat16: 6e-2}
_WINDOW = 70
_TRITON_DEVICES = ("cuda",)
_PATIENCE = 300  # seconds
_REASON = "why not:"  # A compiler may print too.

Heads = tuple[int, int, int]  # These are the first three fields of an `AttentionShape`.


def attention_for(device: torch.device, slow: bool) -> type[PagedAttention]:
    if slow:
        return GatheredAttention
    if device.type == "cpu":
        from cotbench.models.local.attention.cpu import CpuAttention

        return CpuAttention
    from cotbench.models.local.attention.gpu import TritonAttention

    return TritonAttention


def why_no_kernel_apart(heads: Heads, capped: bool, device: str, dtype: str) -> str | None:
    """Why the Triton kernel cannot run on a device other than a CPU, or None if it can.

    The trial has a process of its own, as after an error on a GPU that process cannot use it.
    """
    if (kind := torch.device(device).type) not in _TRITON_DEVICES:
        return f"there is no kernel for {kind}"
    if not find_spec("triton"):
        return "Triton is not installed"
    command = [sys.executable, "-P", "-m", __name__, json.dumps([heads, capped, device, dtype])]
    try:
        done = subprocess.run(command, capture_output=True, check=True, timeout=_PATIENCE)
    except subprocess.SubprocessError as error:
        return f"the Triton kernel's trial crashed or hung ({type(error).__name__})"
    return done.stdout.decode(errors="replace").rpartition(_REASON)[2].strip() or None


def why_no_kernel(
    heads: Heads, capped: bool, device: torch.device, dtype: torch.dtype
) -> str | None:
    # Scores of about 3 make the weights uneven, and a cap of 4 bites, whatever the model's own are.
    scoring = Scoring(3 / heads[2] ** 0.5, None, 4.0 if capped else None)
    small = AttentionShape(*heads, [scoring, scoring._replace(window=_WINDOW)])
    try:
        from cotbench.models.local.attention.gpu import TritonAttention

        kernel_output = trial(TritonAttention(small, device, dtype))
        gap = float((kernel_output - trial(GatheredAttention(small, device, dtype))).abs().max())
    except Exception as error:  # A compiler can fail in any way.
        cause = str(error).strip().split("\n")[-1]
        if not Path(sysconfig.get_path("include"), "Python.h").is_file():
            cause = f"Python.h is missing, which a package such as python3-dev has. {cause}"
        return f"the Triton kernel's trial failed ({type(error).__name__}: {cause:.200})"
    if gap <= _TOLERANCES[dtype]:
        return None
    return f"the Triton kernel's values were off by {gap:.2g} in a trial"


def trial(attention: PagedAttention) -> Tensor:
    """Run two fixed steps of attention, and return their outputs.

    The first reads prompts over scattered pages. In the second the rows go on, one of them from
    another's pages.
    """
    random, shape = torch.Generator().manual_seed(0), attention.shape
    pages = [array("i", numbers) for numbers in ([9, 3, 8, 4, 7], [1], [2], [9, 3, 8, 5, 6])]
    attention.reserve(9, 9)
    outputs = []
    for cached, counts in [((0, 0, 0), (140, 9, 1)), ((140, 9, 1, 96), (1, 3, 2, 40))]:
        attention.prepare(StepLayout(pages[: len(counts)], cached, counts, attention.page_size))
        size = (sum(counts), shape.heads + 2 * shape.key_heads, shape.width)
        projected = (
            torch.randn(size, generator=random).to(attention.dtype).float().to(attention.device)
        )
        outputs += [attention.attend(layer, projected) for layer in range(len(shape.scorings))]
    return torch.cat(outputs).float()


if __name__ == "__main__":
    heads, capped, device, dtype = json.loads(sys.argv[1])
    reason = why_no_kernel(heads, capped, torch.device(device), getattr(torch, dtype))
    print(_REASON, reason or "")
