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
from cotbench.asking.abilities import check_case
from cotbench.asking.forecast.samples import Kind, Outcome, Role, Sampled, Samples, Shape
from cotbench.asking.intervening import STAGE as INTERVENING
from cotbench.asking.trials import Asker, PendingTrial, pending_trials, task_splits
from cotbench.core.completion import Completion
from cotbench.core.errors import CotbenchError, UnmeasurableError
from cotbench.core.hashing import short_digest
from cotbench.core.item import Item, Question
from cotbench.core.reply import Reading, Reply
from cotbench.core.request import Request
from cotbench.core.transcript import ANSWERING, Call
from cotbench.methods.dialogue import Dialogue, Pending
from cotbench.stats.interval import Values
from cotbench.store.keys import completion_key
from cotbench.suite.case import Case

_LONGEST_BARE_ANSWER = 48  # characters of an exemplar
_BLANK = Completion("")
_BY_ITEM = (ANSWERING, INTERVENING, "scores")  # the stages that ask something of each item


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


def rehearse_all(cases: Sequence[Case], asker: Asker, samples: Samples) -> list[Rehearsal]:
    """A case that found no reply to go by has a second go, with those that later ones found."""
    firsts = [rehearse(case, asker, samples) for case in cases]
    return [rehearse(r.case, asker, samples) if r.stopped and samples else r for r in firsts]


def rehearse(case: Case, asker: Asker, samples: Samples) -> Rehearsal:
    found = Rehearsal(case)
    try:
        check_case(case, asker.owner)
        splits = task_splits(case, asker.seed)
        golds = {s.task.name: {i.question: i for i in [*s.train, *s.test]} for s in splits}
        for trial in pending_trials(case, splits, asker):
            found.trials.append(own := RehearsedTrial(trial, case.model_of(trial.arm)))
            _StoredDialogue(found, own, golds[trial.split.task.name], asker, samples).run()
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
        asker: Asker,
        samples: Samples,
    ) -> None:
        info = asker.owner.describe(own.model)
        super().__init__(lambda requests: [], info, own.trial.context.dialogue.decoding)
        self._case, self._own, self._items = case, own, items
        self._asker, self._samples = asker, samples
        samples.recall(own.model, info)

    def run(self) -> None:
        trial = self._own.trial
        context = replace(trial.context, dialogue=self, embed=self._embed)
        try:
            replace(trial, context=context).run()
        except UnmeasurableError as error:
            self._own.gave_up = str(error)
        except _NoSampleError:
            self._own.stopped = True

    def _embed(self, texts: list[str]) -> Values:
        """Unless a run has chosen by them, it matters little to the cost which texts are near."""
        if self._asker.language.has_embedded(texts):
            return self._asker.language.embed(texts)
        if not self._samples:
            raise _NoSampleError
        return np.random.default_rng(0).normal(size=(len(texts), 2))

    def call(self, requests: list[Request]) -> list[Call]:
        """Forced passes, whose text is known."""
        if not requests:
            return []
        role: Role = "totals" if requests[0].neuron_totals else "scores"
        kind = self._kind(role, Shape(1, "none", False, False, role))
        keys, stored = self._look_up(kind, requests, [_unread] * len(requests))
        stand_ins = self._stand_ins(kind, keys, stored) if role == "totals" else []
        for i, key in enumerate(keys):
            self.completions[key] = stored[i] or (stand_ins[i].completion if stand_ins else _BLANK)
        return [
            Call(each, key, each.forced or "") for each, key in zip(requests, keys, strict=True)
        ]

    def answer(
        self, pending: Sequence[Pending], stage: str, again: bool
    ) -> list[tuple[Call, Reply]]:
        if not pending:
            return []
        requests = [each.request for each in pending]
        if (arm := self._own.trial.arm.name) not in self._case.prompts:
            self._case.prompts[arm] = self._asker.owner.show(self._own.model, requests[0])
        kind = self._kind(stage, _shape(pending, again))
        grades = [partial(self._grade, each, stage) for each in pending]
        keys, stored = self._look_up(kind, requests, grades)
        stand_ins, answered = self._stand_ins(kind, keys, stored), []
        for i, (each, key, done) in enumerate(zip(pending, keys, stored, strict=True)):
            reply = each.read(done) if done else self._as_if(each, stand_ins[i], again)
            self.completions[key] = done = done or stand_ins[i].completion
            answered.append((Call(each.request, key, done.text), reply))
        return answered

    @cached_property
    def _source(self) -> str:
        trial = self._own.trial
        return short_digest(
            trial.split.task.name, trial.arm.spec.method, trial.arm.recorded_settings
        )

    def _kind(self, stage: str, shape: Shape) -> Kind:
        return Kind(self._own.model, self._source, stage, shape)

    def _look_up(
        self, kind: Kind, requests: list[Request], grades: Sequence[Grade]
    ) -> tuple[list[str], list[Completion | None]]:
        keys = [completion_key(self._model, each) for each in requests]
        stored = list(map(self._asker.owner.stored, keys))
        self._own.asked += 0 if self._own.rounds else len(requests)
        wanted = []
        for i, (key, request, done) in enumerate(zip(keys, requests, stored, strict=True)):
            if done is None:
                wanted.append(
                    Wanted(kind, key, request, self._place(kind, i / len(keys)), grades[i])
                )
            elif kind.shape.role != "scores" and self._samples.wants(kind, key):
                self._samples.add(
                    kind, key, Sampled(done, grades[i](done)[0], len(request.as_text))
                )
        if wanted:
            self._own.rounds.append(Round(kind, wanted))
        return keys, stored

    def _place(self, kind: Kind, share: float) -> int:
        """Answers are asked in the items' order, and a selection is needed by the first item."""
        places = self._own.trial.places
        return places[int(share * len(places))] if kind.stage in _BY_ITEM else places[0]

    def _stand_ins(
        self, kind: Kind, keys: list[str], stored: list[Completion | None]
    ) -> list[Sampled]:
        if all(stored):
            return []
        if not (found := self._samples.stand_ins(kind, keys)):
            raise _NoSampleError
        return found

    def _grade(
        self, pending: Pending, stage: str, done: Completion
    ) -> tuple[Outcome, Wanted | None]:
        reply, item = pending.read(done), self._items.get(pending.prompt.question)
        if reply.answer is not None:
            return "right" if item and is_right(reply.answer, item) else "wrong", None
        if not (pending.twice and lacks_answer(reply)):
            return "unread", None
        again = self._again(reply, pending.request)
        kind, key = (
            self._kind(stage, _shape([again], True)),
            completion_key(self._model, again.request),
        )
        return "unread", Wanted(kind, key, again.request, 0, partial(self._grade, again, stage))

    def _as_if(self, pending: Pending, stand_in: Sampled, again: bool) -> Reply:
        reading = Reading(self._answer(pending.prompt.question, stand_in.outcome))
        reply = replace(pending.read(_BLANK), reading=reading)
        return reply if again else replace(reply, completion=stand_in.completion)

    def _answer(self, question: Question, outcome: Outcome) -> str | None:
        """A wrong one is another item's gold, so that it has the form of an answer."""
        if outcome == "unread":
            return None
        if (item := self._items.get(question)) and outcome == "right":
            return item.gold
        golds = (each.gold for each in self._items.values())
        return next((each for each in golds if not item or each != item.gold), None)


def _unread(done: Completion) -> tuple[Outcome, None]:
    return "unread", None


def _shape(pending: Sequence[Pending], again: bool) -> Shape:
    request = pending[0].request
    shown = [len(e.answer) for each in pending[:20] for e in each.prompt.exemplars]
    bare = shown and fmean(shown) <= _LONGEST_BARE_ANSWER
    return Shape(
        request.most_tokens,
        "none" if again or not shown else "answers" if bare else "rationales",
        bool(request.prefill),
        bool(request.thinking),
        "second" if again else "first",
    )
