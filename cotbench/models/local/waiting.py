"""The order in which requests enter the batch."""

from collections import OrderedDict, deque
from collections.abc import Hashable, Iterator, Sequence
from itertools import chain, groupby

from cotbench.models.local.generation import Generation

_OPENING = 64  # A request's opening is this many tokens.


def _opening(generation: Generation) -> Hashable:
    return generation.request.inside.prefix_key, *generation.tokens[:_OPENING]


def _in_order(generation: Generation) -> tuple[object, ...]:
    return generation.request.inside.prefix_key, generation.tokens


class Waiting:
    """First come, first served, but a request joins any that wait with the same opening.

    So a prefix that several draws, arms or cases share is computed once, however small the cache.
    """

    def __init__(self) -> None:
        self._groups: OrderedDict[Hashable, deque[Generation]] = OrderedDict()

    def __bool__(self) -> bool:
        return bool(self._groups)

    def __iter__(self) -> Iterator[Generation]:
        return chain.from_iterable(self._groups.values())

    @property
    def first(self) -> Generation:
        return next(iter(self))

    def add(self, generations: Sequence[Generation]) -> None:
        for opening, new in groupby(sorted(generations, key=_in_order), _opening):
            joined = chain(self._groups.get(opening, ()), new)
            self._groups[opening] = deque(sorted(joined, key=_in_order))

    def take(self) -> None:
        opening, group = next(iter(self._groups.items()))
        group.popleft()
        if not group:
            del self._groups[opening]

    def put_back(self, generations: Sequence[Generation]) -> None:
        for generation in reversed(generations):
            self._groups.setdefault(opening := _opening(generation), deque()).appendleft(generation)
            self._groups.move_to_end(opening, last=False)
