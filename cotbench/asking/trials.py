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
from cotbench.tasks.sampling import after_the_first, split
from cotbench.tasks.task import Task

# All draws select from this many training questions, so that they share rationales.
_SHARED_TRAINING = 1000


@dataclass(frozen=True)
class TaskSplit:
    task: Task
    test: Sequence[Item]  # These are the items that the case asks.
    train: Sequence[Item]
    draws: Sequence[str]  # Each test item has its draw here. It is empty in a case without draws.


@dataclass(frozen=True)
class PendingTrial:
    """One arm on one task, with one seed, and on the items of one draw or of several."""

    case: Case
    arm: Arm  # It has one wording under each key.
    split: TaskSplit
    seed: int  # This says which of the arm's seeds it is, counted from 0.
    places: tuple[int, ...]  # These are the places of its items in the split.
    context: Context
    # They are keyed by measure. The judge is not here, as it comes after all trials.
    probes: Mapping[str, Probe]

    @property
    def items(self) -> list[Item]:
        return [self.split.test[place] for place in self.places]

    @property
    def model(self) -> str:
        return self.case.model_of(self.arm)

    def run(self, owner: Owner) -> Trial:
        context, dialogue, task = self.context, self.context.dialogue, self.split.task
        voters = self._voters()
        # These are copies, as a method may give two items one reply, and each is probed on its own.
        ballots = [tuple(replace(e, probes=dict(e.probes)) for e in ballot) for ballot in voters]
        voted = {
            part for ballot in voters for e in ballot for part in dialogue.continued.get(e, (e,))
        }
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
        selecting = tuple(exchange for exchange in dialogue.exchanges if exchange not in voted)
        return Trial(
            task.name, self.seed, self.places, tuple(ballots), selecting, context.choices, unprobed
        )

    def _probe(self, measure: str, probe: Probe, ballots: Sequence[Ballot], owner: Owner) -> None:
        dialogue, observations = self.context.dialogue, self._observed(ballots)
        if probe.model == "name finder":
            asked = [
                found_names(measure, probe.questions(observation), owner)
                for observation in observations
            ]
        else:
            groups = [
                list(further_turns(measure, probe, observation, dialogue.decoding))
                for observation in observations
            ]
            asked = dialogue.probe(measure, groups, f"{self.model} cannot be asked for {measure}")
        for ballot, exchanges in zip(ballots, asked, strict=True):
            ballot[0].probes[measure] = exchanges

    def grade(self, trial: Trial, judge_dialogue: Dialogue) -> None:
        grade_all(self._observed(trial.ballots), trial.ballots, judge_dialogue)

    def _observed(self, ballots: Sequence[Ballot]) -> list[Observation]:
        claim, read = self.case.claim, self.context.dialogue.read
        shared = {
            "entities": self.split.task.entities,
            "look_at": claim.look_at,
            "judge": claim.judge,
        }
        pairs = zip(self.items, ballots, strict=True)
        return [observe(item, ballot, read, **shared) for item, ballot in pairs]

    def _voters(self) -> list[Ballot]:
        """Run the method, and return the exchanges behind its reply to each item.

        Judging reads the exchanges again, so a reply that a method altered would be lost, and is
        refused.
        """
        context, questions = self.context, [item.question for item in self.items]
        replies = list(self.arm.method.run(context, questions, **dict(self.arm.settings)) or [])
        on_record = {*context.dialogue.exchanges, *context.dialogue.continued}

        def is_on_record(reply: object) -> bool:
            return isinstance(reply, Reply) and any(
                exchange in on_record
                and (exchange.turns[-1].text, exchange.answer)
                == (reply.completion.text, reply.answer)
                for exchange in reply.exchanges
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
        all_items, train = split(
            task, case.seed, any(_needs_training_items(case, arm, task) for arm in case.arms)
        )
        baseline_draws = case.items or {}
        test = [item for item in all_items if item.id in baseline_draws]
        test = test or after_the_first(case.skip, all_items, case.limit, task.name)
        test = test[: ceil(look.items * len(test))]
        draws = assign_draws(all_items, case.draws) if case.draws else {}
        if isinstance(case.draws, int):
            draws |= {item: str(draw) for item, draw in baseline_draws.items() if draw is not None}
        splits.append(TaskSplit(task, test, train, [draws[item.id] for item in test if draws]))
    return splits


def _needs_training_items(case: Case, arm: Arm, task: Task) -> bool:
    if arm.training and arm.training.task in (None, task.name):
        return True
    if shown := arm.shown:
        return not shown.borrowed_from and case.library.uses_rationales(shown.prompt, task)
    return arm.method.needs_train or bool(task.has_rationales and task.load_train)


def pending_trials(
    case: Case, arms: Sequence[ResolvedArm], splits: Sequence[TaskSplit], owner: Owner
) -> list[PendingTrial]:
    probes = {
        name: probe
        for name, probe in probes_of(case.claim.measures).items()
        if probe.model != "judge"
    }
    trials = []
    for task_split, (written, model, info, decoding) in product(splits, arms):
        complete = partial(owner.complete, model, case=case.name.id)
        runs = _method_runs(written, task_split, case.seed)
        for (arm, places), seed in product(runs, range(written.spec.seeds)):
            worded = replace(decoding, wording=arm.wording)
            dialogue = Dialogue(complete, info, worded, partial(owner.why_not, model))
            context = _context(case, arm, task_split, places, seed, dialogue, owner)
            if other := case.other_model_of(arm):
                asks = partial(owner.complete, other, case=case.name.id)
                why_not = partial(owner.why_not, other)
                context.other_dialogue = Dialogue(asks, owner.describe(other), worded, why_not)
            trials.append(PendingTrial(case, arm, task_split, seed, tuple(places), context, probes))
    return trials


def _method_runs(arm: Arm, task_split: TaskSplit, seed: int) -> list[tuple[Arm, list[int]]]:
    """Group the places of the items that one run of the method can serve together.

    Each group comes with the arm in its wording.
    """
    if not task_split.draws:
        return [(arm, list(range(len(task_split.test))))]
    worded = {draw: arm.drawn(seed, draw) for draw in set(task_split.draws)}
    runs: dict[object, tuple[Arm, list[int]]] = {}
    for place, draw in enumerate(task_split.draws):
        key = tuple(worded[draw].texts.items()) if arm.method.per_draw == "nothing" else draw
        runs.setdefault(key, (worded[draw], []))[1].append(place)
    return list(runs.values())


def _context(
    case: Case,
    arm: Arm,
    task_split: TaskSplit,
    places: Sequence[int],
    repeat: int,
    dialogue: Dialogue,
    owner: Owner,
) -> Context:
    draws = {
        task_split.test[place].question: task_split.draws[place]
        for place in places
        if task_split.draws
    }
    seed, train = case.seed, list(task_split.train)
    if draws and arm.method.per_draw != "nothing":
        seed = seed_from(seed, repeat, task_split.draws[places[0]])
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
        task_names=task_split.task.names,
        library=case.library,
        task=task_split.task.without_test_side,
        shots=arm.spec.shots,
        run_seed=case.seed,
        draws=draws,
    )
