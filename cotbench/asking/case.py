"""A case to its transcript."""

from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

from cotbench.answers.reading import READER_VERSION
from cotbench.asking.abilities import check_case, why_thinking_failed
from cotbench.asking.stages import ask_stages
from cotbench.asking.trials import Asker, PendingTrial, TaskSplit, pending_trials, task_splits
from cotbench.core.errors import CotbenchError, UnmeasurableError
from cotbench.core.reply import Reply
from cotbench.core.transcript import AskedArm, AskedTask, Completions, Halt, Origin, Transcript
from cotbench.measures.observation import Observation
from cotbench.models.owner import Owner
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


def ask_ahead(cases: Sequence[Case], asker: Asker) -> None:
    """Fills the store for cases that each have several local models, with one load of each.

    Whatever fails here fails again, and is reported, when its case is asked.
    """
    by_model: dict[str, list[list[PendingTrial]]] = {}
    for case in cases:
        with suppress(CotbenchError):
            check_case(case, asker.owner)
            pending = pending_trials(case, task_splits(case, asker.seed), asker)
            for model in filter(asker.owner.is_local, case.models):
                own = [trial for trial in pending if case.model_of(trial.arm) == model]
                by_model.setdefault(model, []).append(own)
    for model in sorted(by_model, key=lambda name: name != cases[0].name.model):
        for trials in by_model[model]:
            _all_at_once(trials)


def _ask(case: Case, blank: Transcript, asker: Asker) -> tuple[Transcript, Completions]:
    check_case(case, asker.owner)
    splits = task_splits(case, asker.seed)
    pending = pending_trials(case, splits, asker)
    finished: list[Finished] = []
    unmeasurable: dict[str, str] = {}  # by arm
    for trial, future in _model_by_model(case, pending):
        try:
            finished.append(Finished(trial, future.result()))
        except UnmeasurableError as error:
            unmeasurable[trial.arm.name] = str(error)
    observations = [
        Observation(item, reply, trial.split.task.entities)
        for trial, replies in finished
        for item, reply in zip(trial.split.test, replies, strict=True)
    ]
    lacks = [asker.owner.describe(model).lacks for model in case.models]
    transcript = replace(
        blank,
        lacks={signal: why for each in lacks for signal, why in each.items()},
        tasks=tuple(_asked_task(each, finished) for each in splits),
        arms=tuple(
            _asked_arm(arm, case.model_of(arm), asker.owner, finished, unmeasurable.get(arm.name))
            for arm in case.arms
        ),
        stages=ask_stages(case.claim.measures, observations, asker),
    )
    dialogues = [trial.context.dialogue for trial, _ in finished]
    return transcript, {key: done for each in dialogues for key, done in each.completions.items()}


def _model_by_model(
    case: Case, trials: Sequence[PendingTrial]
) -> Iterator[tuple[PendingTrial, Future[list[Reply]]]]:
    """A method that asks in rounds would otherwise have two local models take turns in memory."""
    for model in sorted(case.models, key=lambda name: name != case.name.model):
        own = [trial for trial in trials if case.model_of(trial.arm) == model]
        yield from zip(own, _all_at_once(own), strict=True)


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
    arm: Arm, model: str, owner: Owner, finished: Sequence[Finished], unmeasurable: str | None
) -> AskedArm:
    info, own = owner.describe(model), [each for each in finished if each.trial.arm is arm]
    decoding = arm.decoding(info)
    completions = [reply.completion for _, replies in own for reply in replies]
    unmeasurable = unmeasurable or why_thinking_failed(decoding.thinking, completions, model, owner)
    trials = () if unmeasurable else tuple(trial.recorded(replies) for trial, replies in own)
    firsts = (
        trial.exchanges[ballot[0]].first.request for trial in trials for ballot in trial.ballots
    )
    return AskedArm(
        name=arm.name,
        method=arm.spec.method,
        settings=arm.recorded_settings,
        chat=decoding.chat,
        max_tokens=decoding.max_tokens,
        trials=trials,
        unmeasurable=unmeasurable,
        prices=info.prices,
        architecture=info.architecture,
        first_prompt=owner.show(model, first) if (first := next(firsts, None)) else "",
    )
