"""What a method works with."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cotbench.answers.replies import vote
from cotbench.core.errors import CotbenchError
from cotbench.core.item import Item, Question
from cotbench.core.reply import ANSWERING, FOLLOWING_UP, Exemplar, Prompt, Reply
from cotbench.core.transcript import Choices
from cotbench.methods.dialogue import Dialogue
from cotbench.prompting.draws import DEFAULT_SHOTS
from cotbench.prompting.library import ExemplarLibrary
from cotbench.tasks.task import Task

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

    task: Task | None = None
    shots: int | None = None
    run_seed: int = 0  # the same in every arm, so that they draw alike
    draws: Mapping[Question, str] = field(default_factory=dict)  # of its test questions
    choices: Choices = field(default_factory=Choices)
    revealed: set[Question] = field(default_factory=set)  # questions that were shown with an answer

    @property
    def notes(self) -> list[str]:
        """Sentences for the report, to which a method may add."""
        return self.choices.notes

    @property
    def selection(self) -> dict[str, Any]:
        return self.choices.selection

    def exemplars(self, prompt: str, task: str | None = None) -> tuple[Exemplar, ...]:
        """A prompt's exemplars, of this task or another. With draws, this draw's."""
        return self._exemplars(prompt, task, next(iter(self.draws.values()), None))

    def exemplars_for(
        self, questions: Sequence[Question], prompt: str, task: str | None
    ) -> list[tuple[Exemplar, ...]]:
        """For a method that serves several draws in one run."""
        draws = [self.draws.get(question) for question in questions]
        found = {draw: self._exemplars(prompt, task, draw) for draw in dict.fromkeys(draws)}
        return [found[draw] for draw in draws]

    def _exemplars(
        self, prompt: str, borrowed: str | None, draw: str | None
    ) -> tuple[Exemplar, ...]:
        assert self.task is not None
        from_rows = not borrowed and self.library.uses_rationales(prompt, self.task)
        found: tuple[Exemplar, ...] = ()
        if draw is None and not from_rows:
            found = self.library.find(prompt, *([borrowed] if borrowed else self.task_names))
        if not found or len(found) < (self.shots or 0):
            pool = self.library.pool(prompt, self.task, self.train, borrowed)
            shots = self.shots or max(min(DEFAULT_SHOTS, len(pool.exemplars)), 1)
            found = pool.draw(shots, self.run_seed, draw or "")
            self.choices.pool_size = len(pool.exemplars) if draw else 0
        self.choices.fixed_exemplars += found[: self.shots]
        return found[: self.shots]

    def ask(
        self, prompts: Sequence[Prompt], *, stage: str = ANSWERING, twice: bool = False
    ) -> list[Reply]:
        """With `twice`, a reply without a readable answer is asked for its final answer."""
        prompts = [replace(each, exemplars=tuple(map(_own, each.exemplars))) for each in prompts]
        shown = [each for prompt in prompts for each in prompt.exemplars]
        own = self._own_replies({each.answer.strip() for each in shown})
        self.revealed.update(e.asked for e in shown if (e.question, e.answer.strip()) not in own)
        return self.dialogue.ask(prompts, self.seed, stage, twice)

    def _own_replies(self, texts: set[str]) -> set[tuple[str, str]]:
        """To test questions. Shown again, they give nothing away: no gold has chosen them."""
        asked = (each for each in self.dialogue.exchanges if each.text.strip() in texts)
        replies = {(each.prompt.question.text, each.text.strip()) for each in asked}
        return {each for each in replies if each[0] not in self._training_questions}

    @cached_property
    def _training_questions(self) -> set[str]:
        return {item.question.text for item in self.train}

    def follow_up(self, replies: Sequence[Reply], text: str) -> list[Reply]:
        """The replies to one more user turn after each. Of a vote, every voter is asked."""
        if not (
            isinstance(text, str) and text.strip() and all(isinstance(e, Reply) for e in replies)
        ):
            raise CotbenchError("follow_up takes the replies that context.ask gave, and one text")
        voters = [each for reply in replies for each in reply.exchanges]
        longer = self.dialogue.follow_up(voters, text, FOLLOWING_UP)
        self.dialogue.exchanges += [each.turns[-1] for each in longer]
        turns = map(self.dialogue.read, longer)
        return [vote([next(turns) for _ in reply.exchanges]) for reply in replies]

    def ask_and_vote(self, ballots: Sequence[Sequence[Prompt]]) -> list[Reply]:
        """One reply for each ballot: the vote among its prompts."""
        replies = iter(self.ask([prompt for ballot in ballots for prompt in ballot]))
        return [vote([next(replies) for _ in ballot]) for ballot in ballots]


def _own(shown: Any) -> Exemplar:
    """A user's exemplars can be any objects with a question and an answer."""
    return shown if isinstance(shown, Exemplar) else Exemplar(shown.question, shown.answer)
