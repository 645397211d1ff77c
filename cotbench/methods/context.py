"""What a method works with."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cotbench.core.item import Item, Question
from cotbench.core.reply import Exemplar, Prompt, Reply
from cotbench.core.transcript import ANSWERING
from cotbench.methods.dialogue import Dialogue
from cotbench.prompting.exemplars import ExemplarLibrary

STEP_BY_STEP = "Let's think step by step."  # Kojima et al. 2022


@dataclass
class Context:
    """One arm's access to the model, and its record of what it did. It holds no test gold."""

    dialogue: Dialogue
    embed: Callable[[list[str]], NDArray[np.float64]]
    seed: int = 0
    train: Sequence[Item] = ()  # in seeded order
    task_names: tuple[str, ...] = ("",)  # its own, then the one whose exemplars it shares
    library: ExemplarLibrary = field(default_factory=lambda: ExemplarLibrary([]))

    notes: list[str] = field(default_factory=list)
    selection: dict[str, Any] = field(default_factory=dict)  # for the results: no dataset text
    chosen_sets: list[Sequence[Exemplar]] = field(default_factory=list)
    fixed_exemplars: list[Exemplar] = field(default_factory=list)
    revealed: set[Question] = field(default_factory=set)  # questions that were shown with an answer

    def exemplars(self, prompt: str, task: str | None = None) -> tuple[Exemplar, ...]:
        """A prompt from the exemplar files: this task's, or another's."""
        found = self.library.find(prompt, *([task] if task else self.task_names))
        self.fixed_exemplars += found
        return found

    def ask(
        self, prompts: Sequence[Prompt], *, stage: str = ANSWERING, twice: bool = False
    ) -> list[Reply]:
        """With `twice`, a reply without a readable answer is asked for its final answer."""
        prompts = [replace(each, exemplars=tuple(map(_own, each.exemplars))) for each in prompts]
        self.revealed.update(each.asked for prompt in prompts for each in prompt.exemplars)
        return self.dialogue.ask(prompts, self.seed, stage, twice)


def _own(shown: Any) -> Exemplar:
    """A user's exemplars can be any objects with a question and an answer."""
    return shown if isinstance(shown, Exemplar) else Exemplar(shown.question, shown.answer)
