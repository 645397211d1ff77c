"""Whether the effect in a slice of the items differs from that in the rest."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from cotbench.stats.interval import Labels, Values

Mask = NDArray[np.bool_]


def _p_value(effects: Values, clusters: NDArray[np.intp], inside: Mask, outside: Mask) -> float:
    """A t test by the larger of two variances, each of which is too small on some samples.

    The pooled one misses clusters and unequal spreads, and the clustered one misses rare values
    that a small slice happens to lack.
    """
    from scipy.special import stdtr

    units = min(len(np.unique(clusters[side])) for side in (inside, outside))
    if units < 2:
        return 1
    means, pulls = [], np.zeros(len(effects))
    for side, sign in ((inside, 1), (outside, -1)):
        means.append(effects[side].mean())
        pulls[side] = sign * (effects[side] - means[-1]) / side.sum()
    clustered = (np.bincount(clusters, pulls) ** 2).sum() * units / (units - 1)
    pooled = effects[inside | outside].var(ddof=1) * (1 / inside.sum() + 1 / outside.sum())
    if (variance := max(clustered, pooled)) < 1e-18:
        return 1
    return float(2 * stdtr(units - 1, -abs(means[0] - means[1]) / np.sqrt(variance)))


def differing(effects: Values, clusters: Labels, slices: Sequence[Mask], alpha: float) -> set[int]:
    """The places of the slices that differ from the rest. The slices share no item.

    One that differs is taken out of the rest, or it would make all the others differ too.
    """
    index, rest, found = (
        np.unique_inverse(clusters).inverse_indices,
        np.isfinite(effects),
        set[int](),
    )
    while others := [place for place in range(len(slices)) if place not in found]:
        # Of two slices that are each other's rest, the one with the larger effect is named.
        p, _, place = min(
            (
                float(f"{_p_value(effects, index, slices[place], rest & ~slices[place]):.6g}"),
                -abs(effects[slices[place]].mean()),
                place,
            )
            for place in others
        )
        if p > alpha:
            break
        found.add(place)
        rest = rest & ~slices[place]
    return found
