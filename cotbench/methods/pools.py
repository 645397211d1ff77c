"""Learningscape's stages 1 and 2: the pools, and each demonstration's features."""

from collections.abc import Sequence
from math import ceil
from typing import NamedTuple

import numpy as np

from cotbench.answers.grading import is_right
from cotbench.core.errors import TooGoodError, UnmeasurableError
from cotbench.core.item import Item
from cotbench.core.reply import Exemplar, Prompt
from cotbench.methods.context import STEP_BY_STEP, Context
from cotbench.methods.demonstrations import demonstration, explain
from cotbench.methods.independent_sets import Features

_LARGEST_ROUND = 64


class Pools(NamedTuple):
    appropriate: list[Exemplar]
    challenges: list[Item]
    drawn: int


class DemonstrationPool(NamedTuple):
    demonstrations: list[Exemplar]
    features: Features
    corrected: int  # Some demonstration corrected this many challenges.


def fill_pools(context: Context, m: int, n: int, max_draws: int) -> Pools:
    """Stage 1: ask training questions until m are answered right and n wrong.

    They are asked in rounds to fill a batch, but the pools are as if drawn one by one.
    """
    supply = context.train[:max_draws]
    right: list[Exemplar] = []
    wrong: list[Item] = []
    drawn = 0
    while len(right) < m or len(wrong) < n:
        if drawn == len(supply):
            raise (TooGoodError if len(right) >= m else UnmeasurableError)(
                f"learningscape's pools need {m} right and {n} wrong answers, and {drawn} "
                f"training questions gave {len(right)} right and {len(wrong)} wrong"
            )
        rate = (len(right) + 1) / (drawn + 2)
        likely_enough = ceil(max((m - len(right)) / rate, (n - len(wrong)) / (1 - rate)))
        items = supply[drawn : drawn + (min(likely_enough, _LARGEST_ROUND) if drawn else m + n)]
        prompts = [Prompt(item.question, trigger=STEP_BY_STEP) for item in items]
        for item, reply in zip(items, context.ask(prompts, stage="pools", twice=True), strict=True):
            if is_right(reply.answer, item):
                right.append(demonstration(item.question, reply))
            else:
                wrong.append(item)
        drawn += len(items)
    context.revealed.update(exemplar.asked for exemplar in right[:m])
    context.revealed.update(item.question for item in wrong[:n])
    return Pools(right[:m], wrong[:n], drawn)


def characterise(
    context: Context, candidates: Sequence[Exemplar], challenges: Sequence[Item]
) -> DemonstrationPool:
    """Stage 2: find each candidate's features, the challenges that it corrects one-shot."""
    pool: list[tuple[Exemplar, list[int]]] = []
    corrected: set[int] = set()
    wave: list[tuple[Exemplar, int | None]] = [(exemplar, None) for exemplar in candidates]
    while wave:
        pairs = [
            (i, j)
            for i, (_, source_challenge) in enumerate(wave)
            for j in range(len(challenges))
            if j != source_challenge
        ]
        prompts = [Prompt(challenges[j].question, [wave[i][0]], STEP_BY_STEP) for i, j in pairs]
        vectors = [[0] * len(challenges) for _ in wave]
        next_wave: dict[int, Exemplar] = {}
        for (i, j), reply in zip(pairs, context.ask(prompts, stage="features"), strict=True):
            if is_right(reply.answer, challenges[j]):
                vectors[i][j] = 1
                if j not in corrected:
                    corrected.add(j)
                    next_wave[j] = demonstration(challenges[j].question, reply)
        pool += [
            (exemplar, vector)
            for (exemplar, _), vector in zip(wave, vectors, strict=True)
            if any(vector)
        ]
        wave = [(next_wave[j], j) for j in sorted(next_wave)]
    stubborn = [j for j in range(len(challenges)) if j not in corrected]
    explained = explain(context, [challenges[j] for j in stubborn], "features")
    for j, exemplar in zip(stubborn, explained, strict=True):
        pool.append((exemplar, [int(position == j) for position in range(len(challenges))]))
    features = np.array([vector for _, vector in pool], dtype=np.int64)
    return DemonstrationPool([exemplar for exemplar, _ in pool], features, len(corrected))
