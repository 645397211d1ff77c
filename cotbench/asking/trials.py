"""Running one arm on one task."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import product
from math import ceil
from random import Random

from cotbench.asking.intervening import Intervening
from cotbench.asking.scores import ask_scores, why_no_scores
from cotbench.core.claim import ONLY_LOOK, Look
from cotbench.core.errors import CotbenchError
from cotbench.core.hashing import seed_from
from cotbench.core.item import Item
from cotbench.core.reply import Reply
from cotbench.core.request import Request
from cotbench.core.transcript import Change, Trial
from cotbench.measures.registry import wants_scores
from cotbench.methods.context import Context
from cotbench.methods.dialogue import Dialogue
from cotbench.models.language import LanguageTools
from cotbench.models.owner import Owner
from cotbench.prompting.draws import assign_draws
from cotbench.suite.case import Arm, Case
from cotbench.tasks.sampling import split
from cotbench.tasks.task import Task

_SHARED_TRAINING = 1000  # the questions that all draws select from, so that they share rationales


@dataclass(frozen=True)
class Asker:
    """What every case of a run is asked with."""

    owner: Owner
    language: LanguageTools
    seed: int


@dataclass(frozen=True)
class TaskSplit:
    task: Task
    test: Sequence[Item]  # what the case asks
    train: Sequence[Item]
    draws: Sequence[str]  # of each test item; none without draws


@dataclass(frozen=True)
class PendingTrial:
    """One arm on one task, with one seed, and on the items of one draw or of several."""

    arm: Arm  # with one wording
    split: TaskSplit
    repeat: int
    context: Context
    places: tuple[int, ...]  # of its items in the split
    scored: bool  # whether a measure wants the gold's probability
    why_not: Callable[[Request], str | None]  # of its model

    @property
    def items(self) -> list[Item]:
        return [self.split.test[place] for place in self.places]

    def run(self) -> Trial:
        context, questions = self.context, [item.question for item in self.items]
        replies = list(self.arm.method.run(context, questions, **dict(self.arm.settings)) or [])
        if len(replies) != len(questions) or not all(map(self._is_on_record, replies)):
            raise CotbenchError(
                f"the method {self.arm.spec.method} must return one reply for each of its "
                f"{len(questions)} questions, as context.ask gave it"
            )
        items, changes = self.items, tuple[Change, ...]()
        if self.arm.intervention:
            replies, changes = Intervening(self.arm.intervention, context, self.why_not).apply(
                items, replies
            )
            items = [change.shown or item for item, change in zip(items, changes, strict=True)]
        return Trial(
            task=self.split.task.name,
            repeat=self.repeat,
            exchanges=tuple(context.dialogue.exchanges),
            ballots=tuple(reply.exchanges for reply in replies),
            fixed_exemplars=tuple(context.fixed_exemplars),
            chosen_sets=tuple(map(tuple, context.chosen_sets)),
            selection=context.selection,
            notes=tuple(context.notes),
            places=self.places,
            pool=context.pool,
            scores=ask_scores(context.dialogue, items, replies) if self.scored else (),
            changes=changes,
            random_sets=context.random_sets,
        )

    def _is_on_record(self, reply: object) -> bool:
        """Judging reads the exchanges again, so a reply that a method altered would be lost."""
        exchanges = self.context.dialogue.exchanges
        return isinstance(reply, Reply) and any(
            (exchanges[i].first.text, exchanges[i].answer) == (reply.completion.text, reply.answer)
            for i in reply.exchanges
            if i < len(exchanges)
        )


def task_splits(case: Case, seed: int, look: Look = ONLY_LOOK) -> list[TaskSplit]:
    splits = []
    for task in case.tasks:
        everything, train = split(task, seed, any(_trains(case, arm, task) for arm in case.arms))
        known = case.items or {}
        test = [item for item in everything if item.id in known] or everything[: case.limit]
        test = test[: ceil(look.items * len(test))]
        draws = assign_draws(everything, case.draws) if case.draws else {}
        if isinstance(case.draws, int):
            draws |= {item: str(draw) for item, draw in known.items() if draw is not None}
        splits.append(TaskSplit(task, test, train, [draws[item.id] for item in test if draws]))
    return splits


def _trains(case: Case, arm: Arm, task: Task) -> bool:
    if (
        (scaling := arm.scaling)
        and scaling.most_different
        and scaling.chosen_on in (None, task.name)
    ):
        return True
    if arm.spec.method == "few_shot":
        return not arm.settings.prompt_from and case.library.uses_rationales(
            arm.settings.prompt, task
        )
    return arm.method.needs_train or bool(task.has_rationales and task.load_train)


def pending_trials(case: Case, splits: Sequence[TaskSplit], asker: Asker) -> list[PendingTrial]:
    trials = []
    for own, arm in product(splits, case.arms):
        scored = wants_scores(case.claim.measures) and not why_no_scores(case, arm, asker.owner)
        why_not = partial(asker.owner.why_not, case.model_of(arm))
        for (worded, places), repeat in product(_runs(arm, own, asker.seed), range(arm.spec.seeds)):
            context = _context(case, worded, own, places, repeat, asker)
            trials.append(
                PendingTrial(worded, own, repeat, context, tuple(places), scored, why_not)
            )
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
    case: Case, arm: Arm, own: TaskSplit, places: Sequence[int], repeat: int, asker: Asker
) -> Context:
    draws = {own.test[place].question: own.draws[place] for place in places if own.draws}
    seed, train = asker.seed, list(own.train)
    if draws and arm.method.per_draw != "nothing":
        seed = seed_from(seed, repeat, own.draws[places[0]])
        train = train[: _SHARED_TRAINING if arm.method.per_draw == "a selection" else None]
        Random(seed).shuffle(train)
    elif repeat:
        seed = seed_from(seed, repeat)
        Random(seed).shuffle(train)
    model = asker.owner.describe(case.model_of(arm))
    complete = partial(asker.owner.complete, case.model_of(arm), case=case.name.id)
    return Context(
        dialogue=Dialogue(complete, model, arm.decoding(model)),
        embed=asker.language.embed,
        seed=seed,
        train=train,
        task_names=own.task.names,
        library=case.library,
        task=own.task.without_test_side,
        shots=arm.spec.shots,
        run_seed=asker.seed,
        draws=draws,
    )
