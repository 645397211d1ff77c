"""Running a case's methods without a model. Samples stand in for what the store lacks."""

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
from cotbench.asking.forecast.samples import Kind, Outcome, Role, Sampled, Samples, Shape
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
from cotbench.models.language import EMBEDDING_WIDTH
from cotbench.models.owner import Owner
from cotbench.stats.interval import Values
from cotbench.store.keys import completion_key
from cotbench.suite.case import Case

# An exemplar's answer of up to this many characters is taken to have no rationale.
_LONGEST_BARE_ANSWER = 48
_BLANK = Completion("")


class Wanted(NamedTuple):
    """A request that the store lacks."""

    kind: Kind
    key: str
    request: Request
    place: int  # This is the place of the first item that needs it.
    grade: "Grade"


# A grade gives a completion's outcome, and any second ask that would follow it.
Grade = Callable[[Completion], tuple[Outcome, Wanted | None]]


@dataclass
class Round:
    """The requests that a trial sends at once, less those that are stored."""

    kind: Kind
    wanted: list[Wanted]


@dataclass
class RehearsedTrial:
    trial: PendingTrial
    model: str
    # Where this is the judge's part of a trial, this is the arm's part that it grades.
    graded: "RehearsedTrial | None" = None
    rounds: list[Round] = field(default_factory=list)
    # This counts the requests, stored or not, up to the end of its first round.
    first_requests: int = 0
    gave_up: str | None = None  # This says why the method gave up, going by the stand-ins.
    stopped: bool = False  # It stops where no sampled reply can stand in for a missing one.


@dataclass
class Rehearsal:
    case: Case
    trials: list[RehearsedTrial] = field(default_factory=list)
    prompts: dict[str, str] = field(default_factory=dict)  # by arm
    unmeasurable: str | None = None
    error: str | None = None

    @property
    def stopped(self) -> bool:
        return any(trial.stopped for trial in self.trials)

    @property
    def rounds(self) -> list[Round]:
        return [round_ for trial in self.trials for round_ in trial.rounds]


class _NoSampleError(Exception):
    pass


def rehearse_all(cases: Sequence[Case], owner: Owner, samples: Samples) -> list[Rehearsal]:
    """Rehearse every case.

    One that had no reply to go by is rehearsed again, with the replies that later cases found.
    """
    firsts = [rehearse(case, owner, samples) for case in cases]
    return [rehearse(r.case, owner, samples) if r.stopped and samples else r for r in firsts]


def rehearse(case: Case, owner: Owner, samples: Samples) -> Rehearsal:
    rehearsal = Rehearsal(case)
    try:
        asked_judge(case, owner)
        arms, splits = checked_arms(case, owner), task_splits(case)
        items_by_task = {
            split.task.name: {item.question: item for item in [*split.train, *split.test]}
            for split in splits
        }
        for trial in pending_trials(case, arms, splits, owner):
            trial = replace(
                trial,
                probes={
                    name: probe for name, probe in trial.probes.items() if probe.model == "arm"
                },
            )
            rehearsal.trials.append(rehearsed := RehearsedTrial(trial, trial.model))
            grading = _StoredDialogue(
                rehearsal, rehearsed, items_by_task[trial.split.task.name], owner, samples
            ).run()
            if case.judge_model and not rehearsed.gave_up:
                judging = RehearsedTrial(trial, case.judge_model, rehearsed)
                rehearsal.trials.append(judging)
                _StoredDialogue(rehearsal, judging, {}, owner, samples).grade(grading)
    except UnmeasurableError as error:
        rehearsal.unmeasurable = str(error)
    except CotbenchError as error:
        rehearsal.error = str(error)
    except Exception:  # A fault in a method, ours or the user's, fails only its own case.
        rehearsal.error = traceback.format_exc()
    return rehearsal


class _StoredDialogue(Dialogue):
    """A dialogue that answers from the store, or else with a sampled reply as a stand-in.

    A stand-in is right about its question as often as the sampled replies were about theirs.
    """

    def __init__(
        self,
        rehearsal: Rehearsal,
        rehearsed: RehearsedTrial,
        items: dict[Question, Item],
        owner: Owner,
        samples: Samples,
    ) -> None:
        info = owner.describe(rehearsed.model)
        decoding = rehearsed.trial.context.dialogue.decoding
        super().__init__(
            lambda requests: [], info, decoding, partial(owner.why_not, rehearsed.model)
        )
        self._rehearsal, self._rehearsed, self._items = rehearsal, rehearsed, items
        self._owner, self._samples = owner, samples
        samples.recall(rehearsed.model, info)

    def run(self) -> Callable[[Dialogue], None] | None:
        """Run the trial. Return a function that grades its replies, or None if some are missing."""
        trial = self._rehearsed.trial
        context, involved = (
            replace(trial.context, dialogue=self, embed=self._embed),
            [self._rehearsed],
        )
        if other := trial.case.other_model_of(trial.arm):
            involved.append(asked := RehearsedTrial(trial, other))
            self._rehearsal.trials.append(asked)
            context.other_dialogue = _StoredDialogue(
                self._rehearsal, asked, {}, self._owner, self._samples
            )
        trial = replace(trial, context=context)
        try:
            return partial(trial.grade, trial.run(self._owner))
        except UnmeasurableError as error:
            self._rehearsed.gave_up = str(error)
        except _NoSampleError:
            for rehearsed in involved:
                rehearsed.stopped = True
        return None

    def grade(self, grading: Callable[[Dialogue], None] | None) -> None:
        self._rehearsed.stopped = grading is None
        try:
            if grading:
                grading(self)
        except _NoSampleError:
            self._rehearsed.stopped = True

    def read(self, exchange: Exchange) -> Reply:
        """Read an exchange, but keep the answer that was recorded for it.

        A stand-in's text answers another question, and a probe may depend on being right.
        """
        reply = super().read(exchange)
        return replace(reply, reading=replace(reply.reading, answer=exchange.answer))

    def _embed(self, texts: list[str]) -> Values:
        """Return the stored embeddings, or else random ones.

        Unless a run has already chosen by them, it matters little to the cost which texts are near.
        """
        if self._owner.has_embedded(texts):
            return self._owner.embed(texts)
        if not self._samples:
            raise _NoSampleError
        return np.random.default_rng(0).normal(size=(len(texts), EMBEDDING_WIDTH))

    def answer(
        self, sendings: Sequence[Sending], keys: list[str], stage: str
    ) -> list[tuple[Completion, Reply]]:
        if (arm := self._rehearsed.trial.arm.name) not in self._rehearsal.prompts:
            self._rehearsal.prompts[arm] = self._owner.show(
                self._rehearsed.model, sendings[0].request
            )
        kind = self._kind(stage, _shape(sendings))
        stored = self._look_up(kind, sendings, keys)
        if all(stored) or kind.shape.role == "scores":  # Nothing further is asked about scores.
            completions = (completion or _BLANK for completion in stored)
            return [
                (completion, sending.read(completion))
                for sending, completion in zip(sendings, completions, strict=True)
            ]
        if not (stand_ins := self._samples.stand_ins(kind, keys)):
            raise _NoSampleError
        return [
            (completion, sending.read(completion))
            if completion
            else (stand_in.completion, self._stand_in_reply(sending, stand_in))
            for sending, completion, stand_in in zip(sendings, stored, stand_ins, strict=True)
        ]

    @cached_property
    def _source(self) -> str:
        trial = self._rehearsed.trial
        return short_digest(
            trial.split.task.name, trial.arm.spec.method, trial.arm.recorded_settings
        )

    def _kind(self, stage: str, shape: Shape) -> Kind:
        return Kind(self._rehearsed.model, self._source, stage, shape)

    def _look_up(
        self, kind: Kind, sendings: Sequence[Sending], keys: list[str]
    ) -> list[Completion | None]:
        stored = [
            self._owner.stored(self._rehearsed.model, key, sending.request)
            for key, sending in zip(keys, sendings, strict=True)
        ]
        self._rehearsed.first_requests += 0 if self._rehearsed.rounds else len(keys)
        wanted = []
        for i, (key, sending, entry) in enumerate(zip(keys, sendings, stored, strict=True)):
            grade = partial(self._grade, sending, kind.stage)
            if entry is None:
                # Items are asked in their order, and a selection is needed by the first of them.
                places = self._rehearsed.trial.places
                share = 0 if sending.selects else i / len(keys)
                wanted.append(
                    Wanted(kind, key, sending.request, places[int(share * len(places))], grade)
                )
            # Replies that ended within a lower limit say nothing of those that it cut off.
            elif (
                kind.shape.role != "scores"
                and not entry.is_borrowed
                and self._samples.wants(kind, key)
            ):
                completion = entry.completion
                self._samples.add(
                    kind,
                    key,
                    Sampled(completion, grade(completion)[0], len(sending.request.as_text)),
                )
        if wanted:
            self._rehearsed.rounds.append(Round(kind, wanted))
        return [entry and entry.completion for entry in stored]

    def _grade(
        self, sending: Sending, stage: str, completion: Completion
    ) -> tuple[Outcome, Wanted | None]:
        reply, item = sending.read(completion), self._items.get(sending.prompt.question)
        if reply.answer is not None:
            return "right" if item and is_right(reply.answer, item) else "wrong", None
        if not (sending.twice and lacks_answer(reply)):
            return "unread", None
        second = self.second_ask(sending, reply)
        kind, key = self._kind(stage, _shape([second])), completion_key(self.model, second.request)
        return "unread", Wanted(kind, key, second.request, 0, partial(self._grade, second, stage))

    def _stand_in_reply(self, sending: Sending, stand_in: Sampled) -> Reply:
        reading = Reading(self._stand_in_answer(sending.prompt.question, stand_in.outcome))
        reply = replace(sending.read(_BLANK), reading=reading)
        return reply if sending.after else replace(reply, completion=stand_in.completion)

    def _stand_in_answer(self, question: Question, outcome: Outcome) -> str | None:
        """An answer with the given outcome.

        A wrong one is another item's gold, so that it has the form of an answer.
        """
        if outcome == "unread":
            return None
        if (item := self._items.get(question)) and outcome == "right":
            return item.gold
        golds = (other.gold for other in self._items.values())
        return next((gold for gold in golds if not item or gold != item.gold), None)


def _shape(sendings: Sequence[Sending]) -> Shape:
    request = sendings[0].request
    if request.forced is not None:  # Its text is known.
        role: Role = "totals" if request.inside.totals else "means"
        return Shape(1, "none", False, False, role if sendings[0].selects else "scores")
    answer_lengths = [len(e.answer) for sending in sendings[:20] for e in sending.prompt.exemplars]
    bare = answer_lengths and fmean(answer_lengths) <= _LONGEST_BARE_ANSWER
    return Shape(
        request.most_tokens,
        "none" if not answer_lengths else "answers" if bare else "rationales",
        bool(request.prefill),
        bool(request.thinking),
        "second" if sendings[0].after else "first",
    )
