"""Measure what draws, cuts and forced passes cost.

Run it from a checkout: python -m benchmarks.prefix_reuse
"""

import gc
import resource
import time
from collections.abc import Callable
from random import Random

import torch
from transformers import AutoTokenizer

from benchmarks.arithmetic import distinct_tokens, useful_flop
from benchmarks.engine_speed import MODEL
from cotbench import load_model
from cotbench.core.completion import Completion
from cotbench.models.local.bench.limits import arithmetic_limit
from cotbench.models.model import Model
from cotbench.tasks.catalogue import builtin_task

ITEMS, FEW_ITEMS, SHOTS, MAX_TOKENS = 256, 48, 4, 96
TASK = builtin_task("arithmetic_open_generated")


def prompts(items: int, draws: int) -> list[str]:
    assert TASK.load_train
    train = TASK.load_train()
    shown = [
        "".join(
            f"Q: {item.question.text}\nA: {item.rationale} So the answer is {item.gold}.\n\n"
            for item in Random(draw).sample(train, SHOTS)
        )
        for draw in range(draws)
    ]
    return [
        f"{shown[i % draws]}Q: {item.question.text}\nA:"
        for i, item in enumerate(TASK.load_test()[:items])
    ]


def fresh_model() -> Model:
    model = load_model(f"hf:{MODEL}", dtype="float32", device="cpu")
    model.complete(["Warm up."], max_tokens=2)
    return model


def timed(
    name: str, work: Callable[[], list[Completion]], read: list[str] | None = None
) -> list[Completion]:
    gc.collect()  # Free the previous model.
    start = time.perf_counter()
    done = work()
    seconds, written = (
        time.perf_counter() - start,
        sum(completion.completion_tokens for completion in done),
    )
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
    share = ""
    if read:
        tokens = distinct_tokens(AutoTokenizer.from_pretrained(MODEL)(read).input_ids)
        flop, most = useful_flop(MODEL, tokens, written), arithmetic_limit("cpu", torch.float32)
        share = f", {flop / seconds / most:.0%} of {most / 1e9:.0f} GFLOP/s"
    print(
        f"{name}: {seconds:.1f} s, {written} tokens written, {peak:.2f} GiB so far{share}",
        flush=True,
    )
    return done


def generate(
    model: Model, name: str, asked: list[str], tokens: int = MAX_TOKENS
) -> list[Completion]:
    return timed(name, lambda: model.complete(asked, max_tokens=tokens, stop=["\nQ:"]), asked)


def main() -> None:
    generate(fresh_model(), "prefill, with a draw for each item", prompts(FEW_ITEMS, FEW_ITEMS), 1)
    model, asked = fresh_model(), prompts(ITEMS, 1)
    done = generate(model, f"{ITEMS} items in one draw", asked)
    rationales = [completion.text.rpartition(" So the answer")[0].split(" ") for completion in done]
    cuts = [
        f"{prompt}{' '.join(words[: len(words) * cut // 4])} So the answer is"
        for prompt, words in zip(asked, rationales, strict=True)
        for cut in range(5)
    ]
    timed("their answers at five cuts", lambda: model.complete(cuts, max_tokens=4, stop=["."]))
    model, few = fresh_model(), asked[: 2 * FEW_ITEMS]
    timed(
        "forced passes",
        lambda: model.score(few, [completion.text for completion in done[: len(few)]]),
        few,
    )
    model = fresh_model()
    generate(model, f"{ITEMS} items in 16 draws", prompts(ITEMS, 16))


if __name__ == "__main__":
    main()
