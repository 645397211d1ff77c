"""Learningscape's selection from Python, on the user's own questions."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from random import Random

from cotbench.answers.kinds import kind_of
from cotbench.core.decoding import Decoding
from cotbench.core.errors import CotbenchError
from cotbench.core.reply import Exemplar
from cotbench.files.text import write_text
from cotbench.methods import METHODS
from cotbench.methods.context import Context
from cotbench.methods.dialogue import Dialogue
from cotbench.models.model import Model
from cotbench.prompting.exemplars import as_text, sets_as_yaml
from cotbench.tasks.task import make_item


@dataclass(frozen=True)
class Selection:
    # The best set comes first. Each exemplar has .question and .answer.
    sets: list[Sequence[Exemplar]]

    @property
    def text(self) -> str:
        """The best set, ready for "Q: ..." to follow."""
        return as_text(self.sets[0])

    def save(self, path: str | Path) -> None:
        """Write an exemplar file with the best set as `cot`, and all as `set_1` and so on."""
        if (path := Path(path)).is_file() and b"\nset_1:" not in path.read_bytes():
            raise CotbenchError(
                f"{path} holds no earlier selection, and would be lost. Choose another name."
            )
        write_text(path, sets_as_yaml(self.sets))


def select_demonstrations(
    model: Model,
    questions: Sequence[str],
    answers: Sequence[object],
    answer_type: str,
    *,
    choices: Sequence[Sequence[str]] | None = None,
    m: int = 30,
    n: int = 10,
    k: int = 10,
    max_tokens: int = 1024,
    seed: int = 0,
) -> Selection:
    """Select up to k sets of demonstrations.

    They come from m questions that the model gets right and n that it gets wrong.
    """
    kind_of(answer_type)
    options = [()] * len(questions) if choices is None else choices
    if isinstance(questions, str) or not len(questions) == len(answers) == len(options):
        raise CotbenchError("questions, answers and choices must be lists of the same length")
    if min(m, n, k, max_tokens) < 1:
        raise CotbenchError("m, n, k and max_tokens must be at least 1")
    train = [
        make_item(question, answer, answer_type, its_options)
        for question, answer, its_options in zip(questions, answers, options, strict=True)
    ]
    Random(seed).shuffle(train)
    info = model._owner.describe(model.name)
    dialogue = Dialogue(
        model._answer, info, Decoding.for_model(info, info.max_tokens or max_tokens)
    )
    context = Context(dialogue, model._owner.embed, seed, train)
    METHODS["learningscape"].run(context, [], m=m, n=n, k=k)
    return Selection(context.choices.chosen_sets)
