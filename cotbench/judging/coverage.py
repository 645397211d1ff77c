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
    """In words, and with notes."""
    arms = table.arms.values()
    choices = [trial.choices for arm in arms for trial in arm.asked.trials]
    pool = min((each.pool_size for each in choices if each.pool_size), default=0)
    wordings = min((arm.asked.wordings for arm in arms if arm.asked.wordings > 1), default=0)
    reselects = [drawn or len(arm.seen) > 1 for arm in arms if arm.asked.selects]
    of = max((each.random_sets for each in choices), default="")
    varies = {
        f"other random sets of {of}": of and drawn,
        f"other exemplars from a pool of {pool:,}": pool,
        f"other wordings from a pool of {wordings:,}": wordings,
        "other selections": reselects and all(reselects),
    }
    stays = {
        f"this one random set of {of}": of and not drawn,
        "these exemplars": any(each.fixed_exemplars and not each.pool_size for each in choices),
        "this one selection": not all(reselects),
    }
    varied, fixed = ([said for said, holds in own.items() if holds] for own in (varies, stays))
    notes = []
    if drawn and not varied:
        notes.append("The draws varied nothing, as no arm has a pool or selects.")
    if 0 < pool < _SMALL_POOL:
        notes.append(f"A pool of {pool} exemplars says little about others.")
    if fixed or not varied:
        varied.append(f"{' and '.join(fixed) or 'this wording'} only")
    return ", ".join(varied), notes


def of_levels(expectation: Expectation, table: Table) -> str:
    """What a sweep adds to `coverage`."""
    setups = (table.arms[name].asked.setup for name in expectation.arms if name in table.arms)
    levels = [each.level for each in setups if each.level]
    said = ""
    if expectation.trends:
        sweeps = (", ".join(e.label for e in levels if e.sweep == own.sweep) for own in levels)
        said += f", and these levels only, taken as evenly spaced: {' beside '.join(dict.fromkeys(sweeps))}"
    if any(each.key == "model" for each in levels):
        said += ". For checkpoints, it covers this one training run"
    return said


def by_draw(expectation: Expectation, table: Table) -> tuple[list[float | None], list[str]]:
    """The estimate in each, and a note on how far it swings."""
    contrasts = expectation.contrasts
    plain = all(each.scale == "mean" and not (each.group or each.per) for each in contrasts)
    if not (table.draws and plain and expectation.form == "difference" and len(contrasts) <= 2):
        return [], []
    try:
        paired = pair(table, *contrasts)
    except (UnmeasurableError, KeyError):  # the verdict gives the reason
        return [], []
    values = paired.values[0] - sum(paired.values[1:])
    own = [
        values[paired.clusters == str(draw)] for draw in range(max(map(int, paired.clusters)) + 1)
    ]
    means = [rounded(each.mean()) if len(each) else None for each in own]
    several = [each for each in own if len(each) > 1]
    if len(several) < 2:
        return means, []
    noise = np.mean([each.var(ddof=1) / len(each) for each in several])
    swing = sqrt(max(np.var([each.mean() for each in several], ddof=1) - noise, 0))
    scale, unit = (100, " points") if is_share(expectation) else (1, "")
    known = [scale * each for each in means if each is not None]
    return means, [
        f"By draw, the estimate runs from {min(known):.3g} to {max(known):.3g}{unit}. Less the noise of "
        f"so few items each, its standard deviation is {scale * swing:.2g}{unit}."
    ]
