"""Claims about chain-of-thought prompting, as tests."""

from cotbench.answers import grade
from cotbench.errors import CotbenchError
from cotbench.measures import measure
from cotbench.methods import method
from cotbench.methods.context import Prompt
from cotbench.models.model import load_model
from cotbench.selection import select_demonstrations

__all__ = [
    "CotbenchError",
    "Prompt",
    "grade",
    "load_model",
    "measure",
    "method",
    "select_demonstrations",
]
