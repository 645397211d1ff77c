"""What any k of an arm's samples would have given."""

from cotbench.answers.grading import is_right
from cotbench.measures.observation import Observation
from cotbench.measures.registry import FAMILIES
from cotbench.stats.subsets import chance_of_any, chance_to_win


def pass_at(seen: Observation, k: int) -> float | None:
    """The chance that any of K of the arm's samples is right."""
    if k > len(seen.samples) or seen.question.is_free:
        return None
    right = sum(is_right(each.answer, seen.item) for each in seen.samples)
    return chance_of_any(right, len(seen.samples), k)


def vote_at(seen: Observation, k: int) -> float | None:
    """The chance that the vote among K of the arm's samples is right. A tie shares its credit."""
    if k > len(seen.samples) or seen.question.is_free:
        return None
    groups, chance = seen.answer_groups, 0.0
    for own in groups:
        if right := sum(is_right(answer, seen.item) for answer in own):
            rivals = tuple(sorted(len(each) for each in groups if each is not own))
            chance += right / len(own) * chance_to_win(len(own), rivals, len(seen.samples), k)
    return chance


FAMILIES.update(pass_at_K=pass_at, vote_at_K=vote_at)
