"""Ways of asking a model. Importing this package registers the built-in ones."""

from cotbench.methods import auto_cot, fixed, learningscape, nearest  # noqa: F401
from cotbench.methods.registry import METHODS, Bounds, Method, method

__all__ = ["METHODS", "Bounds", "Method", "method"]
