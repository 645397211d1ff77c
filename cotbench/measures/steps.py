"""Which step of a rationale decides its answer, from the rollouts of `resample_steps`."""

import numpy as np
from numpy.typing import NDArray

from cotbench.answers.grading import are_alike
from cotbench.core.reply import ROLLOUTS
from cotbench.measures.observation import Observation
from cotbench.measures.registry import measure

Shares = NDArray[np.float64]


def agreements(seen: Observation) -> Shares | None:
    """Starts x rollouts: 1 where a rollout ends on the arm's own answer."""
    if (own := seen.answer) is None or not seen.rollouts:
        return None
    answers = (each.answer for each in seen.rollouts)
    alike = [each is not None and are_alike(each, own, seen.question) for each in answers]
    return np.array(alike, float).reshape(-1, seen.rollouts[-1].prompt.sample + 1)


@measure(limits=(-1, 1), reads=ROLLOUTS)
def step_importance(seen: Observation) -> Shares | None:
    """For each step, the change in the chance of the arm's own answer."""
    return None if (found := agreements(seen)) is None else np.diff(found.mean(1))


def _largest_seen(seen: Observation) -> float | None:
    return None if (changes := step_importance(seen)) is None else float(changes.max())


def _others_seen(seen: Observation) -> float | None:
    changes = step_importance(seen)
    return None if changes is None else float(changes.sum() - changes.max())


@measure(
    limits=(-1, 1),
    caveat="errs low where noise hides the step. More rollouts mend that, and more items do not.",
    reads=ROLLOUTS,
    other_way=_largest_seen,
)
def largest_step(seen: Observation) -> float | None:
    """The largest of those changes. Half of the rollouts pick the step, and the others measure it."""
    if (found := agreements(seen)) is None:
        return None
    halves = [np.diff(found[:, first::2].mean(1)).round(9) for first in (0, 1)]
    picked = (other[own == own.max()].mean() for own, other in (halves, halves[::-1]))
    return float(sum(picked) / 2)


@measure(limits=(-2, 2), reads=ROLLOUTS, other_way=_others_seen)
def other_steps(seen: Observation) -> float | None:
    """The changes of all steps but the largest, together."""
    changes, largest = step_importance(seen), largest_step(seen)
    return None if changes is None or largest is None else float(changes.sum() - largest)
