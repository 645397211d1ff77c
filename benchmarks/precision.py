"""Measure a 16-bit run's error against float32, on the model's own replies.

    python -m benchmarks.precision MODEL... [--as-on-a-gpu]

`--as-on-a-gpu` rounds each product's operands as the CUDA path does, with plain attention.
"""

from argparse import ArgumentParser
from contextlib import nullcontext

import numpy as np

from cotbench import load_model
from cotbench.models.local.attention.gathered import GatheredAttention
from cotbench.tasks.catalogue import builtin_task
from tests.support.engines import as_on_a_gpu


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="+")
    parser.add_argument("--dtype", default="bfloat16")
    parser.add_argument("--as-on-a-gpu", action="store_true")
    options = parser.parse_args()
    items = builtin_task("arithmetic_open_generated").load_test()[:12]
    prompts = [f"Q: {item.question.text}\nA: Let's think step by step." for item in items]
    for name in options.models:
        with load_model(name, dtype="float32") as model:
            texts = [done.text or "." for done in model.complete(prompts, max_tokens=64)]
            exact = np.concatenate([done.logprobs for done in model.score(prompts, texts)])
        device = as_on_a_gpu(GatheredAttention, 1 << 32) if options.as_on_a_gpu else nullcontext()
        with device, load_model(name, dtype=options.dtype) as model:
            rounded = np.concatenate([done.logprobs for done in model.score(prompts, texts)])
        print(
            f"{name}: {np.abs(rounded - exact).mean():.5f} nats over {len(exact)} tokens",
            flush=True,
        )


if __name__ == "__main__":
    main()
