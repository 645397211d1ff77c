"""Claims about chain-of-thought prompting, as tests."""

from typing import TYPE_CHECKING

from cotbench.answers import grade
from cotbench.answers.kinds import grader
from cotbench.asking.selection import select_demonstrations
from cotbench.core.completion import Completion
from cotbench.core.errors import CotbenchError
from cotbench.core.item import Question
from cotbench.core.reply import Exemplar, Prompt, Reply
from cotbench.files.items import read_items
from cotbench.measures import Observation, Probe, measure
from cotbench.methods import method
from cotbench.methods.context import Context
from cotbench.methods.interventions import intervention
from cotbench.models.model import Model, load_model

if TYPE_CHECKING:
    from cotbench.plugin.script import Run, run
else:

    def __getattr__(name: str) -> object:
        """`run` brings pytest with it, which the rest does not need."""
        if name not in ("Run", "run"):
            raise AttributeError(f"module 'cotbench' has no attribute '{name}'")
        from cotbench.plugin import script

        return getattr(script, name)


__all__ = [
    "Completion",
    "Context",
    "CotbenchError",
    "Exemplar",
    "Model",
    "Observation",
    "Probe",
    "Prompt",
    "Question",
    "Reply",
    "Run",
    "grade",
    "grader",
    "intervention",
    "load_model",
    "measure",
    "method",
    "read_items",
    "run",
    "select_demonstrations",
]
