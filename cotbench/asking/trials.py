"""Running one arm on one task."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from random import Random

from cotbench.core.errors import CotbenchError
from cotbench.core.hashing import seed_from
from cotbench.core.item import Item
from cotbench.core.reply import Reply
from cotbench.core.transcript import Trial
from cotbench.methods.context import Context
from cotbench.methods.dialogue import Dialogue
from cotbench.models.language import LanguageTools
from cotbench.models.owner import Owner
from cotbench.suite.case import Arm, Case
from cotbench.tasks.sampling import split
from cotbench.tasks.task import Task


@dataclass(frozen=True)
class Asker:
    """What every case of a run is asked with."""

    owner: Owner
    language: LanguageTools
    seed: int


@dataclass(frozen=True)
class TaskSplit:
    task: Task
    test: Sequence[Item]  # what the case asks
    train: Sequence[Item]


@dataclass(frozen=True)
class PendingTrial:
    """One arm on one task, with one seed."""

    arm: Arm
    split: TaskSplit
    repeat: int
    context: Context

    def run(self) -> list[Reply]:
        questions = [item.question for item in self.split.test]
        replies = list(
            self.arm.method.run(self.context, questions, **dict(self.arm.settings)) or []
        )
        if len(replies) != len(questions) or not all(map(self._is_on_record, replies)):
            raise CotbenchError(
                f"the method {self.arm.spec.method} must return one reply for each of its "
                f"{len(questions)} questions, as context.ask gave it"
            )
        return replies

    def _is_on_record(self, reply: object) -> bool:
        """Judging reads the exchanges again, so a reply that a method altered would be lost."""
        exchanges = self.context.dialogue.exchanges
        return isinstance(reply, Reply) and any(
            (exchanges[i].first.text, exchanges[i].answer) == (reply.completion.text, reply.answer)
            for i in reply.exchanges
            if i < len(exchanges)
        )

    def recorded(self, replies: Sequence[Reply]) -> Trial:
        context = self.context
        return Trial(
            task=self.split.task.name,
            repeat=self.repeat,
            exchanges=tuple(context.dialogue.exchanges),
            ballots=tuple(reply.exchanges for reply in replies),
            fixed_exemplars=tuple(context.fixed_exemplars),
            chosen_sets=tuple(map(tuple, context.chosen_sets)),
            selection=context.selection,
            notes=tuple(context.notes),
        )


def task_splits(case: Case, seed: int) -> list[TaskSplit]:
    needs_train = any(arm.method.needs_train for arm in case.arms)
    sides = [(task, *split(task, seed, needs_train)) for task in case.tasks]
    return [TaskSplit(task, test[: case.limit], train) for task, test, train in sides]


def pending_trials(case: Case, splits: Sequence[TaskSplit], asker: Asker) -> list[PendingTrial]:
    return [
        PendingTrial(arm, own, repeat, _context(case, arm, own, repeat, asker))
        for own in splits
        for arm in case.arms
        for repeat in range(arm.spec.seeds)
    ]


def _context(case: Case, arm: Arm, own: TaskSplit, repeat: int, asker: Asker) -> Context:
    seed, train = asker.seed, list(own.train)
    if repeat:
        seed = seed_from(seed, repeat)
        Random(seed).shuffle(train)
    model = asker.owner.describe(case.model_of(arm))
    complete = partial(asker.owner.complete, case.model_of(arm), case=case.name.id)
    dialogue = Dialogue(complete, model, arm.decoding(model))
    return Context(dialogue, asker.language.embed, seed, train, own.task.names, case.library)
