"""A case to its transcript."""

from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from dataclasses import replace
from typing import NamedTuple

from cotbench.answers.reading import READER_VERSION
from cotbench.asking.stages import ask_stages
from cotbench.asking.trials import Asker, PendingTrial, TaskSplit, pending_trials, task_splits
from cotbench.core.errors import CotbenchError, UnmeasurableError
from cotbench.core.reply import Reply
from cotbench.core.transcript import AskedArm, AskedTask, Completions, Halt, Origin, Transcript
from cotbench.measures.observation import Observation
from cotbench.measures.registry import check_measurable
from cotbench.models.owner import Owner
from cotbench.prompting.requests import Decoding
from cotbench.suite.case import Arm, Case
from cotbench.tasks.sampling import given_away

_THREADS = 32


class Finished(NamedTuple):
    trial: PendingTrial
    replies: list[Reply]


def ask(case: Case, origin: Origin, asker: Asker) -> tuple[Transcript, Completions]:
    """The completions are those behind the transcript's keys."""
    blank = Transcript(
        case=case.name, claim=case.claim, origin=origin, reader_version=READER_VERSION
    )
    try:
        return _ask(case, blank, asker)
    except UnmeasurableError as error:
        return replace(blank, halt=Halt("unmeasurable", str(error))), {}
    except CotbenchError as error:
        return replace(blank, halt=Halt("error", str(error))), {}


def check_case(case: Case, owner: Owner) -> None:
    model, domains = case.name.model, [task.domain for task in case.tasks]
    check_measurable(case.claim.expectation.measures, model, owner.describe(model).lacks, domains)


def _ask(case: Case, blank: Transcript, asker: Asker) -> tuple[Transcript, Completions]:
    check_case(case, asker.owner)
    splits = task_splits(case, asker.seed)
    pending = pending_trials(case, splits, asker)
    finished: list[Finished] = []
    unmeasurable: dict[str, str] = {}  # by arm
    for trial, future in zip(pending, _all_at_once(pending), strict=True):
        try:
            finished.append(Finished(trial, future.result()))
        except UnmeasurableError as error:
            unmeasurable[trial.arm.name] = str(error)
    observations = [
        Observation(item, reply, trial.split.task.entities)
        for trial, replies in finished
        for item, reply in zip(trial.split.test, replies, strict=True)
    ]
    decodings = {trial.arm.name: trial.context.dialogue.decoding for trial in pending}
    transcript = replace(
        blank,
        lacks=asker.owner.describe(case.name.model).lacks,
        tasks=tuple(_asked_task(each, finished) for each in splits),
        arms=tuple(
            _asked_arm(arm, decodings[arm.name], finished, unmeasurable.get(arm.name))
            for arm in case.arms
        ),
        stages=ask_stages(case.claim.measures, observations, asker),
    )
    dialogues = [trial.context.dialogue for trial, _ in finished]
    return transcript, {key: done for each in dialogues for key, done in each.completions.items()}


def _all_at_once(trials: Sequence[PendingTrial]) -> list[Future[list[Reply]]]:
    """So that the arms share batches. An interrupt does not wait for them."""
    pool = ThreadPoolExecutor(_THREADS)
    try:
        futures = [pool.submit(trial.run) for trial in trials]
        wait(futures)
        return futures
    finally:
        pool.shutdown(wait=False, cancel_futures=True)


def _asked_task(own: TaskSplit, finished: Sequence[Finished]) -> AskedTask:
    shown = (text for trial, _ in finished if trial.split is own for text in trial.context.revealed)
    task, dropped = own.task, sorted(given_away(own.test, shown))
    return AskedTask(
        task.name, task.groups, task.domain, task.entities, tuple(own.test), tuple(dropped)
    )


def _asked_arm(
    arm: Arm, decoding: Decoding, finished: Sequence[Finished], unmeasurable: str | None
) -> AskedArm:
    own = [] if unmeasurable else [each for each in finished if each.trial.arm is arm]
    return AskedArm(
        name=arm.name,
        method=arm.spec.method,
        settings=arm.recorded_settings,
        chat=decoding.chat,
        max_tokens=decoding.max_tokens,
        trials=tuple(trial.recorded(replies) for trial, replies in own),
        unmeasurable=unmeasurable,
    )
