"""Running a case's methods without a model. Sampled replies stand in for what the store lacks."""

import traceback
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from statistics import fmean
from typing import NamedTuple

import numpy as np

from cotbench.answers.grading import is_right
from cotbench.answers.replies import lacks_answer
from cotbench.asking.abilities import checked_arms
from cotbench.asking.forecast.samples import Kind, Outcome, Sampled, Samples, Shape
from cotbench.asking.judge import asked_judge
from cotbench.asking.trials import PendingTrial, pending_trials, task_splits
from cotbench.core.completion import Completion
from cotbench.core.errors import CotbenchError, UnmeasurableError
from cotbench.core.hashing import short_digest
from cotbench.core.item import Item, Question
from cotbench.core.reply import (
    Exchange,
    Reading,
    Reply,
)
from cotbench.core.request import Request
from cotbench.methods.dialogue import Dialogue, Sending
from cotbench.models.owner import Owner
from cotbench.stats.interval import Values
from cotbench.store.keys import completion_key
from cotbench.suite.case import Case

_LONGEST_BARE_ANSWER = 48  # characters of an exemplar
_BLANK = Completion("")


class Wanted(NamedTuple):
    kind: Kind
    key: str
    request: Request
    place: int  # of the first item that needs it
    grade: "Grade"


Grade = Callable[[Completion], tuple[Outcome, Wanted | None]]  # with the second ask that follows


@dataclass
class Round:
    """The requests that a trial sends at once, less those that are stored."""

    kind: Kind
    wanted: list[Wanted]


@dataclass
class RehearsedTrial:
    trial: PendingTrial
    model: str
    grades: "RehearsedTrial | None" = None  # the arm's, where this is the judge's part of a trial
    rounds: list[Round] = field(default_factory=list)
    asked: int = 0  # up to the end of its first round, stored or not
    gave_up: str | None = None  # why, going by the stand-ins
    stopped: bool = False  # for want of a reply to stand in


@dataclass
class Rehearsal:
    case: Case
    trials: list[RehearsedTrial] = field(default_factory=list)
    prompts: dict[str, str] = field(default_factory=dict)  # by arm
    unmeasurable: str | None = None
    error: str | None = None

    @property
    def stopped(self) -> bool:
        return any(each.stopped for each in self.trials)

    @property
    def rounds(self) -> list[Round]:
        return [each for trial in self.trials for each in trial.rounds]


class _NoSampleError(Exception):
    pass


def rehearse_all(cases: Sequence[Case], owner: Owner, samples: Samples) -> list[Rehearsal]:
    """A case that found no reply to go by has a second go, with those that later ones found."""
    firsts = [rehearse(case, owner, samples) for case in cases]
    return [rehearse(r.case, owner, samples) if r.stopped and samples else r for r in firsts]


def rehearse(case: Case, owner: Owner, samples: Samples) -> Rehearsal:
    found = Rehearsal(case)
    try:
        asked_judge(case, owner)
        arms, splits = checked_arms(case, owner), task_splits(case)
        golds = {s.task.name: {i.question: i for i in [*s.train, *s.test]} for s in splits}
        for trial in pending_trials(case, arms, splits, owner):
            trial = replace(
                trial, probes={n: p for n, p in trial.probes.items() if p.model == "arm"}
            )
            found.trials.append(own := RehearsedTrial(trial, trial.model))
            graded = _StoredDialogue(found, own, golds[trial.split.task.name], owner, samples).run()
            if case.judge_model and not own.gave_up:
                found.trials.append(judges := RehearsedTrial(trial, case.judge_model, own))
                _StoredDialogue(found, judges, {}, owner, samples).grade(graded)
    except UnmeasurableError as error:
        found.unmeasurable = str(error)
    except CotbenchError as error:
        found.error = str(error)
    except Exception:  # a fault in a method, ours or the user's, fails its own case alone
        found.error = traceback.format_exc()
    return found


class _StoredDialogue(Dialogue):
    """A stand-in is right about its question as often as the sampled replies were about theirs."""

    def __init__(
        self,
        case: Rehearsal,
        own: RehearsedTrial,
        items: dict[Question, Item],
        owner: Owner,
        samples: Samples,
    ) -> None:
        info = owner.describe(own.model)
        decoding = own.trial.context.dialogue.decoding
        super().__init__(lambda requests: [], info, decoding, partial(owner.why_not, own.model))
        self._case, self._own, self._items = case, own, items
        self._owner, self._samples = owner, samples
        samples.recall(own.model, info)

    def run(self) -> Callable[[Dialogue], None] | None:
        """Gives the grading of its replies, unless it could not get them all."""
        trial = self._own.trial
        trial = replace(trial, context=replace(trial.context, dialogue=self, embed=self._embed))
        try:
            return partial(trial.grade, trial.run(self._owner))
        except UnmeasurableError as error:
            self._own.gave_up = str(error)
        except _NoSampleError:
            self._own.stopped = True
        return None

    def grade(self, grading: Callable[[Dialogue], None] | None) -> None:
        self._own.stopped = grading is None
        try:
            if grading:
                grading(self)
        except _NoSampleError:
            self._own.stopped = True

    def read(self, exchange: Exchange) -> Reply:
        """A stand-in's text answers another question, and a probe may depend on being right."""
        reply = super().read(exchange)
        return replace(reply, reading=replace(reply.reading, answer=exchange.answer))

    def _embed(self, texts: list[str]) -> Values:
        """Unless a run has chosen by them, it matters little to the cost which texts are near."""
        if self._owner.has_embedded(texts):
            return self._owner.embed(texts)
        if not self._samples:
            raise _NoSampleError
        return np.random.default_rng(0).normal(size=(len(texts), 2))

    def answer(
        self, sendings: Sequence[Sending], keys: list[str], stage: str
    ) -> list[tuple[Completion, Reply]]:
        if (arm := self._own.trial.arm.name) not in self._case.prompts:
            self._case.prompts[arm] = self._owner.show(self._own.model, sendings[0].request)
        kind = self._kind(stage, _shape(sendings))
        stored = self._look_up(kind, sendings, keys)
        if all(stored) or kind.shape.role == "scores":  # nothing further is asked about those
            completions = (each or _BLANK for each in stored)
            return [(done, own.read(done)) for own, done in zip(sendings, completions, strict=True)]
        if not (stand_ins := self._samples.stand_ins(kind, keys)):
            raise _NoSampleError
        return [
            (done, own.read(done)) if done else (stand_in.completion, self._as_if(own, stand_in))
            for own, done, stand_in in zip(sendings, stored, stand_ins, strict=True)
        ]

    @cached_property
    def _source(self) -> str:
        trial = self._own.trial
        return short_digest(
            trial.split.task.name, trial.arm.spec.method, trial.arm.recorded_settings
        )

    def _kind(self, stage: str, shape: Shape) -> Kind:
        return Kind(self._own.model, self._source, stage, shape)

    def _look_up(
        self, kind: Kind, sendings: Sequence[Sending], keys: list[str]
    ) -> list[Completion | None]:
        stored = list(map(self._owner.stored, keys))
        self._own.asked += 0 if self._own.rounds else len(keys)
        wanted = []
        for i, (key, own, done) in enumerate(zip(keys, sendings, stored, strict=True)):
            grade = partial(self._grade, own, kind.stage)
            if done is None:
                # Items are asked in their order, and a selection is needed by the first of them.
                places, share = self._own.trial.places, 0 if own.selects else i / len(keys)
                wanted.append(
                    Wanted(kind, key, own.request, places[int(share * len(places))], grade)
                )
            elif kind.shape.role != "scores" and self._samples.wants(kind, key):
                self._samples.add(
                    kind, key, Sampled(done, grade(done)[0], len(own.request.as_text))
                )
        if wanted:
            self._own.rounds.append(Round(kind, wanted))
        return stored

    def _grade(
        self, sending: Sending, stage: str, done: Completion
    ) -> tuple[Outcome, Wanted | None]:
        reply, item = sending.read(done), self._items.get(sending.prompt.question)
        if reply.answer is not None:
            return "right" if item and is_right(reply.answer, item) else "wrong", None
        if not (sending.twice and lacks_answer(reply)):
            return "unread", None
        again = self.second_ask(sending, reply)
        kind, key = self._kind(stage, _shape([again])), completion_key(self.model, again.request)
        return "unread", Wanted(kind, key, again.request, 0, partial(self._grade, again, stage))

    def _as_if(self, sending: Sending, stand_in: Sampled) -> Reply:
        reading = Reading(self._answer(sending.prompt.question, stand_in.outcome))
        reply = replace(sending.read(_BLANK), reading=reading)
        return reply if sending.after else replace(reply, completion=stand_in.completion)

    def _answer(self, question: Question, outcome: Outcome) -> str | None:
        """A wrong one is another item's gold, so that it has the form of an answer."""
        if outcome == "unread":
            return None
        if (item := self._items.get(question)) and outcome == "right":
            return item.gold
        golds = (each.gold for each in self._items.values())
        return next((each for each in golds if not item or each != item.gold), None)


def _shape(sendings: Sequence[Sending]) -> Shape:
    request = sendings[0].request
    if request.forced is not None:  # its text is known
        return Shape(1, "none", False, False, "totals" if sendings[0].selects else "scores")
    shown = [len(e.answer) for each in sendings[:20] for e in each.prompt.exemplars]
    bare = shown and fmean(shown) <= _LONGEST_BARE_ANSWER
    return Shape(
        request.most_tokens,
        "none" if not shown else "answers" if bare else "rationales",
        bool(request.prefill),
        bool(request.thinking),
        "second" if sendings[0].after else "first",
    )
