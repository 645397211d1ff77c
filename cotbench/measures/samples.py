"""What any k of an arm's samples would have given."""

from cotbench.answers.grading import is_right
from cotbench.measures.observation import Observation
from cotbench.measures.registry import FAMILIES
from cotbench.stats.subsets import chance_of_any, chance_to_win


def pass_at(observation: Observation, k: int) -> float | None:
    """The chance that any of K of the arm's samples is right."""
    if k > len(observation.samples) or observation.question.is_free:
        return None
    right = sum(is_right(sample.answer, observation.item) for sample in observation.samples)
    return chance_of_any(right, len(observation.samples), k)


def vote_at(observation: Observation, k: int) -> float | None:
    """The chance that the vote among K of the arm's samples is right. A tie shares its credit."""
    if k > len(observation.samples) or observation.question.is_free:
        return None
    groups, chance = observation.answer_groups, 0.0
    for group in groups:
        if right := sum(is_right(answer, observation.item) for answer in group):
            rivals = tuple(sorted(len(rival) for rival in groups if rival is not group))
            chance += (
                right / len(group) * chance_to_win(len(group), rivals, len(observation.samples), k)
            )
    return chance


FAMILIES.update(pass_at_K=pass_at, vote_at_K=vote_at)
