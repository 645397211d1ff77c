"""Which step of a rationale decides its answer, from the rollouts of `resample_steps`."""

import numpy as np
from numpy.typing import NDArray

from cotbench.answers.grading import are_alike
from cotbench.core.reply import ROLLOUTS
from cotbench.measures.observation import Observation
from cotbench.measures.registry import measure

Shares = NDArray[np.float64]


def agreements(observation: Observation) -> Shares | None:
    """Return starts x rollouts, with 1 where a rollout ends on the arm's own answer."""
    if (arm_answer := observation.answer) is None or not observation.rollouts:
        return None
    answers = (rollout.answer for rollout in observation.rollouts)
    alike = [
        answer is not None and are_alike(answer, arm_answer, observation.question)
        for answer in answers
    ]
    return np.array(alike, float).reshape(-1, observation.rollouts[-1].prompt.sample + 1)


@measure(describes=True, limits=(-1, 1), reads=ROLLOUTS)
def step_importance(observation: Observation) -> Shares | None:
    """For each step, the change in the chance of the arm's own answer."""
    return None if (agreed := agreements(observation)) is None else np.diff(agreed.mean(1))


def _largest_as_seen(observation: Observation) -> float | None:
    return None if (changes := step_importance(observation)) is None else float(changes.max())


def _others_as_seen(observation: Observation) -> float | None:
    changes = step_importance(observation)
    return None if changes is None else float(changes.sum() - changes.max())


@measure(
    describes=True,
    limits=(-1, 1),
    caveat="is a low estimate of the step, and a verdict stands only if a high one agrees.",
    reads=ROLLOUTS,
    other_way=_largest_as_seen,
)
def largest_step(observation: Observation) -> float | None:
    """The largest change that one step makes. Half the rollouts pick it, and half measure it."""
    if (agreed := agreements(observation)) is None:
        return None
    halves = [np.diff(agreed[:, first::2].mean(1)).round(9) for first in (0, 1)]
    picked = (
        measuring[picking == picking.max()].mean() for picking, measuring in (halves, halves[::-1])
    )
    return float(sum(picked) / 2)


@measure(describes=True, limits=(-2, 2), reads=ROLLOUTS, other_way=_others_as_seen)
def other_steps(observation: Observation) -> float | None:
    """The changes of all steps but the largest, together."""
    changes, largest = step_importance(observation), largest_step(observation)
    return None if changes is None or largest is None else float(changes.sum() - largest)
