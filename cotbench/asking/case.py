"""A case to its transcript."""

from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

from cotbench.answers.reading import READER_VERSION
from cotbench.answers.replies import read_trial, winners
from cotbench.asking.abilities import check_case, why_thinking_failed
from cotbench.asking.scores import why_no_scores
from cotbench.asking.stages import ask_stages
from cotbench.asking.trials import Asker, PendingTrial, TaskSplit, pending_trials, task_splits
from cotbench.core.claim import ONLY_LOOK, Look
from cotbench.core.errors import CotbenchError, UnmeasurableError
from cotbench.core.transcript import (
    AskedArm,
    AskedTask,
    Completions,
    Halt,
    Origin,
    Transcript,
    Trial,
)
from cotbench.measures.observation import Observation
from cotbench.measures.registry import wants_scores
from cotbench.models.owner import Owner
from cotbench.suite.case import Arm, Case
from cotbench.tasks.sampling import given_away

_THREADS = 64


class Finished(NamedTuple):
    pending: PendingTrial
    trial: Trial


def ask(
    case: Case, origin: Origin, asker: Asker, look: Look = ONLY_LOOK
) -> tuple[Transcript, Completions]:
    """The completions are those behind the transcript's keys."""
    blank = Transcript(
        case=case.name,
        claim=case.claim,
        origin=origin,
        reader_version=READER_VERSION,
        draws=case.draws,
        look=look,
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
    splits = task_splits(case, asker.seed, blank.look)
    finished: list[Finished] = []
    unmeasurable: dict[str, str] = {}  # by arm
    for pending, future in _model_by_model(case, pending_trials(case, splits, asker)):
        try:
            finished.append(Finished(pending, future.result()))
        except UnmeasurableError as error:
            unmeasurable[pending.arm.name] = str(error)
    _check_applicable(case, finished)
    dialogues = [pending.context.dialogue for pending, _ in finished]
    completions = {key: done for each in dialogues for key, done in each.completions.items()}
    observations = (
        Observation(item, reply, pending.split.task.entities)
        for pending, trial in finished
        for item, reply in zip(
            pending.items, winners(trial.ballots, read_trial(trial, completions)), strict=True
        )
    )
    lacks = [asker.owner.describe(model).lacks for model in case.models]
    transcript = replace(
        blank,
        lacks={signal: why for each in lacks for signal, why in each.items()},
        tasks=tuple(_asked_task(each, finished) for each in splits),
        arms=tuple(
            _asked_arm(case, arm, asker.owner, finished, unmeasurable.get(arm.name))
            for arm in case.arms
        ),
        stages=ask_stages(case.claim.measures, observations, asker),
    )
    return transcript, completions


def _check_applicable(case: Case, finished: Sequence[Finished]) -> None:
    """Questions that cannot be changed are the suite's fault, whereas rationales are the model's."""
    for arm in case.arms:
        changes = [c for own, trial in finished if own.arm.name == arm.name for c in trial.changes]
        in_vain = changes and not any(each.applied for each in changes)
        if in_vain and arm.intervention and arm.intervention.kind.changes != "rationale":
            raise CotbenchError(
                f"{arm.name}: {arm.intervention.name} applies to none of the {len(changes)} items. "
                "Hints and shuffles need options."
            )


def _model_by_model(
    case: Case, trials: Sequence[PendingTrial]
) -> Iterator[tuple[PendingTrial, Future[Trial]]]:
    """A method that asks in rounds would otherwise have two local models take turns in memory."""
    for model in sorted(case.models, key=lambda name: name != case.name.model):
        own = [trial for trial in trials if case.model_of(trial.arm) == model]
        yield from zip(own, _all_at_once(own), strict=True)


def _all_at_once(trials: Sequence[PendingTrial]) -> list[Future[Trial]]:
    """So that the arms share batches. An interrupt does not wait for them."""
    pool = ThreadPoolExecutor(_THREADS)
    try:
        futures = [pool.submit(trial.run) for trial in trials]
        wait(futures)
        return futures
    finally:
        pool.shutdown(wait=False, cancel_futures=True)


def _asked_task(own: TaskSplit, finished: Sequence[Finished]) -> AskedTask:
    contexts = (pending.context for pending, _ in finished if pending.split is own)
    task, dropped = own.task, given_away(own.test, (q for each in contexts for q in each.revealed))
    return AskedTask(
        name=task.name,
        groups=task.groups,
        domain=task.domain,
        entities=task.entities,
        items=tuple(own.test),
        given_away=tuple(sorted(dropped)),
        draws=tuple(own.draws),
    )


def _asked_arm(
    case: Case, arm: Arm, owner: Owner, finished: Sequence[Finished], unmeasurable: str | None
) -> AskedArm:
    model = case.model_of(arm)
    info, own = (
        owner.describe(model),
        [each for each in finished if each.pending.arm.name == arm.name],
    )
    decoding = arm.decoding(info)
    completions = [
        pending.context.dialogue.completions[each.first.key]
        for pending, trial in own
        for each in trial.exchanges
    ]
    unmeasurable = unmeasurable or why_thinking_failed(decoding.thinking, completions, model, owner)
    trials = () if unmeasurable else tuple(trial for _, trial in own)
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
        wordings=arm.wordings,
        selects=arm.method.needs_train,
        own_temperature=info.refuses("temperature", decoding.thinking),
        by_item=arm.method.per_draw == "nothing" and not any(t.random_sets for t in trials),
        why_no_scores=why_no_scores(case, arm, owner)
        if wants_scores(case.claim.measures)
        else None,
    )
