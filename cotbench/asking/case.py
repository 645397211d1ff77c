"""Asking all of a case's arms, and recording the replies in a transcript."""

from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import TypeVar

from cotbench.answers.reading import READER_VERSION
from cotbench.asking.abilities import checked_arms, why_sampling_failed, why_thinking_failed
from cotbench.asking.judge import asked_judge, judges_dialogue, with_rubrics
from cotbench.asking.resolving import ResolvedArm
from cotbench.asking.trials import PendingTrial, TaskSplit, pending_trials, task_splits
from cotbench.core.claim import ONLY_LOOK, Look
from cotbench.core.completion import Completion
from cotbench.core.errors import CotbenchError, TooGoodError, UnmeasurableError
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
from cotbench.suite.case import Case
from cotbench.tasks.sampling import given_away

_THREADS = 64
T = TypeVar("T")


def ask(
    case: Case, origin: Origin, owner: Owner, look: Look = ONLY_LOOK
) -> tuple[Transcript, Completions]:
    """Ask the case, and return its transcript with the completions that its keys refer to."""
    blank = Transcript(
        case.name,
        case.claim,
        origin,
        READER_VERSION,
        case.draws,
        look,
        seed=case.seed,
        limit=case.limit,
        skip=case.skip,
    )
    try:
        return _ask(case, blank, owner)
    except UnmeasurableError as error:
        return replace(blank, halt=Halt("unmeasurable", str(error))), {}
    except CotbenchError as error:
        return replace(blank, halt=Halt("error", str(error))), {}


def ask_ahead(cases: Sequence[Case], owner: Owner) -> None:
    """Fill the store for cases that have several local models, loading each model once.

    Whatever fails here fails again, and is reported, when its case is asked.
    """
    trials_by_case: list[list[PendingTrial]] = []
    for case in cases:
        with suppress(CotbenchError):
            asked_judge(case, owner)
            arms = checked_arms(case, owner)
            trials_by_case.append(pending_trials(case, arms, task_splits(case), owner))
    futures: dict[int, Future[Trial]] = {}
    models = dict.fromkeys(
        filter(owner.is_local, (trial.model for trials in trials_by_case for trial in trials))
    )
    for model in sorted(models, key=lambda name: name != cases[0].name.model):
        for trials in trials_by_case:
            futures |= _run_all([trial for trial in trials if trial.model == model], owner)
    for trials in sorted(
        filter(None, trials_by_case), key=lambda trials: trials[0].case.judge_model or ""
    ):
        with suppress(CotbenchError):
            _grade_all(
                trials[0].case, [trial for trial in trials if id(trial) in futures], futures, owner
            )


def _ask(case: Case, blank: Transcript, owner: Owner) -> tuple[Transcript, Completions]:
    # A judge that is out of reach fails here, before any reply is paid for.
    judge = asked_judge(case, owner)
    resolved, splits = checked_arms(case, owner), task_splits(case, blank.look)
    pending = pending_trials(case, resolved, splits, owner)
    futures: dict[int, Future[Trial]] = {}
    # A method that asks in rounds would otherwise have two local models take turns in memory.
    for model in sorted(case.models, key=lambda name: name != case.name.model):
        futures |= _run_all([trial for trial in pending if trial.model == model], owner)
    dialogues = (trial.context.dialogue for trial in pending)
    completions = {
        key: completion
        for dialogue in dialogues
        for key, completion in dialogue.completions.items()
    }
    futures_by_arm = {
        arm.name: [futures[id(trial)] for trial in pending if trial.arm.name == arm.name]
        for arm in case.arms
    }
    arms = [_asked_arm(arm, owner, futures_by_arm[arm.arm.name], completions) for arm in resolved]
    _check_arms_models(case, arms, completions)
    completions |= (grades := _grade_all(case, pending, futures, owner))
    served_as = max((grade.server_name for grade in grades.values()), default="")
    judge = replace(judge, served_as=served_as) if judge else None
    return replace(
        blank,
        lacks={signal: why for arm in resolved for signal, why in arm.info.lacks.items()},
        tasks=tuple(_asked_task(split, pending) for split in splits),
        arms=tuple(arms),
        judge=with_rubrics(judge, (item for split in splits for item in split.test)),
        generations=owner.generations(case.every_model),
    ), completions


def _check_arms_models(case: Case, arms: Sequence[AskedArm], completions: Completions) -> None:
    # A server may name itself in one way for raw text, and in another for turns.
    by_route: dict[tuple[str, bool], list[Completion]] = {}
    for arm in arms:
        for exchange in (exchange for trial in arm.trials for exchange in trial.sent):
            route = arm.setup.model or case.name.model, isinstance(exchange.request.prompt, str)
            by_route.setdefault(route, []).append(completions[exchange.key])
    for (model, _), replies in by_route.items():
        _check_one_model(model, replies)


def _check_one_model(model: str, replies: Iterable[Completion]) -> None:
    """Refuse replies that came from several models under one name."""
    if len(names := {reply.server_name for reply in replies} - {""}) > 1:
        raise CotbenchError(
            f"{model} answered as {' and as '.join(sorted(names))}, and a verdict is about one "
            "model. Run it again with --fresh, on a name that stands for only one."
        )


def _run_all(trials: Sequence[PendingTrial], owner: Owner) -> dict[int, Future[Trial]]:
    futures = _all_at_once([partial(trial.run, owner) for trial in trials])
    return dict(zip(map(id, trials), futures, strict=True))


def _grade_all(
    case: Case, trials: Sequence[PendingTrial], futures: dict[int, Future[Trial]], owner: Owner
) -> Completions:
    """Have the judge grade every trial that did not fail, and return its completions.

    This comes after all arms, or a local judge and a local model would take turns in memory.
    """
    if not case.judge_model:
        return {}
    dialogue = judges_dialogue(case, case.judge_model, owner)
    succeeded = (trial for trial in trials if not futures[id(trial)].exception())
    for grading in _all_at_once(
        [partial(trial.grade, futures[id(trial)].result(), dialogue) for trial in succeeded]
    ):
        grading.result()
    _check_one_model(case.judge_model, dialogue.completions.values())
    return dialogue.completions


def _all_at_once(jobs: Sequence[Callable[[], T]]) -> list[Future[T]]:
    """Run the jobs on threads, so that the arms share batches, and wait for all of them.

    An interrupt does not wait.
    """
    threads = ThreadPoolExecutor(_THREADS)
    try:
        wait(futures := list(map(threads.submit, jobs)))
        return futures
    finally:
        threads.shutdown(wait=False, cancel_futures=True)


def _asked_task(split: TaskSplit, trials: Sequence[PendingTrial]) -> AskedTask:
    revealed = (q for trial in trials if trial.split is split for q in trial.context.revealed)
    task, shown = split.task, tuple(sorted(given_away(split.test, revealed)))
    return AskedTask(
        task.name,
        task.groups,
        task.domain,
        task.entities,
        tuple(split.test),
        shown,
        tuple(split.draws),
        task.source,
    )


def _asked_arm(
    resolved: ResolvedArm, owner: Owner, futures: Sequence[Future[Trial]], completions: Completions
) -> AskedArm:
    (arm, model, info, decoding), trials, refusals = resolved, [], []
    for future in futures:
        try:
            trials.append(future.result())
        except UnmeasurableError as error:
            refusals.append(error)
    unmeasurable = str(refusals[-1]) if refusals else None
    voters = [voter for trial in trials for voter in trial.voters]
    changed = [voter.probes.get(INTERVENTION) for voter in voters]
    # Questions that cannot be changed are the suite's fault, whereas rationales are the model's.
    applied = arm.intervention
    if applied and not applied.kind.target.continues and voters and not any(changed):
        raise CotbenchError(
            f"{arm.name}: {applied.name} applies to none of the {sum(len(t.ballots) for t in trials)} "
            "items. Hints and shuffles need options."
        )
    replies = [completions[exchange.key] for trial in trials for exchange in trial.sent]
    unmeasurable = unmeasurable or why_thinking_failed(decoding.thinking, replies, model, owner)
    if info.may_change and not unmeasurable:
        ballots = [ballot for trial in trials for ballot in trial.ballots]
        unmeasurable = why_sampling_failed(ballots, completions, model)
    first = None if unmeasurable or not voters else (changed[0] or voters)[0].turns[-1].request
    return AskedArm(
        name=arm.name,
        setup=resolved.setup(any(trial.choices.random_sets for trial in trials)),
        trials=() if unmeasurable else tuple(trials),
        unmeasurable=unmeasurable,
        too_good=bool(refusals) and all(isinstance(error, TooGoodError) for error in refusals),
        prices=info.prices,
        architecture=info.architecture,
        first_prompt=owner.show(model, first) if first else "",
        wordings=arm.wordings,
        selects=arm.method.needs_train,
    )
