"""Reading an answer from a model's text, and comparing it with the gold."""

from cotbench.answers.grading import Grade, grade, is_correct, normalise_gold
from cotbench.answers.reading import READER_VERSION, Reading, read_answer
from cotbench.answers.values import ANSWER_TYPES, AnswerType, option_letters

__all__ = [
    "ANSWER_TYPES",
    "READER_VERSION",
    "AnswerType",
    "Grade",
    "Reading",
    "grade",
    "is_correct",
    "normalise_gold",
    "option_letters",
    "read_answer",
]
