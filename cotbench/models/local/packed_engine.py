"""The fast path: continuous batching, with reused prefixes and drafted tokens."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import chain

import numpy as np
import torch

from cotbench.core.errors import CotbenchError
from cotbench.core.request import Request
from cotbench.models.local.attention import attention_for
from cotbench.models.local.attention.base import SPARE_PAGE, Feed, Layout, PagedAttention
from cotbench.models.local.attention.devices import GatheredAttention
from cotbench.models.local.cache import Lease, PrefixTree
from cotbench.models.local.choosing import Choices, choose
from cotbench.models.local.decoder import Decoder
from cotbench.models.local.drafting import Drafter
from cotbench.models.local.generation import Generation
from cotbench.models.local.meter import Room
from cotbench.models.local.neurons import NeuronPass
from cotbench.models.local.placement import free_memory
from cotbench.models.local.waiting import Waiting
from cotbench.models.pace import Work

_WORTH_A_WAIT = 8  # tokens that another row is about to compute
_MOST_PASSED_OVER = 64  # waiting rows, in one step
_FEWEST_PROMPT_TOKENS = 64
_PADDING = Request("", 0)


@dataclass(frozen=True)
class _Tuning:
    rows: int  # past this a step is bound by arithmetic, and more rows only take memory
    prompt_tokens: int  # in one step
    drafted_tokens: int  # of those; each takes a row of logits
    step_cost: int  # what a step costs however empty it is, in tokens
    cache_share: float  # of the free memory
    kept_bytes: int  # up to this size, the cache grows before it forgets a finished row


_CPU = _Tuning(128, 512, 256, step_cost=8, cache_share=0.4, kept_bytes=2 << 30)
_FLASH = _Tuning(512, 4096, 512, step_cost=256, cache_share=0.7, kept_bytes=1 << 50)
_GATHERED = replace(_FLASH, rows=128, prompt_tokens=2048, step_cost=64, cache_share=0.3)


@dataclass(eq=False)
class _Row:
    generation: Generation
    lease: Lease
    drafter: Drafter

    @property
    def uncached(self) -> int:
        return len(self.generation.tokens) - self.lease.cached

    def choices_made(self, fed: list[int]) -> int:
        """How many of the fed tokens choose a next one: the last known token, and each guess."""
        return max(0, len(fed) - self.uncached + 1)


@dataclass
class _Plan:
    prompt_tokens: int  # that are left
    drafted_tokens: int
    feeds: list[tuple[_Row, list[int]]]
    under_way: set[tuple[int, ...]]  # see `_next_stretch`


class PackedEngine:
    def __init__(self, decoder: Decoder, max_batch: int | None) -> None:
        self._decoder = decoder
        self._kind = attention_for(decoder.shape, decoder.device, decoder.dtype)
        tuning = _GATHERED if self._kind is GatheredAttention else _FLASH
        tuning = _CPU if decoder.device.type == "cpu" else tuning
        self._full_tuning = replace(tuning, rows=max_batch or tuning.rows)
        self._page_bytes = self._kind.page_bytes(decoder.shape, decoder.dtype)
        self._full_capacity = (
            int(tuning.cache_share * free_memory(decoder.device)) // self._page_bytes
        )
        self.reset()

    def reset(self) -> None:
        """Drop all rows, and all that a failed step may have left in the cache."""
        self._tuning = self._full_tuning
        self._waiting = Waiting()
        self._open_cache(self._full_capacity)

    def _open_cache(self, capacity: int) -> None:
        self._rows: list[_Row] = []
        if hasattr(self, "_tree"):
            del self._tree, self._attention  # before its successor needs the memory
        decoder, kept = self._decoder, self._tuning.kept_bytes // self._page_bytes
        attention = self._kind(decoder.shape, capacity + 1, decoder.device, decoder.dtype)
        self._attention: PagedAttention = attention
        self._tree: PrefixTree = PrefixTree(
            attention.page_size, capacity, kept, attention.copy_page
        )

    @property
    def busy(self) -> bool:
        return bool(self._rows or self._waiting)

    @property
    def room(self) -> Room:
        tree, tuning = self._tree, self._tuning
        return Room(
            rows=tuning.rows,
            prompt_tokens=tuning.prompt_tokens,
            kept_tokens=tree.kept * tree.page_size,
            most_tokens=tree.capacity * tree.page_size,
            used_tokens=tree.allocated * tree.page_size,
            token_bytes=self._page_bytes // tree.page_size * (self._decoder.device.type == "cpu"),
        )

    def add(self, generations: Sequence[Generation]) -> None:
        self._waiting.add(generations)

    def step(self) -> Work:
        plan = _Plan(self._tuning.prompt_tokens, self._tuning.drafted_tokens, [], set())
        for row in self._rows:
            self._feed(row, plan)
        self._admit(plan)
        rows = [row.generation for row, tokens in plan.feeds if row.choices_made(tokens)]
        read = sum(min(len(tokens), row.uncached) for row, tokens in plan.feeds) - len(rows)
        before = sum(len(each.tokens) for each in rows)
        if plan.feeds:
            self._advance(plan.feeds, self._forward(plan.feeds))
        return Work(read, sum(len(each.tokens) for each in rows) - before, len(rows))

    def shrink(self) -> bool:
        """Halve the batch. Rows keep their tokens, and only their cache is computed again."""
        tuning = self._tuning
        if tuning.rows == 1 and tuning.prompt_tokens <= _FEWEST_PROMPT_TOKENS:
            return False
        self._tuning = replace(
            tuning,
            rows=max(1, len(self._rows) // 2),
            prompt_tokens=max(_FEWEST_PROMPT_TOKENS, tuning.prompt_tokens // 2),
            drafted_tokens=tuning.drafted_tokens // 2,
        )
        self._waiting.put_back([row.generation for row in self._rows])
        largest = self._tree.pages_for(max((each.longest for each in self._waiting), default=1))
        self._open_cache(min(self._tree.capacity, max(self._tree.capacity // 2, largest)))
        return True

    def _admit(self, plan: _Plan) -> None:
        """A row enters once its longest outcome fits, so none runs out of pages halfway."""
        tree, passed_over = self._tree, list[Generation]()
        promised = sum(map(self._pages_to_come, self._rows)) if self._waiting else 0
        while (
            self._waiting
            and plan.prompt_tokens
            and len(self._rows) < self._tuning.rows
            and len(passed_over) < _MOST_PASSED_OVER
        ):
            generation = self._waiting.first
            # The last token yields the first logits, so it is always fed.
            match = tree.match(generation.tokens[:-1], generation.request.scale_neurons)
            fits = promised + tree.cost(match, generation.longest) <= tree.available
            if not fits and self._rows:
                break
            self._waiting.take()
            if not fits:
                generation.fail(_too_long(generation, tree))
            elif _next_stretch(generation, match.length) in plan.under_way:
                passed_over.append(generation)
            else:
                self._rows.append(
                    row := _Row(generation, tree.lease(match), Drafter(generation.tokens))
                )
                self._feed(row, plan)
                promised += self._pages_to_come(row)
        self._waiting.put_back(passed_over)

    def _pages_to_come(self, row: _Row) -> int:
        return self._tree.pages_for(row.generation.longest) - len(row.lease.pages)

    def _feed(self, row: _Row, plan: _Plan) -> None:
        generation, lease = row.generation, row.lease
        tokens = generation.tokens[lease.cached :]
        if len(tokens) > _WORTH_A_WAIT:
            plan.under_way.add(_next_stretch(generation, lease.cached))
        if len(tokens) > 1:
            del tokens[plan.prompt_tokens :]
            plan.prompt_tokens -= len(tokens)
        room = generation.longest - len(generation.tokens) - 1
        if most := min(room, plan.drafted_tokens, plan.prompt_tokens):
            # A wrong guess wastes a token; a right one saves this row's share of a step.
            min_chance = 1 / (1.1 + self._tuning.step_cost / len(self._rows))
            known = generation.forced
            guesses = known[:-1][:most] if known else row.drafter.draft(min_chance, most)
            plan.prompt_tokens -= len(guesses)
            plan.drafted_tokens -= len(guesses)
            tokens += guesses
        if tokens:
            self._tree.grow(lease, lease.cached + len(tokens))
            plan.feeds.append((row, tokens))

    def _forward(self, planned: list[tuple[_Row, list[int]]]) -> Choices:
        attention, device = self._attention, self._decoder.device
        feeds, picks, choosing, size = [], [], list[int](), 0
        for row, tokens in planned:
            feeds.append(Feed(row.lease.indices, row.lease.cached, tokens))
            size += len(tokens)
            count = row.choices_made(tokens)
            choosing += range(size - count, size)
            picks += row.generation.picks(count)
        feeds += [Feed([SPARE_PAGE], 0, [0])] * (attention.padded(size) - size)
        layout = Layout(feeds, attention.page_size)
        attention.prepare(layout)
        choosing += [0] * (
            attention.padded(max(len(picks), 1)) - len(picks)
        )  # no kernel takes none
        packed = np.fromiter(chain.from_iterable(each.tokens for each in feeds), np.int64)
        rows = [(row.generation.request, len(tokens)) for row, tokens in planned]
        at_neurons = NeuronPass([*rows, (_PADDING, len(packed) - size)])
        logits = self._decoder.forward(
            torch.from_numpy(packed).to(device),
            torch.from_numpy(layout.positions).to(device),
            None if len(picks) == size else torch.tensor(choosing, device=device),
            attention,
            at_neurons,
        )
        used, activity = (
            slice(max(len(picks), 1)),
            at_neurons.activity(len(self._decoder.shape.scorings)),
        )
        return choose(logits[used], picks, activity and activity.at(used))

    def _advance(self, planned: list[tuple[_Row, list[int]]], choices: Choices) -> None:
        offset = 0
        for row, tokens in planned:
            generation, lease = row.generation, row.lease
            count, read_prompt = row.choices_made(tokens), row.uncached > 1
            for i, guess in enumerate([*tokens[len(tokens) - count + 1 :], None][:count]):
                if generation.accept(choices, offset + i) != guess or generation.done:
                    break
            offset += count
            lease.cached = min(
                lease.cached + len(tokens), len(generation.tokens) - 1
            )  # no wrong guess
            if read_prompt or generation.done:
                self._tree.publish(lease, generation.tokens)
        for row, _ in planned:
            if row.generation.done:
                self._tree.release(row.lease)
                self._rows.remove(row)
                row.generation.finish()


def _next_stretch(generation: Generation, cached: int) -> tuple[int, ...]:
    """Rows that agree in it most likely share a prefix, which the first of them computes for all."""
    variant = hash(generation.request.scale_neurons)
    return (variant, cached, *generation.tokens[cached : cached + _WORTH_A_WAIT])


def _too_long(generation: Generation, tree: PrefixTree) -> CotbenchError:
    return CotbenchError(
        f"a request of {generation.longest} tokens does not fit the memory that is left "
        f"for the cache ({tree.capacity * tree.page_size} tokens). Lower max_tokens or --dtype."
    )
