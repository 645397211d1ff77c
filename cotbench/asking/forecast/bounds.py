"""Bounds on what a case takes whatever its replies are, which need no sample."""

from collections.abc import Iterable, Iterator
from operator import attrgetter
from typing import NamedTuple

from cotbench.asking.forecast.rehearsal import Rehearsal, RehearsedTrial
from cotbench.asking.forecast.sizes import Sizes
from cotbench.core.judge import JUDGED
from cotbench.core.reply import Prompt
from cotbench.models.owner import Owner
from cotbench.prompting.judge import grade_request, judge_request, rubric_for
from cotbench.prompting.requests import first_request


class Bound(NamedTuple):
    """The fewest and the most requests, with the most tokens and dollars that they can take."""

    fewest: int
    most: int
    prompt_tokens: float
    completion_tokens: int
    dollars: float | None


def in_all(bounds: Iterable[Bound]) -> Bound:
    fewest, most, read, written, dollars = zip(Bound(0, 0, 0, 0, 0), *bounds, strict=True)
    cost = None if None in dollars else sum(dollars)
    return Bound(sum(fewest), sum(most), sum(read), sum(written), cost)


class Bounding:
    """Computes the bounds of cases. A shared request counts under the first case to ask it."""

    def __init__(self, owner: Owner, sizes: Sizes, usual: bool = False) -> None:
        """With `usual`, a reply that may run to its natural end is taken to be of a usual length."""
        self._owner, self._sizes = owner, sizes
        self._length = attrgetter("usual_tokens" if usual else "most_tokens")
        self._counted: set[str] = set()

    def bound_for(self, rehearsal: Rehearsal) -> Bound:
        return in_all(
            Bound(fewest, most, read, written, self._owner.price(rehearsed.model, read, written))
            for rehearsed in rehearsal.trials
            if rehearsed.rounds
            or rehearsed.stopped
            or (rehearsed.graded and rehearsed.graded.rounds)
            for fewest, most, read, written in (
                self._judge_bounds if rehearsed.graded else self._arm_bounds
            )(rehearsed)
            if most
        )

    def _judge_bounds(self, rehearsed: RehearsedTrial) -> Iterator[tuple[int, int, float, int]]:
        """Bound the judge's requests for one trial.

        They are known once the arm's replies are. Until then, each is taken to be the longest.
        """
        trial, judge = rehearsed.trial, rehearsed.trial.case.claim.judge
        assert rehearsed.graded and judge
        item = max(trial.items, key=lambda item: len(item.question.in_full))
        info = self._owner.describe(rehearsed.model)
        blank = judge_request(
            judge, rubric_for(judge.rubric, item), item.question.in_full, "", info
        )
        (size,), most = self._owner.count_tokens(rehearsed.model, [blank]), len(trial.items)
        arm_request = first_request(Prompt(item.question), trial.context.dialogue.decoding, 0)
        read, written = size + self._length(arm_request), self._length(blank)
        if rehearsed.graded.rounds or rehearsed.graded.stopped:
            yield 0, most, most * read, most * written
        else:
            yield (first := self._first_round_bound(rehearsed))
            most, read = (
                first[1] * (rehearsed.rounds[0].kind.stage == JUDGED),
                first[2] / (first[1] or 1),
            )
        yield (
            0,
            most,
            most * (read + written),
            most * self._length(grade_request(judge, blank, "", info)),
        )

    def _first_round_bound(self, rehearsed: RehearsedTrial) -> tuple[int, int, float, int]:
        wanted, rate = rehearsed.rounds[0].wanted, self._sizes.rate(rehearsed.rounds[0])
        new = {
            lacking.key: lacking.request for lacking in wanted if lacking.key not in self._counted
        }
        self._counted.update(new)
        read = rate * sum(len(request.as_text) for request in new.values())
        return len(new), len(new), read, sum(map(self._length, new.values()))

    def _arm_bounds(self, rehearsed: RehearsedTrial) -> Iterator[tuple[int, int, float, int]]:
        """Bound the first requests that are missing, and all later ones by the method's bounds."""
        trial, decoding = rehearsed.trial, rehearsed.trial.context.dialogue.decoding
        plain = first_request(Prompt(trial.items[0].question), decoding, 0)
        if rehearsed.rounds:
            yield self._first_round_bound(rehearsed)
            longest_prompt = max(
                len(lacking.request.as_text) for lacking in rehearsed.rounds[0].wanted
            )
            prompt_tokens = self._sizes.rate(rehearsed.rounds[0]) * longest_prompt
        else:
            (prompt_tokens,) = self._owner.count_tokens(rehearsed.model, [plain])
        longest_reply = self._length(plain)
        bounds = trial.arm.bounds(len(trial.places))
        probes = list(trial.probes)
        # Probes come last and in order, so only the later ones are still to be asked.
        if rehearsed.rounds and (stage := rehearsed.rounds[0].kind.stage) in probes:
            probes = probes[probes.index(stage) + 1 :]
        else:
            # None of these is certain, as a method can give up.
            most = max(0, bounds.most - rehearsed.first_requests)
            question_tokens = prompt_tokens if trial.arm.method.needs_train else 0
            exemplar_tokens = bounds.demonstrations * (question_tokens + longest_reply)
            yield 0, most, most * (prompt_tokens + exemplar_tokens), most * longest_reply
        for probe in map(trial.probes.__getitem__, probes):
            most = sum(probe.most_for(len(item.question.options)) for item in trial.items)
            yield (
                0,
                most,
                most * (prompt_tokens + longest_reply),
                most
                * self._length(decoding.request("", decoding.further_tokens(probe.max_tokens))),
            )
