"""Changing the rationale, the question, the dialogue or the neurons. Importing this registers the built-in ways."""

from cotbench.methods.interventions import follow_ups, neurons, questions, rationales, steps  # noqa: F401
from cotbench.methods.interventions.registry import INTERVENTIONS, Applied, intervention

__all__ = ["INTERVENTIONS", "Applied", "intervention"]
