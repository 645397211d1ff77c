"""Show what the quick gate makes of noisy weights.

From a checkout: python -m benchmarks.noisy_gate 0.05 [PYTEST OPTIONS]
"""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import torch
from safetensors.torch import load_file, save_file

from benchmarks.engine_speed import MODEL
from cotbench.core.results import Results
from cotbench.files.results import read_results
from cotbench.judging.gate import Baseline, Gate
from cotbench.models.checkpoint import find_checkpoint
from cotbench.models.registry import DEFAULT_MODEL

MEASURE = "gold_probability"


def save_noisy(folder: Path, noise: float) -> None:
    """Each layer's matrices get Gaussian noise, as a share of their own standard deviation."""
    shutil.copytree(find_checkpoint(MODEL).folder, folder)
    weights, random = load_file(folder / "model.safetensors"), torch.Generator().manual_seed(0)
    for name, weight in sorted(weights.items()):
        if name.endswith("_proj.weight"):
            added = noise * weight.float().std() * torch.randn(weight.shape, generator=random)
            weights[name] = (weight + added).to(weight.dtype)
    save_file(weights, folder / "model.safetensors", {"format": "pt"})


def quick_run(folder: Path, model: str, *options: str) -> Results:
    run = ["suites", "--quick", "--limit=32", f"--gate-measure={MEASURE}", f"--model={model}"]
    subprocess.run(
        [sys.executable, "-m", "pytest", *run, f"--report-dir={folder}", *options],
        stdout=sys.stderr,
    )
    return read_results(folder / "results.json")


def main(noise: str, *options: str) -> None:
    with tempfile.TemporaryDirectory() as name:
        save_noisy(model := Path(name, "noisy"), float(noise))
        clean = quick_run(Path(name), DEFAULT_MODEL, *options)
        results = quick_run(Path(name), f"hf:{model}", f"--store={name}", *options)
    for measures in ([], [MEASURE]):
        found = Baseline(clean, ["hf:noisy"], Gate(gate_measure=measures)).compare(results)
        changes = "; ".join(
            f"{c.measure} {c.old:.1%} to {c.new:.1%}" for c in found.pooled["hf:noisy"]
        )
        print(
            f"noise {noise}, with {measures}: {'; '.join(found.failures) or 'passed'} ({changes})"
        )


if __name__ == "__main__":
    main(*sys.argv[1:])
