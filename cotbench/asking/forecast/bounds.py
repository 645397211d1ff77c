"""What a case takes whatever its replies are: all that can be said without a sample."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from cotbench.asking.forecast.rehearsal import Rehearsal, RehearsedTrial
from cotbench.asking.forecast.sizes import Sizes
from cotbench.core.reply import Prompt
from cotbench.models.owner import Owner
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
            Bound(fewest, most, read, written, self._owner.price(own.trial.model, read, written))
            for own in case.trials
            if own.rounds or own.stopped
            for fewest, most, read, written in self._parts(own)
            if most
        )

    def _parts(self, own: RehearsedTrial) -> Iterator[tuple[int, int, float, int]]:
        """The first requests that are missing, and the method's own bounds on all after them."""
        trial, decoding = own.trial, own.trial.context.dialogue.decoding
        plain = first_request(Prompt(trial.items[0].question), decoding, 0)
        if own.rounds:
            wanted, rate = own.rounds[0].wanted, self._sizes.rate(own.rounds[0])
            new = {each.key: each.request for each in wanted if each.key not in self._counted}
            self._counted.update(new)
            read = rate * sum(len(each.as_text) for each in new.values())
            yield len(new), len(new), read, sum(each.most_tokens for each in new.values())
            size = rate * max(len(each.request.as_text) for each in wanted)
        else:
            (size,) = self._owner.count_tokens(own.trial.model, [plain])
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
