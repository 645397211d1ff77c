"""Reading a transcript's exchanges with today's reader."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from itertools import compress

from cotbench.answers.replies import lacks_answer, read_reply, vote, with_second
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
        """Of the first seed."""
        return [seen.reply for seen in self.observations[0]]

    @property
    def first_trials(self) -> list[Trial]:
        """Of the first seed: one for each task."""
        return [trial for trial in self.asked.trials if not trial.repeat]


@dataclass(frozen=True)
class Replay:
    """It leaves out the items that a demonstration gives away, and the arms that could not run."""

    items: list[Item]
    tasks: list[AskedTask]  # of each item
    arms: dict[str, ReplayedArm]


def replay(transcript: Transcript, completions: Completions) -> Replay:
    kept = [(item, task) for task in transcript.tasks for item in compress(task.items, _kept(task))]
    arms = {arm.name: _arm(arm, transcript, completions) for arm in transcript.arms if arm.trials}
    return Replay([item for item, _ in kept], [task for _, task in kept], arms)


def _kept(task: AskedTask) -> list[bool]:
    dropped = set(task.given_away)
    return [item.id not in dropped for item in task.items]


def _arm(arm: AskedArm, transcript: Transcript, completions: Completions) -> ReplayedArm:
    tasks = {task.name: task for task in transcript.tasks}
    by_seed: dict[int, list[Observation]] = {}
    tokens: Counter[str] = Counter()
    steering, everything = Steering(transcript.reader_version), []
    completions = _with_cut_off_thinking(arm, completions)
    for trial in arm.trials:
        replies = [_reply(exchange, completions) for exchange in trial.exchanges]
        steering.add(trial, replies)
        everything += replies
        task = tasks[trial.task]
        observations = _observations(trial, replies, task, arm, transcript)
        by_seed.setdefault(trial.repeat, []).extend(compress(observations, _kept(task)))
        if not trial.repeat:
            for exchange, reply in zip(trial.exchanges, replies, strict=True):
                tokens[exchange.stage] += reply.tokens
    return ReplayedArm(arm, list(by_seed.values()), tokens, steering.notes(), everything)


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


def _reply(exchange: Exchange, completions: Completions) -> Reply:
    first, second = exchange.first, exchange.second
    reply = read_reply(exchange.prompt, first.request, completions[first.key])
    return with_second(reply, completions[second.key]) if second and lacks_answer(reply) else reply


def _observations(
    trial: Trial, replies: Sequence[Reply], task: AskedTask, arm: AskedArm, transcript: Transcript
) -> list[Observation]:
    ballots = ([replies[i] for i in ballot] for ballot in trial.ballots)
    winners = [vote(ballot) if len(ballot) > 1 else ballot[0] for ballot in ballots]
    selection = max(0, sum(r.tokens for r in replies) - sum(r.tokens for r in winners))
    written = max(0, sum(r.written for r in replies) - sum(r.written for r in winners))
    observe = partial(
        Observation,
        entities=task.entities,
        stages=transcript.stages,
        shared_tokens=selection / len(winners),
        shared_written=written / len(winners),
        prices=arm.prices,
        look_at=transcript.claim.look_at,
    )
    return list(map(observe, task.items, winners))
