"""Reading a transcript's exchanges with today's reader."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import compress

from cotbench.answers.replies import (
    read_trial,
    winners,
)
from cotbench.core.item import Item
from cotbench.core.reply import Reply
from cotbench.core.transcript import (
    AskedArm,
    AskedTask,
    Completions,
    Exchange,
    Transcript,
    Trial,
)
from cotbench.judging.steering import Steering
from cotbench.measures.observation import Observation


@dataclass(frozen=True)
class ReplayedArm:
    asked: AskedArm
    observations: list[list[Observation]]  # seeds x items
    tokens_by_stage: Counter[str]  # of the first seed
    notes: list[str]
    everything: list[Reply]  # of all seeds and stages

    @property
    def replies(self) -> list[Reply]:
        """Of all seeds."""
        return [seen.reply for row in self.observations for seen in row]

    @property
    def unchanged(self) -> list[bool]:
        """For each item, whether the arm has an intervention that did not apply in some seed."""
        intervenes = any(trial.changes for trial in self.asked.trials)
        by_item = zip(*self.observations, strict=True)
        return [intervenes and not all(seen.unchanged for seen in own) for own in by_item]

    @property
    def first_trials(self) -> list[Trial]:
        """Of the first seed."""
        return [trial for trial in self.asked.trials if not trial.repeat]


@dataclass(frozen=True)
class Replay:
    """It leaves out the items that are given away, and the arms that could not run."""

    items: list[Item]
    tasks: list[AskedTask]  # of each item
    arms: dict[str, ReplayedArm]
    draws: list[int] | None  # of each item, where they are numbered
    notes: list[str]


def replay(transcript: Transcript, completions: Completions) -> Replay:
    kept = [(item, task) for task in transcript.tasks for item in compress(task.items, _kept(task))]
    draws = None
    if isinstance(transcript.draws, int):
        draws = [int(d) for task in transcript.tasks for d in compress(task.draws, _kept(task))]
    asked, notes = _asked_alike([arm for arm in transcript.arms if arm.trials])
    arms = {arm.name: _arm(arm, transcript, completions) for arm in asked}
    return Replay([item for item, _ in kept], [task for _, task in kept], arms, draws, notes)


def _asked_alike(arms: list[AskedArm]) -> tuple[list[AskedArm], list[str]]:
    """A user's method, or an earlier release, may have asked again in only some arms."""

    def answering(arm: AskedArm) -> Iterator[Exchange]:
        for trial in arm.trials:
            ballots = [each.before for each in trial.changes] or trial.ballots
            yield from (trial.exchanges[place] for ballot in ballots for place in ballot)

    def asked_once(trial: Trial) -> Trial:
        voters = {place for ballot in trial.every_ballot for place in ballot}
        exchanges = (
            replace(each, twice=False, second=None) if place in voters else each
            for place, each in enumerate(trial.exchanges)
        )
        return replace(trial, exchanges=tuple(exchanges))

    again = [arm.name for arm in arms if any(each.second for each in answering(arm))]
    if not again or all(any(each.twice for each in answering(arm)) for arm in arms):
        return arms, []
    note = f"Only {', '.join(again)} asked again for missing answers, so first replies alone count."
    return [replace(arm, trials=tuple(map(asked_once, arm.trials))) for arm in arms], [note]


def _kept(task: AskedTask) -> list[bool]:
    return [item.id not in task.given_away for item in task.items]


def _arm(arm: AskedArm, transcript: Transcript, completions: Completions) -> ReplayedArm:
    arm, idle = _without_idle_seeds(arm)
    completions = _with_cut_off_thinking(arm, completions)
    tasks = {task.name: task for task in transcript.tasks}
    by_seed: dict[int, dict[tuple[str, int], Observation]] = {}
    tokens: Counter[str] = Counter()
    steering, everything = Steering(transcript.reader_version), []
    for trial in arm.trials:
        replies, task = read_trial(trial, completions), tasks[trial.task]
        steering.add(trial, replies)
        everything += replies
        places = range(len(task.items)) if trial.places is None else trial.places
        observe = _observer(trial, replies, task, arm, transcript)
        before = winners([each.before for each in trial.changes], replies)
        for i, (place, reply) in enumerate(
            zip(places, winners(trial.ballots, replies), strict=True)
        ):
            item, scores = (
                task.items[place],
                [completions[c.key] for c in trial.scores[i]] if trial.scores else [],
            )
            shown, unchanged = None, None
            if before and trial.changes[i].applied:
                shown, unchanged = trial.changes[i].shown, observe(item, before[i])
            seen = observe(shown or item, reply, scores=scores, unchanged=unchanged)
            by_seed.setdefault(trial.repeat, {})[task.name, place] = seen
        if not trial.repeat:
            for exchange, reply in zip(trial.exchanges, replies, strict=True):
                tokens[exchange.stage] += reply.tokens
    kept = [
        (t.name, place) for t in transcript.tasks for place, keep in enumerate(_kept(t)) if keep
    ]
    observations = [[seen[each] for each in kept] for seen in by_seed.values()]
    return ReplayedArm(arm, observations, tokens, [*steering.notes(), *idle], everything)


def _without_idle_seeds(arm: AskedArm) -> tuple[AskedArm, list[str]]:
    keys: dict[int, set[str]] = {}
    for trial in arm.trials:
        keys.setdefault(trial.repeat, set()).update(each.first.key for each in trial.exchanges)
    if len(keys) == 1 or any(each != keys[0] for each in keys.values()):
        return arm, []
    note = f"Its {len(keys)} seeds sent the same requests, so they count as one. For other exemplars, use draws."
    return replace(arm, trials=tuple(trial for trial in arm.trials if not trial.repeat)), [note]


def _observer(
    trial: Trial, replies: Sequence[Reply], task: AskedTask, arm: AskedArm, transcript: Transcript
) -> Callable[..., Observation]:
    answering = {place for ballot in trial.every_ballot for place in ballot}
    selecting = [reply for place, reply in enumerate(replies) if place not in answering]
    # A selection is paid once, so it is spread over all the items, however soon the case stops.
    share = transcript.look.items / len(trial.ballots)
    return partial(
        Observation,
        entities=task.entities,
        stages=transcript.stages,
        shared_tokens=share * sum(reply.tokens for reply in selecting),
        shared_written=share * sum(reply.written for reply in selecting),
        prices=arm.prices,
        look_at=transcript.claim.look_at,
        why_no_scores=arm.why_no_scores,
    )


def _with_cut_off_thinking(arm: AskedArm, completions: Completions) -> Completions:
    """A server's template may open the thinking, and then only its end shows in a reply.

    So where every finished reply has thought, one that was cut off with no marker is all thinking.
    """
    own = {e.first.key: completions[e.first.key] for t in arm.trials for e in t.exchanges}
    finished = [each for each in own.values() if not each.truncated and not each.refused]
    if not finished or not all(each.thinking for each in finished):
        return completions
    cut_off = {
        key: each.as_thinking()
        for key, each in own.items()
        if each.truncated and not each.has_thought
    }
    return {**completions, **cut_off}
