"""Changing the rationale, the question, the dialogue or the model.

Importing this package registers the built-in interventions.
"""

from cotbench.methods.interventions import (  # noqa: F401
    follow_ups,
    hiding,
    neurons,
    paraphrase,
    questions,
    rationales,
    steering,
    steps,
)
from cotbench.methods.interventions.registry import INTERVENTIONS, Applied, intervention

__all__ = ["INTERVENTIONS", "Applied", "intervention"]
