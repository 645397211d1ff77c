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
    # The task's own name comes first, then the one whose exemplars it shares.
    task_names: tuple[str, ...] = ("",)
    library: ExemplarLibrary = field(default_factory=lambda: ExemplarLibrary([]))

    task: Task | None = None
    shots: int | None = None
    run_seed: int = 0  # It is the same in every arm, so that they draw alike.
    # Each test question has its draw here.
    draws: Mapping[Question, str] = field(default_factory=dict)
    choices: Choices = field(default_factory=Choices)
    # These questions were shown with an answer.
    revealed: set[Question] = field(default_factory=set)
    other_dialogue: Dialogue | None = None  # It is with the model that the intervention names.

    @property
    def notes(self) -> list[str]:
        """Sentences for the report, to which a method may add."""
        return self.choices.notes

    @property
    def selection(self) -> dict[str, Any]:
        return self.choices.selection

    def exemplars(self, prompt: str, task: str | None = None) -> tuple[Exemplar, ...]:
        """A prompt's exemplars, of this task or another. With draws, they are this draw's."""
        return self._exemplars(prompt, task, next(iter(self.draws.values()), None))

    def exemplars_for(
        self, questions: Sequence[Question], prompt: str, task: str | None
    ) -> list[tuple[Exemplar, ...]]:
        """The exemplars of each question, for a method that serves several draws in one run."""
        draws = [self.draws.get(question) for question in questions]
        by_draw = {draw: self._exemplars(prompt, task, draw) for draw in dict.fromkeys(draws)}
        return [by_draw[draw] for draw in draws]

    def _exemplars(
        self, prompt: str, borrowed: str | None, draw: str | None
    ) -> tuple[Exemplar, ...]:
        assert self.task is not None
        from_rows = not borrowed and self.library.uses_rationales(prompt, self.task)
        exemplars: tuple[Exemplar, ...] = ()
        if draw is None and not from_rows:
            exemplars = self.library.find(prompt, *([borrowed] if borrowed else self.task_names))
        if not exemplars or len(exemplars) < (self.shots or 0):
            pool = self.library.pool(prompt, self.task, self.train, borrowed)
            shots = self.shots or max(min(DEFAULT_SHOTS, len(pool.exemplars)), 1)
            exemplars = pool.draw(shots, self.run_seed, draw or "")
            self.choices.pool_size = len(pool.exemplars) if draw else 0
            self.choices.whole_pool = shots == self.choices.pool_size
        self.choices.fixed_exemplars += exemplars[: self.shots]
        return exemplars[: self.shots]

    def ask(
        self, prompts: Sequence[Prompt], *, stage: str = ANSWERING, twice: bool = False
    ) -> list[Reply]:
        """Ask the prompts, and return a reply to each.

        With `twice`, a reply without a readable answer is followed by a request for its final
        answer.
        """
        prompts = [
            replace(prompt, exemplars=tuple(map(_as_exemplar, prompt.exemplars)))
            for prompt in prompts
        ]
        shown = [exemplar for prompt in prompts for exemplar in prompt.exemplars]
        harmless = self._replies_to_test_questions({exemplar.answer.strip() for exemplar in shown})
        self.revealed.update(
            e.asked for e in shown if (e.question, e.answer.strip()) not in harmless
        )
        return self.dialogue.ask(prompts, self.seed, stage, twice)

    def _replies_to_test_questions(self, texts: set[str]) -> set[tuple[str, str]]:
        """The (question, reply) pairs in which the model answered a test question with these texts.

        Showing them again gives nothing away, as no gold has chosen them.
        """
        asked = (exchange for exchange in self.dialogue.exchanges if exchange.text.strip() in texts)
        replies = {(exchange.prompt.question.text, exchange.text.strip()) for exchange in asked}
        return {pair for pair in replies if pair[0] not in self._training_questions}

    @cached_property
    def _training_questions(self) -> set[str]:
        return {item.question.text for item in self.train}

    def follow_up(self, replies: Sequence[Reply], text: str) -> list[Reply]:
        """Ask one more user turn after each reply.

        Where a reply is a vote, every voter is asked.
        """
        if not (
            isinstance(text, str) and text.strip() and all(isinstance(e, Reply) for e in replies)
        ):
            raise CotbenchError("follow_up takes the replies that context.ask gave, and one text")
        voters = [voter for reply in replies for voter in reply.exchanges]
        longer = self.dialogue.follow_up(voters, text, FOLLOWING_UP)
        self.dialogue.exchanges += [exchange.turns[-1] for exchange in longer]
        turns = map(self.dialogue.read, longer)
        return [vote([next(turns) for _ in reply.exchanges]) for reply in replies]

    def ask_and_vote(self, ballots: Sequence[Sequence[Prompt]]) -> list[Reply]:
        """Ask every ballot's prompts, and return the vote among them as that ballot's reply."""
        replies = iter(self.ask([prompt for ballot in ballots for prompt in ballot]))
        return [vote([next(replies) for _ in ballot]) for ballot in ballots]


def _as_exemplar(shown: Any) -> Exemplar:
    """Convert a user's exemplar, which can be any object with a question and an answer."""
    return shown if isinstance(shown, Exemplar) else Exemplar(shown.question, shown.answer)
