"""A band around a curve of many points, to describe it. Verdicts use `intervals`."""

from collections.abc import Sequence

import numpy as np

from cotbench.stats.interval import Labels, Values


def band(
    parts: Sequence[Values], clusters: Labels
) -> list[tuple[float, float | None, float | None]]:
    """At each point, the sum of the parts' means, with a 95% t interval over clusters.

    A part is items x points, with NaN in the rows of the items that it leaves out.
    """
    from scipy.special import stdtrit

    kept = np.any([np.isfinite(part[:, 0]) for part in parts], axis=0)
    index = np.unique_inverse(clusters[kept]).inverse_indices
    means, pulls = np.zeros(parts[0].shape[1]), np.zeros((index.max() + 1, parts[0].shape[1]))
    for part in (unfiltered[kept] for unfiltered in parts):
        means += (mean := np.nanmean(part, axis=0))
        np.add.at(pulls, index, np.nan_to_num(part - mean) / np.isfinite(part[:, 0]).sum())
    if (others := len(pulls) - 1) == 0:
        return [(mean, None, None) for mean in means.round(3).tolist()]
    half = stdtrit(others, 0.975) * np.sqrt((pulls**2).sum(0) * len(pulls) / others)
    return list(map(tuple, np.stack([means, means - half, means + half], 1).round(3).tolist()))
