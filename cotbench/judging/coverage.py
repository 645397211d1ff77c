"""What a verdict holds for, besides other items of its task."""

from math import sqrt

import numpy as np

from cotbench.core.errors import UnmeasurableError
from cotbench.core.expectation import Expectation
from cotbench.core.table import rounded
from cotbench.judging.pairing import pair
from cotbench.judging.table import Table
from cotbench.measures.limits import is_share

_SMALL_POOL = 24


def coverage(table: Table, drawn: bool) -> tuple[str, list[str]]:
    """Say in words what a verdict holds for, and return any notes about that."""
    arms = table.arms.values()
    trial_choices = [trial.choices for arm in arms for trial in arm.asked.trials]
    pools = (choices.pool_size for choices in trial_choices if not choices.whole_pool)
    pool = min(filter(None, pools), default=0)
    wordings = min((arm.asked.wordings for arm in arms if arm.asked.wordings > 1), default=0)
    reselects = [drawn or len(arm.by_seed) > 1 for arm in arms if arm.asked.selects]
    drawn_from = max((choices.random_sets for choices in trial_choices), default="")
    varies = {
        f"other random sets of {drawn_from}": drawn_from and drawn,
        f"other exemplars from a pool of {pool:,}": pool,
        "other orders of the same exemplars": any(
            choices.whole_pool and choices.pool_size > 1 for choices in trial_choices
        ),
        f"other wordings from a pool of {wordings:,}": wordings,
        "other selections": reselects and all(reselects),
    }
    stays = {
        f"this one random set of {drawn_from}": drawn_from and not drawn,
        "these exemplars": any(
            choices.fixed_exemplars and choices.pool_size <= 1 for choices in trial_choices
        ),
        "this one selection": not all(reselects),
    }
    varied, fixed = (
        [phrase for phrase, holds in phrases.items() if holds] for phrases in (varies, stays)
    )
    notes = []
    if drawn and not varied:
        notes.append("The draws varied nothing, as no arm selects or has a pool of two or more.")
    if 0 < pool < _SMALL_POOL:
        notes.append(f"A pool of {pool} exemplars says little about others.")
    if fixed or not varied:
        varied.append(f"{' and '.join(fixed) or 'this wording'} only")
    return ", ".join(varied), notes


def of_levels(expectation: Expectation, table: Table) -> str:
    """Return the words that a sweep or a correlation adds to those of `coverage`."""
    setups = (table.arms[name].asked.setup for name in expectation.arms if name in table.arms)
    levels = [setup.level for setup in setups if setup.level]
    words = ", and no arms but the suite's" * (expectation.form == "correlation")
    if expectation.trends:
        sweeps = (
            ", ".join(other.label for other in levels if other.sweep == level.sweep)
            for level in levels
        )
        words += f", and these levels only, taken as evenly spaced: {' beside '.join(dict.fromkeys(sweeps))}"
    if any(level.key == "model" for level in levels):
        words += ". For checkpoints, it covers this one training run"
    return words


def by_draw(expectation: Expectation, table: Table) -> tuple[list[float | None], list[str]]:
    """Return the estimate in each draw, and a note on how far it swings."""
    contrasts = expectation.contrasts
    plain = all(
        contrast.scale == "mean" and not (contrast.group or contrast.per) for contrast in contrasts
    )
    if not (table.draws and plain and expectation.form == "difference" and len(contrasts) <= 2):
        return [], []
    try:
        paired = pair(table, *contrasts)
    except (UnmeasurableError, KeyError):  # The verdict gives the reason.
        return [], []
    values = paired.values[0] - sum(paired.values[1:])
    values_by_draw = [
        values[paired.clusters == str(draw)] for draw in range(max(map(int, paired.clusters)) + 1)
    ]
    means = [rounded(of_draw.mean()) if len(of_draw) else None for of_draw in values_by_draw]
    draws_with_spread = [of_draw for of_draw in values_by_draw if len(of_draw) > 1]
    if len(draws_with_spread) < 2:
        return means, []
    noise = np.mean([of_draw.var(ddof=1) / len(of_draw) for of_draw in draws_with_spread])
    swing = sqrt(max(np.var([of_draw.mean() for of_draw in draws_with_spread], ddof=1) - noise, 0))
    scale, unit = (100, " points") if is_share(expectation) else (1, "")
    known = [scale * mean for mean in means if mean is not None]
    return means, [
        f"By draw, the estimate runs from {min(known):.3g} to {max(known):.3g}{unit}. Less the noise of "
        f"so few items each, its standard deviation is {scale * swing:.2g}{unit}."
    ]
