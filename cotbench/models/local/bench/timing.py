"""Timing the engine and transformers' `generate` on the same tokens."""

import time
from collections.abc import Callable
from itertools import pairwise
from random import Random
from statistics import median
from string import ascii_lowercase
from typing import Any, NamedTuple

import torch
from transformers import GenerationConfig

from cotbench.core.errors import CotbenchError
from cotbench.core.request import Request
from cotbench.models.local.generation import Generation
from cotbench.models.local.loading import LoadedModel

_SECONDS = 2  # A prefill is repeated for this long.


class Workload(NamedTuple):
    rows: int
    prompt_tokens: int  # This is for each row. No two rows share a prefix.
    steps: int = 0  # These are steps of decoding. With none, the prefill is what is timed.

    @property
    def tokens(self) -> int:
        """The number of tokens that are processed in the time that is measured."""
        return self.rows * (1 if self.steps else self.prompt_tokens)

    def __str__(self) -> str:
        rows = f"{self.rows} row{'' if self.rows == 1 else 's'}"
        return f"decode, {rows}" if self.steps else f"prefill, {rows} of {self.prompt_tokens}"


def time_the_engine(model: LoadedModel, load: Workload, random: Random) -> float:
    """The median seconds of a whole prefill, or of one step of decoding."""

    def steps() -> list[float]:
        prompts = [_prompt(model, load.prompt_tokens, random) for _ in range(load.rows)]
        # The first rows decode while the last are read, and must outlast that.
        early = load.rows * load.prompt_tokens // (model.room.prompt_tokens or 1 << 30)
        tokens = load.steps + early + 1 if load.steps else 1
        # Each mark has a time, and whether the next step counts.
        marks = [(time.perf_counter(), not load.steps)]

        def mark(rows: list[Generation]) -> None:
            decoding = all(len(r.tokens) > r.prompt_length and not r.done for r in rows)
            marks.append((time.perf_counter(), decoding or not load.steps))

        model.drive([Request(prompt, tokens) for prompt in prompts], mark)
        if seconds := [end - start for (start, counts), (end, _) in pairwise(marks) if counts]:
            return seconds
        raise CotbenchError(f"{load.rows} rows do not fit the memory at once. Lower max_batch.")

    return _median_seconds(steps, load)


def _prompt(model: LoadedModel, tokens: int, random: Random) -> str:
    vocabulary = model.vocabulary
    text = " ".join("".join(random.choices(ascii_lowercase, k=4)) for _ in range(tokens))
    return vocabulary.decode(vocabulary.encode(Request(text, 1)).tokens[:tokens])


class _Clock:
    """A streamer that notes the time when `generate` gives it the prompt or a step's tokens."""

    def __init__(self) -> None:
        self.times: list[float] = []

    def put(self, tokens: torch.Tensor) -> None:
        self.times.append(time.perf_counter())

    def end(self) -> None:
        pass


def time_generate(model: Any, load: Workload) -> float:
    size = load.rows, load.prompt_tokens
    tokens = torch.randint(model.config.get_text_config().vocab_size, size, device=model.device)
    # This config has no end token and none of the checkpoint's penalties.
    model.generation_config = GenerationConfig(
        max_new_tokens=load.steps + 1, do_sample=False, use_cache=True, pad_token_id=0
    )

    def steps() -> list[float]:
        clock = _Clock()
        model.generate(tokens, attention_mask=torch.ones_like(tokens), streamer=clock)
        seconds = [later - earlier for earlier, later in pairwise(clock.times)]
        return seconds[1:] if load.steps else seconds

    return _median_seconds(steps, load)


def _median_seconds(steps: Callable[[], list[float]], load: Workload) -> float:
    if load.steps:
        return median(steps())
    steps()  # The first run may compile, or grow the cache.
    totals = [sum(steps())]
    while sum(totals) < _SECONDS and len(totals) < 20:
        totals.append(sum(steps()))
    return median(totals)
