"""Changing the rationale, the question, the dialogue or the neurons.

Importing this package registers the built-in interventions.
"""

from cotbench.methods.interventions import follow_ups, neurons, questions, rationales, steps  # noqa: F401
from cotbench.methods.interventions.registry import INTERVENTIONS, Applied, intervention

__all__ = ["INTERVENTIONS", "Applied", "intervention"]
