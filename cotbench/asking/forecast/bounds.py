"""What a case takes whatever its replies are: all that can be said without a sample."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from cotbench.asking.forecast.rehearsal import Rehearsal, RehearsedTrial
from cotbench.asking.forecast.sizes import Sizes
from cotbench.core.reply import Prompt
from cotbench.models.owner import Owner
from cotbench.prompting.judge import judge_request, rubric_for
from cotbench.prompting.requests import first_request


class Bound(NamedTuple):
    """The tokens and dollars are the most."""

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
    """A request that cases share is counted under the first to ask."""

    def __init__(self, owner: Owner, sizes: Sizes) -> None:
        self._owner, self._sizes = owner, sizes
        self._counted: set[str] = set()

    def of(self, case: Rehearsal) -> Bound:
        return in_all(
            Bound(fewest, most, read, written, self._owner.price(own.model, read, written))
            for own in case.trials
            if own.rounds or own.stopped or (own.grades and own.grades.rounds)
            for fewest, most, read, written in (self._judges if own.grades else self._parts)(own)
            if most
        )

    def _judges(self, own: RehearsedTrial) -> Iterator[tuple[int, int, float, int]]:
        """Its requests are known once the replies are. Until then, each may be of the longest."""
        trial, judge = own.trial, own.trial.case.claim.judge
        assert own.grades and judge
        if not (own.grades.rounds or own.grades.stopped):
            yield self._missing(own)
            return
        item, info = (
            max(trial.items, key=lambda i: len(i.question.in_full)),
            self._owner.describe(own.model),
        )
        blank = judge_request(
            judge, rubric_for(judge.rubric, item), item.question.in_full, "", info
        )
        (size,), most = self._owner.count_tokens(own.model, [blank]), len(trial.items)
        asked = first_request(Prompt(item.question), trial.context.dialogue.decoding, 0)
        yield 0, most, most * (size + asked.most_tokens), most * blank.most_tokens

    def _missing(self, own: RehearsedTrial) -> tuple[int, int, float, int]:
        wanted, rate = own.rounds[0].wanted, self._sizes.rate(own.rounds[0])
        new = {each.key: each.request for each in wanted if each.key not in self._counted}
        self._counted.update(new)
        read = rate * sum(len(each.as_text) for each in new.values())
        return len(new), len(new), read, sum(each.most_tokens for each in new.values())

    def _parts(self, own: RehearsedTrial) -> Iterator[tuple[int, int, float, int]]:
        """The first requests that are missing, and the method's own bounds on all after them."""
        trial, decoding = own.trial, own.trial.context.dialogue.decoding
        plain = first_request(Prompt(trial.items[0].question), decoding, 0)
        if own.rounds:
            yield self._missing(own)
            longest_prompt = max(len(each.request.as_text) for each in own.rounds[0].wanted)
            size = self._sizes.rate(own.rounds[0]) * longest_prompt
        else:
            (size,) = self._owner.count_tokens(own.model, [plain])
        longest = plain.most_tokens
        bounds = trial.arm.bounds(len(trial.places))
        probes = list(trial.probes)
        if own.rounds and (stage := own.rounds[0].kind.stage) in probes:  # they come last, in order
            probes = probes[probes.index(stage) + 1 :]
        else:
            most = max(0, bounds.most - own.asked)  # none is certain, as methods can give up
            question = size if trial.arm.method.needs_train else 0
            shown = bounds.demonstrations * (question + longest)
            yield 0, most, most * (size + shown), most * longest
        for probe in map(trial.probes.__getitem__, probes):
            most = sum(probe.most_for(len(item.question.options)) for item in trial.items)
            yield 0, most, most * (size + longest), most * decoding.further_tokens(probe.max_tokens)
