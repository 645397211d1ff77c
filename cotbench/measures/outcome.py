"""Whether an answer is right, and what it cost."""

from cotbench.measures.observation import Observation
from cotbench.measures.registry import NOT_NEGATIVE, SHARE, measure


@measure(limits=SHARE)
def accuracy(observation: Observation) -> bool:
    """1 for a right answer; 0 for a wrong one, or none."""
    return observation.correct


@measure(unit="tokens an item", limits=NOT_NEGATIVE)
def tokens(observation: Observation) -> float:
    """Prompt and completion tokens, with the item's share of selection."""
    return observation.tokens


@measure(limits=SHARE)
def answered(observation: Observation) -> bool:
    """1 where an answer could be read, right or wrong."""
    return observation.answer is not None
