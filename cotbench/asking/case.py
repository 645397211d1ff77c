"""A case to its transcript."""

from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import suppress
from dataclasses import replace

from cotbench.answers.reading import READER_VERSION
from cotbench.asking.abilities import check_case, why_thinking_failed
from cotbench.asking.trials import PendingTrial, TaskSplit, pending_trials, task_splits
from cotbench.core.claim import ONLY_LOOK, Look
from cotbench.core.errors import CotbenchError, UnmeasurableError
from cotbench.core.reply import INTERVENTION
from cotbench.core.transcript import (
    AskedArm,
    AskedTask,
    Completions,
    Halt,
    Origin,
    Transcript,
    Trial,
)
from cotbench.models.owner import Owner
from cotbench.suite.case import Arm, Case
from cotbench.tasks.sampling import given_away

_THREADS = 64


def ask(
    case: Case, origin: Origin, owner: Owner, look: Look = ONLY_LOOK
) -> tuple[Transcript, Completions]:
    """The completions are those behind the transcript's keys."""
    blank = Transcript(case.name, case.claim, origin, READER_VERSION, case.draws, look)
    try:
        return _ask(case, blank, owner)
    except UnmeasurableError as error:
        return replace(blank, halt=Halt("unmeasurable", str(error))), {}
    except CotbenchError as error:
        return replace(blank, halt=Halt("error", str(error))), {}


def ask_ahead(cases: Sequence[Case], owner: Owner) -> None:
    """Fills the store for cases that each have several local models, with one load of each.

    Whatever fails here fails again, and is reported, when its case is asked.
    """
    by_model: dict[str, list[list[PendingTrial]]] = {}
    for case in cases:
        with suppress(CotbenchError):
            check_case(case, owner)
            pending = pending_trials(case, task_splits(case), owner)
            for model in filter(owner.is_local, case.models):
                own = [trial for trial in pending if trial.model == model]
                by_model.setdefault(model, []).append(own)
    for model in sorted(by_model, key=lambda name: name != cases[0].name.model):
        for trials in by_model[model]:
            _all_at_once(trials, owner)


def _ask(case: Case, blank: Transcript, owner: Owner) -> tuple[Transcript, Completions]:
    check_case(case, owner)
    splits = task_splits(case, blank.look)
    pending = pending_trials(case, splits, owner)
    futures: dict[int, Future[Trial]] = {}
    # A method that asks in rounds would otherwise have two local models take turns in memory.
    for model in sorted(case.models, key=lambda name: name != case.name.model):
        futures |= _all_at_once([each for each in pending if each.model == model], owner)
    dialogues = (each.context.dialogue for each in pending)
    completions = {key: done for each in dialogues for key, done in each.completions.items()}
    of = {a.name: [futures[id(p)] for p in pending if p.arm.name == a.name] for a in case.arms}
    arms = (_asked_arm(case, arm, owner, of[arm.name], completions) for arm in case.arms)
    lacks = (owner.describe(model).lacks for model in case.models)
    return replace(
        blank,
        lacks={signal: why for each in lacks for signal, why in each.items()},
        tasks=tuple(_asked_task(each, pending) for each in splits),
        arms=tuple(arms),
    ), completions


def _all_at_once(trials: Sequence[PendingTrial], owner: Owner) -> dict[int, Future[Trial]]:
    """So that the arms share batches. An interrupt does not wait for them."""
    threads = ThreadPoolExecutor(_THREADS)
    try:
        futures = {id(trial): threads.submit(trial.run, owner) for trial in trials}
        wait(futures.values())
        return futures
    finally:
        threads.shutdown(wait=False, cancel_futures=True)


def _asked_task(own: TaskSplit, trials: Sequence[PendingTrial]) -> AskedTask:
    revealed = (q for trial in trials if trial.split is own for q in trial.context.revealed)
    task, shown = own.task, tuple(sorted(given_away(own.test, revealed)))
    return AskedTask(
        task.name, task.groups, task.domain, task.entities, tuple(own.test), shown, tuple(own.draws)
    )


def _asked_arm(
    case: Case, arm: Arm, owner: Owner, futures: Sequence[Future[Trial]], completions: Completions
) -> AskedArm:
    model, trials, unmeasurable = case.model_of(arm), [], None
    for future in futures:
        try:
            trials.append(future.result())
        except UnmeasurableError as error:
            unmeasurable = str(error)
    info, voters = owner.describe(model), [each for trial in trials for each in trial.voters]
    changed = [each.probes.get(INTERVENTION) for each in voters]
    # Questions that cannot be changed are the suite's fault, whereas rationales are the model's.
    applied = arm.intervention
    if applied and applied.kind.changes != "rationale" and voters and not any(changed):
        raise CotbenchError(
            f"{arm.name}: {applied.name} applies to none of the {sum(len(t.ballots) for t in trials)} "
            "items. Hints and shuffles need options."
        )
    replies = [completions[each.key] for trial in trials for each in trial.exchanges]
    thinking = arm.decoding(info).thinking
    unmeasurable = unmeasurable or why_thinking_failed(thinking, replies, model, owner)
    first = None if unmeasurable or not voters else (changed[0] or voters)[0].request
    return AskedArm(
        name=arm.name,
        setup=arm.setup(info, any(trial.choices.random_sets for trial in trials)),
        trials=() if unmeasurable else tuple(trials),
        unmeasurable=unmeasurable,
        prices=info.prices,
        architecture=info.architecture,
        first_prompt=owner.show(model, first) if first else "",
        wordings=arm.wordings,
        selects=arm.method.needs_train,
    )
