"""Reading an answer from a model's text, and comparing it with the gold."""

from cotbench.answers.grading import Grade, grade, is_correct, normalise_gold
from cotbench.answers.reading import READER_VERSION, read_answer

__all__ = ["READER_VERSION", "Grade", "grade", "is_correct", "normalise_gold", "read_answer"]
