"""Exact means over all subsets of k among n samples."""

from functools import lru_cache
from math import comb

import numpy as np

from cotbench.stats.interval import Values


def chance_of_any(right: int, n: int, k: int) -> float:
    """The chance that any of k samples is right, which is pass@k (Chen et al. 2021)."""
    return 1 - comb(n - right, k) / comb(n, k)


@lru_cache(1 << 14)
def chance_to_win(supporters: int, rivals: tuple[int, ...], n: int, k: int) -> float:
    """The chance that an answer wins a vote among k of the n samples.

    `supporters` samples give that answer, and `rivals` has the count of each other answer. Samples
    without an answer do not vote.

    If each sample is kept with a chance of k / n, the answers' votes are independent. Given that k
    were kept, that is a random subset.
    """
    from scipy.signal import convolve2d

    chance = 0.0
    for votes in range(1, min(supporters, k) + 1):
        threats = [rival for rival in rivals if rival >= votes and 2 * votes <= k]
        # Rows count the rivals that tie, and columns the samples kept.
        ways = _kept_distribution(n - supporters - sum(threats), k / n)[None, : k - votes + 1]
        for kept in (_kept_distribution(rival, k / n) for rival in threats):
            fewer_or_tied = np.zeros((2, votes + 1))
            fewer_or_tied[0, :votes], fewer_or_tied[1, votes] = kept[:votes], kept[votes]
            ways = convolve2d(ways, fewer_or_tied)[: k // votes, : k - votes + 1]
        if ways.shape[1] > k - votes:
            chance += (
                _kept_distribution(supporters, k / n)[votes]
                * (ways[:, -1] / np.arange(1, len(ways) + 1)).sum()
            )
    return round(float(chance / _kept_distribution(n, k / n)[k]), 12)


@lru_cache(1 << 12)
def _kept_distribution(samples: int, share: float) -> Values:
    from scipy.stats import binom

    return np.asarray(binom.pmf(np.arange(samples + 1), samples, share))
