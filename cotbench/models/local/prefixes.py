"""Finding the prefixes that a set of prompts should share."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

# A prefix takes an attention call of its own at every step, so it must save this many tokens.
_OVERHEAD = 64


class _Grouping(NamedTuple):
    saving: int
    groups: list[tuple[int, int, int]]  # start and stop in sorted order, and the shared length


def shared_prefix_lengths(prompts: Sequence[list[int]]) -> list[int]:
    """For each prompt, the length of the prefix that it shares, or 0.

    In sorted order, prompts with a common prefix are neighbours. Runs of neighbours are merged
    from the longest common prefix down, and a run shares one prefix if that saves more than its
    parts save apart. A prompt's last token is never shared: it yields the first logits.
    """
    order = sorted(range(len(prompts)), key=prompts.__getitem__)
    common = [_common_length(prompts[a], prompts[b]) for a, b in pairwise(order)]
    stop_of = {i: i + 1 for i in range(len(order))}
    start_of = {i + 1: i for i in range(len(order))}
    best = {i: _Grouping(0, []) for i in range(len(order))}
    for gap in sorted(range(len(common)), key=lambda gap: -common[gap]):
        start, stop = start_of.pop(gap + 1), stop_of.pop(gap + 1)
        stop_of[start], start_of[stop] = stop, start
        left, right = best[start], best.pop(gap + 1)
        together = (stop - start - 1) * common[gap] - _OVERHEAD
        if together > left.saving + right.saving:
            best[start] = _Grouping(together, [(start, stop, common[gap])])
        else:
            best[start] = _Grouping(left.saving + right.saving, left.groups + right.groups)
    lengths = [0] * len(prompts)
    for start, stop, length in best[0].groups if prompts else []:
        for index in order[start:stop]:
            lengths[index] = length
    return lengths


def _common_length(first: list[int], second: list[int]) -> int:
    length = min(len(first), len(second)) - 1
    differences = np.flatnonzero(np.asarray(first[:length]) != np.asarray(second[:length]))
    return int(differences[0]) if len(differences) else length
