"""What a verdict holds for, besides other items of its task."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import sqrt

import numpy as np

from cotbench.core.claim import Draws
from cotbench.core.errors import UnmeasurableError
from cotbench.core.expectation import Expectation
from cotbench.core.results import rounded
from cotbench.core.transcript import Transcript
from cotbench.judging.measurements import Measurements
from cotbench.judging.pairing import pair
from cotbench.judging.replay import Replay
from cotbench.measures.limits import is_share

_SMALL_POOL = 24


@dataclass(frozen=True)
class Coverage:
    covers: str = ""
    draws: Draws | None = None
    draw_of_items: list[int] | None = None
    by_draw: Sequence[float | None] = ()
    notes: Sequence[str] = ()


def coverage(transcript: Transcript, replayed: Replay, measurements: Measurements) -> Coverage:
    arms, drawn = list(replayed.arms.values()), transcript.draws is not None
    trials = [trial for arm in arms for trial in arm.asked.trials]
    pools = [trial.pool for trial in trials if trial.pool]
    wordings = [arm.asked.wordings for arm in arms if arm.asked.wordings > 1]
    reselects = [drawn or len(arm.observations) > 1 for arm in arms if arm.asked.selects]
    random_sets = any(trial.random_sets for trial in trials)
    varied = [
        *["other random sets of neurons"] * (random_sets and drawn),
        *([f"other exemplars from a pool of {min(pools):,}"] if pools else []),
        *([f"other wordings from a pool of {min(wordings):,}"] if wordings else []),
        *(["other selections"] if reselects and all(reselects) else []),
    ]
    fixed = [
        *["this one random set of neurons"] * (random_sets and not drawn),
        *(["these exemplars"] if any(t.fixed_exemplars and not t.pool for t in trials) else []),
        *(["this one selection"] if not all(reselects) else []),
    ]
    only = f"{' and '.join(fixed or ['this wording'] * (not varied))} only"
    covers = ", ".join([*varied, *[only] * bool(fixed or not varied)])
    notes = []
    if drawn and not varied:
        notes.append("The draws varied nothing, as no arm has a pool or selects.")
    if pools and min(pools) < _SMALL_POOL:
        notes.append(f"A pool of {min(pools)} exemplars says little about others.")
    by_draw, swing = _by_draw(transcript.claim.expectation, measurements)
    return Coverage(covers, transcript.draws, replayed.draws, by_draw, [*notes, *swing])


def _by_draw(
    expectation: Expectation, measurements: Measurements
) -> tuple[list[float | None], list[str]]:
    quantities = expectation.quantities
    plain = expectation.form == "difference" and len(quantities) <= 2
    plain = plain and all(q.group is None and q.kind in ("mean", "difference") for q in quantities)
    if not (measurements.by_draw and plain):
        return [], []
    try:
        paired = pair(measurements, *quantities)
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
