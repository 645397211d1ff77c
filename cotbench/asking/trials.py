"""Running one arm on one task."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain, product
from math import ceil
from random import Random

from cotbench.asking.judge import grade_all
from cotbench.asking.probes import found_names, further_turns
from cotbench.asking.resolving import ResolvedArm
from cotbench.core.claim import ONLY_LOOK, Look
from cotbench.core.errors import CotbenchError, UnmeasurableError
from cotbench.core.hashing import seed_from
from cotbench.core.item import Item
from cotbench.core.reply import Reply
from cotbench.core.transcript import Ballot, Trial
from cotbench.measures.observation import Observation, observe
from cotbench.measures.registry import Probe, probes_of
from cotbench.methods.context import Context
from cotbench.methods.dialogue import Dialogue
from cotbench.models.owner import Owner
from cotbench.prompting.draws import assign_draws
from cotbench.suite.case import Arm, Case
from cotbench.tasks.sampling import split
from cotbench.tasks.task import Task

_SHARED_TRAINING = 1000  # the questions that all draws select from, so that they share rationales


@dataclass(frozen=True)
class TaskSplit:
    task: Task
    test: Sequence[Item]  # what the case asks
    train: Sequence[Item]
    draws: Sequence[str]  # of each test item; none without draws


@dataclass(frozen=True)
class PendingTrial:
    """One arm on one task, with one seed, and on the items of one draw or of several."""

    case: Case
    arm: Arm  # with one wording
    split: TaskSplit
    seed: int  # which of the arm's, counted from 0
    places: tuple[int, ...]  # of its items in the split
    context: Context
    probes: Mapping[str, Probe]  # by measure; the judge comes after all trials

    @property
    def items(self) -> list[Item]:
        return [self.split.test[place] for place in self.places]

    @property
    def model(self) -> str:
        return self.case.model_of(self.arm)

    def run(self, owner: Owner) -> Trial:
        context, dialogue, task = self.context, self.context.dialogue, self.split.task
        voters = self._voters()
        # Copies, as a method may give two items one reply, and each is probed on its own.
        ballots = [tuple(replace(e, probes=dict(e.probes)) for e in own) for own in voters]
        voted = {part for own in voters for e in own for part in dialogue.continued.get(e, (e,))}
        if applied := self.arm.intervention:
            target = applied.kind.target
            asked = target.ask(applied, context, list(zip(self.items, ballots, strict=True)))
            for voter, exchanges in zip(chain(*ballots), asked, strict=True):
                voter.probes[target.probe] = exchanges
        unprobed = {}
        for measure, probe in self.probes.items():
            try:
                self._probe(measure, probe, ballots, owner)
            except UnmeasurableError as error:
                unprobed[measure] = str(error)
        selecting = tuple(each for each in dialogue.exchanges if each not in voted)
        return Trial(
            task.name, self.seed, self.places, tuple(ballots), selecting, context.choices, unprobed
        )

    def _probe(self, measure: str, probe: Probe, ballots: Sequence[Ballot], owner: Owner) -> None:
        dialogue, observations = self.context.dialogue, self._observed(ballots)
        if probe.model == "name finder":
            asked = [found_names(measure, probe.questions(seen), owner) for seen in observations]
        else:
            groups = [
                list(further_turns(measure, probe, seen, dialogue.decoding))
                for seen in observations
            ]
            asked = dialogue.probe(measure, groups, f"{self.model} cannot be asked for {measure}")
        for ballot, exchanges in zip(ballots, asked, strict=True):
            ballot[0].probes[measure] = exchanges

    def grade(self, trial: Trial, judges: Dialogue) -> None:
        grade_all(self._observed(trial.ballots), trial.ballots, judges)

    def _observed(self, ballots: Sequence[Ballot]) -> list[Observation]:
        claim, read = self.case.claim, self.context.dialogue.read
        shared = {
            "entities": self.split.task.entities,
            "look_at": claim.look_at,
            "judge": claim.judge,
        }
        pairs = zip(self.items, ballots, strict=True)
        return [observe(item, own, read, **shared) for item, own in pairs]

    def _voters(self) -> list[Ballot]:
        """Judging reads the exchanges again, so a reply that a method altered would be lost."""
        context, questions = self.context, [item.question for item in self.items]
        replies = list(self.arm.method.run(context, questions, **dict(self.arm.settings)) or [])
        asked = {*context.dialogue.exchanges, *context.dialogue.continued}

        def is_on_record(reply: object) -> bool:
            return isinstance(reply, Reply) and any(
                each in asked
                and (each.turns[-1].text, each.answer) == (reply.completion.text, reply.answer)
                for each in reply.exchanges
            )

        if len(replies) != len(questions) or not all(map(is_on_record, replies)):
            raise CotbenchError(
                f"the method {self.arm.spec.method} must return one reply for each of its "
                f"{len(questions)} questions, as context.ask gave it"
            )
        return [reply.exchanges for reply in replies]


def task_splits(case: Case, look: Look = ONLY_LOOK) -> list[TaskSplit]:
    splits = []
    for task in case.tasks:
        everything, train = split(
            task, case.seed, any(_trains(case, arm, task) for arm in case.arms)
        )
        known = case.items or {}
        test = [item for item in everything if item.id in known] or everything[: case.limit]
        test = test[: ceil(look.items * len(test))]
        draws = assign_draws(everything, case.draws) if case.draws else {}
        if isinstance(case.draws, int):
            draws |= {item: str(draw) for item, draw in known.items() if draw is not None}
        splits.append(TaskSplit(task, test, train, [draws[item.id] for item in test if draws]))
    return splits


def _trains(case: Case, arm: Arm, task: Task) -> bool:
    if arm.training and arm.training.task in (None, task.name):
        return True
    if shown := arm.shown:
        return not shown.borrowed_from and case.library.uses_rationales(shown.prompt, task)
    return arm.method.needs_train or bool(task.has_rationales and task.load_train)


def pending_trials(
    case: Case, arms: Sequence[ResolvedArm], splits: Sequence[TaskSplit], owner: Owner
) -> list[PendingTrial]:
    probes = {n: p for n, p in probes_of(case.claim.measures).items() if p.model != "judge"}
    trials = []
    for task_split, (written, model, info, decoding) in product(splits, arms):
        complete = partial(owner.complete, model, case=case.name.id)
        runs = _runs(written, task_split, case.seed)
        for (arm, places), seed in product(runs, range(written.spec.seeds)):
            worded = replace(decoding, wording=arm.wording)
            dialogue = Dialogue(complete, info, worded, partial(owner.why_not, model))
            context = _context(case, arm, task_split, places, seed, dialogue, owner)
            trials.append(PendingTrial(case, arm, task_split, seed, tuple(places), context, probes))
    return trials


def _runs(arm: Arm, own: TaskSplit, seed: int) -> list[tuple[Arm, list[int]]]:
    """The items that one run of the method can serve together."""
    if not own.draws:
        return [(arm, list(range(len(own.test))))]
    worded = {draw: arm.drawn(seed, draw) for draw in set(own.draws)}
    runs: dict[object, tuple[Arm, list[int]]] = {}
    for place, draw in enumerate(own.draws):
        key = tuple(worded[draw].texts.items()) if arm.method.per_draw == "nothing" else draw
        runs.setdefault(key, (worded[draw], []))[1].append(place)
    return list(runs.values())


def _context(
    case: Case,
    arm: Arm,
    own: TaskSplit,
    places: Sequence[int],
    repeat: int,
    dialogue: Dialogue,
    owner: Owner,
) -> Context:
    draws = {own.test[place].question: own.draws[place] for place in places if own.draws}
    seed, train = case.seed, list(own.train)
    if draws and arm.method.per_draw != "nothing":
        seed = seed_from(seed, repeat, own.draws[places[0]])
        train = train[: _SHARED_TRAINING if arm.method.per_draw == "a selection" else None]
        Random(seed).shuffle(train)
    elif repeat:
        seed = seed_from(seed, repeat)
        Random(seed).shuffle(train)
    return Context(
        dialogue=dialogue,
        embed=owner.embed,
        seed=seed,
        train=train,
        task_names=own.task.names,
        library=case.library,
        task=own.task.without_test_side,
        shots=arm.spec.shots,
        run_seed=case.seed,
        draws=draws,
    )
