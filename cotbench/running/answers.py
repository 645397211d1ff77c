"""Getting every arm's answers to a case's items."""

from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from dataclasses import dataclass, field
from itertools import compress
from typing import TypeVar

from cotbench.errors import UnmeasurableError
from cotbench.measures import Observation
from cotbench.methods.context import Reply
from cotbench.models.owner import Owner
from cotbench.running.arms import ArmRun, arm_runs, samples
from cotbench.suite.case import Case
from cotbench.tasks.item import Item, Task
from cotbench.tasks.sampling import given_away

_THREADS = 32

T = TypeVar("T")


@dataclass
class ArmAnswers:
    """`observations` has a list for each seed. The rest is of the first seed."""

    observations: list[list[Observation]]
    replies: list[Reply] = field(default_factory=list)
    runs: list[ArmRun] = field(default_factory=list)  # one for each task


@dataclass
class CaseAnswers:
    items: list[Item] = field(default_factory=list)
    tasks: list[Task] = field(default_factory=list)  # of each item
    arms: dict[str, ArmAnswers] = field(default_factory=dict)
    unmeasurable: dict[str, str] = field(default_factory=dict)  # arms that could not run, and why
    given_away: int = 0


def all_at_once(function: Callable[[ArmRun], T], runs: Sequence[ArmRun]) -> list[Future[T]]:
    """So that the arms share batches. An interrupt does not wait for them."""
    pool = ThreadPoolExecutor(_THREADS)
    try:
        futures = [pool.submit(function, run) for run in runs]
        wait(futures)
        return futures
    finally:
        pool.shutdown(wait=False, cancel_futures=True)


def gather(case: Case, owner: Owner, seed: int) -> CaseAnswers:
    asked = samples(case, seed)
    runs = [run for sample in asked for run in arm_runs(case, sample, owner, seed)]
    answers = CaseAnswers()
    finished = []
    for run, future in zip(runs, all_at_once(ArmRun.replies, runs), strict=True):
        try:
            finished.append((run, future.result()))
        except UnmeasurableError as error:
            answers.unmeasurable[run.arm.name] = str(error)
    for sample in asked:
        own = [(run, replies) for run, replies in finished if run.sample is sample]
        dropped = given_away(
            sample.items, (text for run, _ in own for text in run.context.revealed)
        )
        kept = [item.id not in dropped for item in sample.items]
        answers.given_away += len(dropped)
        answers.items += compress(sample.items, kept)
        answers.tasks += [sample.task] * sum(kept)
        for run, replies in own:
            if run.arm.name not in answers.unmeasurable:
                empty = ArmAnswers([[] for _ in range(run.arm.spec.seeds)])
                arm = answers.arms.setdefault(run.arm.name, empty)
                arm.observations[run.repeat] += compress(run.observations(replies, owner), kept)
                if run.repeat == 0:
                    arm.replies += compress(replies, kept)
                    arm.runs.append(run)
    return answers
