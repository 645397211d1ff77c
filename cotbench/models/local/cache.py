"""Which pages of the cache hold which tokens: a tree of prefixes, kept across calls.

A tree belongs to one loaded model, so another adapter or dtype never sees its pages. Whatever
else changes the model, such as scaled neurons, is a variant with a root of its own.
"""

from array import array
from bisect import bisect_left, insort
from collections import OrderedDict
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field
from functools import partial
from operator import attrgetter
from typing import NamedTuple

_TOKENS = attrgetter("tokens")


@dataclass(eq=False)
class Page:
    index: int
    parent: "Page | None"
    tokens: tuple[int, ...] = ()  # These are the tokens that other rows may use.
    users: int = 0
    # Only children with tokens are listed, sorted by their tokens.
    children: list["Page"] = field(default_factory=list)


class Match(NamedTuple):
    root: Page
    last: Page
    length: int


@dataclass(eq=False)
class Lease:
    """One row's pages. It shares the full ones that it found, and writes only to its own."""

    root: Page
    pages: list[Page] = field(default_factory=list)
    indices: "array[int]" = field(default_factory=partial(array, "i"))
    cached: int = 0  # This counts tokens.
    published: int = 0


class PrefixTree:
    def __init__(
        self, page_size: int, capacity: int, kept: int, copy: Callable[[int, int], None]
    ) -> None:
        """Pages are numbered from 1. Past `kept` of them, unused ones are evicted to make room."""
        self.page_size, self.capacity = page_size, capacity
        self.allocated = 0
        self.kept = kept
        self._copy = copy
        self._roots: dict[Hashable, Page] = {}
        self._free: list[int] = []
        # They are ordered by last use, children first.
        self._unused: OrderedDict[Page, None] = OrderedDict()

    @property
    def available(self) -> int:
        return self.capacity - self.allocated + len(self._free) + len(self._unused)

    def pages_for(self, tokens: int) -> int:
        return -(-tokens // self.page_size)

    def match(self, tokens: Sequence[int], variant: Hashable = ()) -> Match:
        """Find the longest prefix of `tokens` that the cache holds."""
        root = self._roots.setdefault(variant, Page(0, None))
        best, branches = Match(root, root, 0), [root]
        for start in range(0, len(tokens), self.page_size):
            page_tokens = tuple(tokens[start : start + self.page_size])
            near = [page for branch in branches for page in _nearest(branch.children, page_tokens)]
            # Rows that ran side by side may have filled equal pages.
            branches = [
                p for p in near if p.tokens == page_tokens and len(page_tokens) == self.page_size
            ]
            for page in branches[:1] or near:
                length = start + common_length(page.tokens, page_tokens)
                best = Match(root, page, length) if length > best.length else best
            if not branches:
                break
        return best

    def cost(self, match: Match, longest: int) -> int:
        """By how many pages a row of `longest` tokens lowers `available`."""
        shared = self._full_pages(match)
        return self.pages_for(longest) - sum(page.users > 0 for page in shared)

    def lease(self, match: Match) -> Lease:
        lease = Lease(match.root, cached=match.length, published=match.length)
        for page in self._full_pages(match):
            self._unused.pop(page, None)
            self._hold(lease, page)
        if match.length % self.page_size:
            self.grow(lease, match.length)
            self._copy(match.last.index, lease.indices[-1])
        return lease

    def grow(self, lease: Lease, tokens: int) -> None:
        while len(lease.pages) * self.page_size < tokens:
            self._hold(
                lease, Page(self._take_index(), lease.pages[-1] if lease.pages else lease.root)
            )

    def publish(self, lease: Lease, tokens: Sequence[int]) -> None:
        """Let others use what the row has computed of these tokens."""
        if (end := min(lease.cached, len(tokens))) <= lease.published:
            return
        for place in range(lease.published // self.page_size, self.pages_for(end)):
            page, start = lease.pages[place], place * self.page_size
            assert page.parent is not None
            _detach(page)
            page.tokens = tuple(tokens[start : min(start + self.page_size, end)])
            insort(page.parent.children, page, key=_TOKENS)
        lease.published = end

    def release(self, lease: Lease) -> None:
        for page in reversed(lease.pages):
            page.users -= 1
            if not page.tokens:
                self._free.append(page.index)
            elif not page.users:
                self._unused[page] = None

    def _full_pages(self, match: Match) -> list[Page]:
        chain, page = [], match.last
        while page.parent:
            chain.append(page)
            page = page.parent
        return chain[::-1][: match.length // self.page_size]

    def _hold(self, lease: Lease, page: Page) -> None:
        page.users += 1
        lease.pages.append(page)
        lease.indices.append(page.index)

    def _take_index(self) -> int:
        if self._free:
            return self._free.pop()
        if self._unused and self.allocated >= min(self.kept, self.capacity):
            oldest, _ = self._unused.popitem(last=False)
            _detach(oldest)
            return oldest.index
        assert self.allocated < self.capacity, "a row enters only when it fits up to its reach"
        self.allocated += 1
        return self.allocated


def _nearest(pages: list[Page], tokens: tuple[int, ...]) -> list[Page]:
    """The pages that may share the longest prefix with `tokens`: its neighbours in sorted order."""
    start = stop = bisect_left(pages, tokens, key=_TOKENS)
    while stop < len(pages) and pages[stop].tokens == tokens:
        stop += 1
    return pages[max(start - 1, 0) : stop + 1]


def _detach(page: Page) -> None:
    if page.tokens and page.parent:
        siblings = page.parent.children
        del siblings[siblings.index(page, bisect_left(siblings, page.tokens, key=_TOKENS))]


def common_length(first: Sequence[int], second: Sequence[int]) -> int:
    """How many tokens two sequences share at their start."""
    if first == second:
        return len(first)
    differing = (i for i, (a, b) in enumerate(zip(first, second, strict=False)) if a != b)
    return next(differing, min(len(first), len(second)))
