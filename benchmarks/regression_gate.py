"""Show what `suites/regression` makes of changed copies of a real model.

    python -m benchmarks.regression_gate FOLDER [CHANGE...]

FOLDER keeps the store and the reports. The changes that llama.cpp serves need it on the PATH.
"""

import shutil
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import partial
from pathlib import Path
from statistics import fmean
from tempfile import TemporaryDirectory

import torch
from safetensors.torch import load_file, save_file

from benchmarks.engine_speed import MODEL
from cotbench.files.results import read_results
from cotbench.judging.gate import Baseline, Gate
from cotbench.models.checkpoint import find_checkpoint
from cotbench.models.registry import DEFAULT_MODEL
from tests.support.llama_server import llama_server

# This is Zephyr's layout, which SmolLM2 was not trained on.
WRONG_TEMPLATE = (
    "{% for m in messages %}<|{{ m.role }}|>\n{{ m.content }}{{ eos_token }}\n{% endfor %}"
    "{% if add_generation_prompt %}<|assistant|>\n{% endif %}"
)


@contextmanager
def noisy(noise: float, folder: Path) -> Iterator[list[str]]:
    """Each layer's matrices get Gaussian noise, as a share of their own standard deviation."""
    shutil.copytree(find_checkpoint(MODEL).folder, copy := folder / "noisy")
    weights, random = load_file(copy / "model.safetensors"), torch.Generator().manual_seed(0)
    for name, weight in sorted(weights.items()):
        if name.endswith("_proj.weight"):
            added = noise * weight.float().std() * torch.randn(weight.shape, generator=random)
            weights[name] = (weight + added).to(weight.dtype)
    save_file(weights, copy / "model.safetensors", {"format": "pt"})
    yield [f"--model=hf:{copy}"]


@contextmanager
def wrong_template(folder: Path) -> Iterator[list[str]]:
    shutil.copytree(find_checkpoint(MODEL).folder, copy := folder / "templated")
    (copy / "chat_template.jinja").write_text(WRONG_TEMPLATE)
    yield [f"--model=hf:{copy}"]


@contextmanager
def served(quantisation: str, folder: Path) -> Iterator[list[str]]:
    with llama_server(MODEL, folder, quantisation, "-c 16384 -np 8 -t 2 --cache-ram 0") as address:
        yield [f"--model=openai/{quantisation}", f"--api-base={address}"]


CHANGES: dict[str, Callable[[Path], AbstractContextManager[list[str]]]] = {
    "Q8_0": partial(served, "Q8_0"),
    "Q4_0": partial(served, "Q4_0"),
    "noise-4": partial(noisy, 0.04),
    "template": wrong_template,
    "itself": lambda folder: nullcontext([f"--model={DEFAULT_MODEL}", "--fresh"]),
}


def run(folder: Path, name: str, *options: str) -> Path:
    if not (results := folder / name / "results.json").exists():
        places = [f"--store={folder / 'store'}", f"--report-dir={folder / name}"]
        command = [sys.executable, "-m", "pytest", "suites/regression", "-n4", *places, *options]
        subprocess.run(command, stdout=sys.stderr)
    return results


def main(folder: Path, *names: str) -> None:
    baseline = run(folder, "base", f"--model={DEFAULT_MODEL}")
    for name in names or CHANGES:
        with TemporaryDirectory() as scratch, CHANGES[name](Path(scratch)) as options:
            new = read_results(run(folder, name, *options, f"--baseline={baseline}"))
        model = new.cases[0].model
        found = Baseline(read_results(baseline), [model], Gate()).compare(new)
        (change,) = found.overall[model]
        size, low, high = (100 * end for end in change.interval)
        flipped = fmean(change.pairs.old != change.pairs.new)
        outcome = "; ".join(found.failures) or "passed"
        print(f"{name}: {size:+.1f} ({low:+.1f} to {high:+.1f}), {flipped:.1%} flipped: {outcome}")


if __name__ == "__main__":
    main(Path(sys.argv[1]), *sys.argv[2:])
