"""Claims about chain-of-thought prompting, as tests."""

from cotbench.answers import grade
from cotbench.errors import CotbenchError
from cotbench.models.model import load_model

__all__ = ["CotbenchError", "grade", "load_model"]
