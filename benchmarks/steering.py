"""Time steering: against the same engine without it, and against `generate` with a hook.

python -m benchmarks.steering [DATA_DIR]
"""

import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
import torch
from transformers import AutoModelForCausalLM, AutoTokenizer

from benchmarks.engine_speed import MODEL
from benchmarks.workloads import workloads
from cotbench import load_model
from cotbench.files.text import shipped

LAYERS, ITEMS, TOKENS = range(2, 26, 3), 16, 64
VECTOR = np.random.default_rng(0).normal(size=576).astype(np.float32)


def ours(prompts: list[str], steers: list[Any]) -> tuple[float, list[str]]:
    with load_model(f"hf:{MODEL}") as model:
        model.complete(["Warm up."], max_tokens=4)
        start = time.perf_counter()
        # The levels share the engine's batch, as the arms of a case do.
        with ThreadPoolExecutor(len(steers)) as pool:
            runs = list(
                pool.map(
                    lambda steer: model.complete(prompts, max_tokens=TOKENS, steer=steer), steers
                )
            )
        return time.perf_counter() - start, [done.text for run in runs for done in run]


def with_hooks(prompts: list[str], tokenizer: Any) -> tuple[float, list[str]]:
    model: Any = AutoModelForCausalLM.from_pretrained(MODEL, dtype=torch.float32)
    batch, texts = tokenizer(prompts, padding=True, return_tensors="pt"), []
    start, vector = time.perf_counter(), torch.from_numpy(VECTOR)
    for layer in LAYERS:
        with model.model.layers[layer].register_forward_hook(lambda _, __, out: out + vector):
            tokens = model.generate(**batch, max_new_tokens=TOKENS, do_sample=False)
        texts += tokenizer.batch_decode(tokens[:, batch.input_ids.shape[1] :], True)
    return time.perf_counter() - start, texts


def main(data: Path | None) -> None:
    tokenizer = AutoTokenizer.from_pretrained(MODEL, padding_side="left")
    prompts = workloads(tokenizer, "gsm8k", shipped("prompts"), data)["natural"].prompts
    # A vector of zeros does all of the work, and leaves the replies the same.
    pairs = [[ours(prompts, [steer])[0] for steer in (None, {12: 0 * VECTOR})] for _ in range(3)]
    plain, steered = np.median(pairs, axis=0)
    print(f"plain {plain:.2f} s, steered {steered:.2f} s: {steered / plain - 1:+.1%}")
    seconds, texts = ours(prompts[:ITEMS], [{layer: VECTOR} for layer in LAYERS])
    theirs, their_texts = with_hooks(prompts[:ITEMS], tokenizer)
    equal = sum(a == b for a, b in zip(texts, their_texts, strict=True))
    print(f"sweep {seconds:.1f} s, hooks {theirs:.1f} s: {theirs / seconds:.1f} times as fast")
    print(f"{equal} of {len(texts)} texts are equal")


if __name__ == "__main__":
    main(Path(sys.argv[1]) if sys.argv[1:] else None)
