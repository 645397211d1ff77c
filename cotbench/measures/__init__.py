"""A completion to a number. Importing this package registers the built-in measures."""

from cotbench.measures import activation, adherence, causal, confidence, imitation, outcome  # noqa: F401
from cotbench.measures.observation import Observation
from cotbench.measures.registry import MEASURES, Measure, measure

__all__ = ["MEASURES", "Measure", "Observation", "measure"]
