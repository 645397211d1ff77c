"""Changing the rationale, the question or the neurons. Importing this registers the built-in ways."""

from cotbench.methods.interventions import neurons, questions, rationales  # noqa: F401
from cotbench.methods.interventions.registry import INTERVENTIONS, Applied, intervention

__all__ = ["INTERVENTIONS", "Applied", "intervention"]
