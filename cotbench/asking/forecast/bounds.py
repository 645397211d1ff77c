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
            Bound(fewest, most, read, written, self._owner.price(own.model, read, written))
            for own in case.trials
            if own.rounds or own.stopped
            for fewest, most, read, written in self._parts(own)
            if most
        )

    def _parts(self, own: RehearsedTrial) -> Iterator[tuple[int, int, float, int]]:
        """The first requests that are missing, and the method's own bounds on all after them."""
        trial, decoding = own.trial, own.trial.context.dialogue.decoding
        plain, is_new = first_request(Prompt(trial.items[0].question), decoding, 0), True
        if own.rounds:
            wanted, rate = own.rounds[0].wanted, self._sizes.rate(own.rounds[0])
            new = {each.key: each.request for each in wanted if each.key not in self._counted}
            self._counted.update(new)
            read = rate * sum(len(each.as_text) for each in new.values())
            yield len(new), len(new), read, sum(each.most_tokens for each in new.values())
            size, is_new = rate * max(len(each.request.as_text) for each in wanted), bool(new)
            if own.rounds[0].kind.shape.role == "scores":  # which come last
                return
        else:
            (size,) = self._owner.count_tokens(own.model, [plain])
        longest, bounds = plain.most_tokens, trial.arm.bounds(len(trial.places))
        if trial.scored:
            scores = sum(len(item.question.options) or 1 for item in trial.items)
            yield scores * is_new, scores, scores * (size + longest), scores
        selects = trial.arm.method.needs_train
        if selects or trial.arm.intervention or not decoding.wording.is_users:
            most = max(0, bounds.most - own.asked)  # none is certain: draws share, and pools fail
            shown = bounds.demonstrations * (longest + size * selects)
            yield 0, most, most * (size + shown), most * longest
