"""Running one arm on one task."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from random import Random

from cotbench.errors import CotbenchError
from cotbench.hashing import seed_from
from cotbench.measures import Observation
from cotbench.methods.context import Context, Decoding, Reply
from cotbench.models.owner import Owner
from cotbench.suite.case import Arm, Case
from cotbench.tasks.item import Item, Task
from cotbench.tasks.sampling import split


@dataclass(frozen=True)
class Sample:
    """What a case asks of one task."""

    task: Task
    items: Sequence[Item]
    train: Sequence[Item]


@dataclass(frozen=True)
class ArmRun:
    """One arm on one task, with one seed."""

    arm: Arm
    sample: Sample
    repeat: int
    context: Context

    def replies(self) -> list[Reply]:
        questions = [item.question for item in self.sample.items]
        replies = list(
            self.arm.method.run(self.context, questions, **dict(self.arm.settings)) or []
        )
        if len(replies) != len(questions) or not all(isinstance(r, Reply) for r in replies):
            raise CotbenchError(
                f"the method {self.arm.spec.method} must return one reply for each of its "
                f"{len(questions)} questions, as context.ask does"
            )
        return replies

    def observations(self, replies: Sequence[Reply], owner: Owner) -> list[Observation]:
        selection = max(0, self.context.tokens_by_stage.total() - sum(r.tokens for r in replies))
        return [
            Observation(
                item.question,
                item.gold,
                reply.completion,
                reply.answering,
                reply.reading,
                reply.prompt.exemplars,
                reply.tokens + selection / len(replies),
                self.sample.task.entities,
                owner,
            )
            for item, reply in zip(self.sample.items, replies, strict=True)
        ]


def samples(case: Case, seed: int) -> list[Sample]:
    needs_train = any(arm.method.needs_train for arm in case.suite.arms)
    sides = [(task, *split(task, seed, needs_train)) for task in case.tasks]
    return [Sample(task, test[: case.limit], train) for task, test, train in sides]


def arm_runs(case: Case, sample: Sample, owner: Owner, seed: int) -> list[ArmRun]:
    runs = []
    for arm in case.suite.arms:
        for repeat in range(arm.spec.seeds):
            own_seed, train = seed, list(sample.train)
            if repeat:
                own_seed = seed_from(seed, repeat)
                Random(own_seed).shuffle(train)
            context = Context(
                partial(owner.complete, case.model, case=case.id),
                owner.embed,
                _decoding(case, arm, owner),
                own_seed,
                train,
                sample.task.names,
                case.suite.library,
            )
            runs.append(ArmRun(arm, sample, repeat, context))
    return runs


def _decoding(case: Case, arm: Arm, owner: Owner) -> Decoding:
    info, own, suite = owner.describe(case.model), arm.spec, case.suite.spec
    return Decoding.for_model(
        info,
        max_tokens=own.max_tokens or suite.max_tokens,
        chat=own.chat,
        stop=tuple(suite.stop if own.stop is None else own.stop),
        temperature=own.temperature,
    )
