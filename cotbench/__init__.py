"""Claims about chain-of-thought prompting, as tests."""

from cotbench.answers import grade
from cotbench.answers.kinds import grader
from cotbench.asking.selection import select_demonstrations
from cotbench.core.errors import CotbenchError
from cotbench.core.reply import Prompt
from cotbench.files.items import read_items
from cotbench.measures import measure
from cotbench.methods import method
from cotbench.methods.interventions import intervention
from cotbench.models.model import load_model

__all__ = [
    "CotbenchError",
    "Prompt",
    "grade",
    "grader",
    "intervention",
    "load_model",
    "measure",
    "method",
    "read_items",
    "select_demonstrations",
]
