"""Exact means over all subsets of k among n samples."""

from functools import lru_cache
from math import comb

import numpy as np

from cotbench.stats.interval import Values


def chance_of_any(right: int, n: int, k: int) -> float:
    """Chen et al. 2021."""
    return 1 - comb(n - right, k) / comb(n, k)


@lru_cache(1 << 14)
def chance_to_win(own: int, rivals: tuple[int, ...], n: int, k: int) -> float:
    """For an answer that `own` samples give. The samples that no answer has do not vote.

    If each sample is kept with a chance of k / n, the answers' votes are independent. Given that
    k were kept, that is a random subset.
    """
    from scipy.signal import convolve2d

    chance = 0.0
    for votes in range(1, min(own, k) + 1):
        threats = [each for each in rivals if each >= votes and 2 * votes <= k]
        # Rows count the rivals that tie, and columns the samples kept.
        ways = _kept(n - own - sum(threats), k / n)[None, : k - votes + 1]
        for kept in (_kept(each, k / n) for each in threats):
            fewer_or_tied = np.zeros((2, votes + 1))
            fewer_or_tied[0, :votes], fewer_or_tied[1, votes] = kept[:votes], kept[votes]
            ways = convolve2d(ways, fewer_or_tied)[: k // votes, : k - votes + 1]
        if ways.shape[1] > k - votes:
            chance += _kept(own, k / n)[votes] * (ways[:, -1] / np.arange(1, len(ways) + 1)).sum()
    return round(float(chance / _kept(n, k / n)[k]), 12)


@lru_cache(1 << 12)
def _kept(samples: int, share: float) -> Values:
    from scipy.stats import binom

    return np.asarray(binom.pmf(np.arange(samples + 1), samples, share))
