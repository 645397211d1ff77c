"""The fast path: continuous batching, with reused prefixes and drafted tokens."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import torch

from cotbench.core.errors import CotbenchError
from cotbench.models.local.attention.base import StepLayout
from cotbench.models.local.attention.trial import attention_for
from cotbench.models.local.cache import Lease, PrefixTree
from cotbench.models.local.choosing import ChosenTokens, Pick, choose
from cotbench.models.local.decoder import Decoder
from cotbench.models.local.drafting import Drafter
from cotbench.models.local.generation import Generation
from cotbench.models.local.lens import through_the_lens
from cotbench.models.local.meter import Room
from cotbench.models.local.neurons import NeuronPass
from cotbench.models.local.placement import free_memory
from cotbench.models.local.stream import StreamPass
from cotbench.models.local.throttle import Throttle
from cotbench.models.local.waiting import Waiting
from cotbench.models.pace import Work

_WORTH_A_WAIT = 8  # A row waits for another that is about to compute this many of its tokens.
_MOST_PASSED_OVER = 64  # One step skips at most this many waiting rows.
_FEWEST_PROMPT_TOKENS = 64
_LEAST_CHANCE = 0.05  # A guess that costs nothing needs only this chance.


@dataclass(frozen=True)
class _Tuning:
    rows: int  # Past this a step is bound by arithmetic, and more rows only take memory.
    prompt_tokens: int  # One step reads at most this many.
    drafted_tokens: int  # This many of those may be guesses. Each takes a row of logits.
    free_tokens: int  # About this many take no longer than one.
    cache_share: float  # The cache may take this share of the free memory.
    kept_bytes: int  # up to this size, the cache grows before it forgets a finished row


_CPU = _Tuning(128, 512, 256, free_tokens=5, cache_share=0.4, kept_bytes=2 << 30)
_GPU = _Tuning(512, 4096, 512, free_tokens=256, cache_share=0.7, kept_bytes=1 << 50)
_GATHERED = replace(_GPU, rows=128, prompt_tokens=2048, free_tokens=64, cache_share=0.3)


@dataclass(eq=False, slots=True)
class _Row:
    generation: Generation
    lease: Lease
    drafter: Drafter


@dataclass(slots=True)
class _Plan:
    """The plan of one step.

    `rows`, `sizes` and `choices` have an entry for each row that is fed.
    """

    prompt_tokens: int  # The step still has room for this many.
    drafted_tokens: int
    min_chance: float  # A guess needs this chance of being right.
    free_guesses: int  # Each row gets this many, while the step waits for the weights anyway.
    rows: list[_Row] = field(default_factory=list)
    sizes: list[int] = field(default_factory=list)
    # A row chooses after its last known token, and after each guess.
    choices: list[int] = field(default_factory=list)
    tokens: list[int] = field(default_factory=list)
    picks: list[Pick] = field(default_factory=list)
    under_way: set[tuple[int, ...]] = field(default_factory=set)  # see `_next_stretch`


class PackedEngine:
    def __init__(
        self, decoder: Decoder, max_batch: int | None, slow_attention: bool, drafts: bool
    ) -> None:
        self._decoder, self._drafts = decoder, drafts
        kind = attention_for(decoder.device, slow_attention)
        self._attention = kind(decoder.shape, decoder.device, decoder.dtype)
        tuning = _GATHERED if slow_attention else _CPU if decoder.device.type == "cpu" else _GPU
        self._full_tuning = replace(tuning, rows=max_batch or tuning.rows)
        self._page_bytes = self._attention.page_bytes
        self._most_pages = int(tuning.cache_share * free_memory(decoder.device)) // self._page_bytes
        self.reset()

    def reset(self) -> None:
        """Drop all rows, and all that a failed step may have left in the cache."""
        self._throttle, self._waiting = Throttle(), Waiting()
        self._empty_the_cache()

    def _empty_the_cache(self) -> None:
        self._rows: list[_Row] = []
        self._attention.clear()
        kept = self._full_tuning.kept_bytes // self._page_bytes
        self._tree = PrefixTree(self._attention.page_size, 0, kept, self._attention.copy_page)
        self._tune()

    def _tune(self) -> None:
        full, share = self._full_tuning, self._throttle.of
        self._tuning = replace(
            full,
            rows=share(full.rows),
            prompt_tokens=share(full.prompt_tokens, _FEWEST_PROMPT_TOKENS),
            drafted_tokens=share(full.drafted_tokens, 0),
        )
        self._tree.capacity = max(self._tree.capacity, share(self._most_pages))

    @property
    def busy(self) -> bool:
        return bool(self._rows or self._waiting)

    @property
    def room(self) -> Room:
        tree, tuning = self._tree, self._tuning
        token_bytes, on_host = (
            self._page_bytes // tree.page_size,
            self._decoder.device.type == "cpu",
        )
        return Room(
            rows=tuning.rows,
            prompt_tokens=tuning.prompt_tokens,
            kept_tokens=min(tree.kept, tree.capacity) * tree.page_size,
            most_tokens=tree.capacity * tree.page_size,
            used_tokens=tree.allocated * tree.page_size,
            token_bytes=token_bytes * on_host,
            device_token_bytes=token_bytes * (not on_host),
            cache_tokens=len(self._attention.states[0]) * tree.page_size,
        )

    def add(self, generations: Sequence[Generation]) -> None:
        self._waiting.add(generations)

    def step(self) -> Work:
        tuning = self._tuning
        share = 0 if self._waiting else tuning.free_tokens / max(len(self._rows), 1)
        # A wrong guess wastes a token. A right one saves a little, as steps have fixed costs.
        min_chance, free_guesses = 1 / (1.1 + share / 3), round(share) - 1
        plan = _Plan(tuning.prompt_tokens, tuning.drafted_tokens, min_chance, free_guesses)
        for row in self._rows:
            self._feed(row, plan)
        self._admit(plan)
        written = self._advance(plan, self._forward(plan)) if plan.rows else 0
        if self._throttle.eases():
            self._tune()
        writing = len(plan.rows) - plan.choices.count(0)
        return Work(len(plan.tokens) - len(plan.picks), written, writing)

    def shrink(self) -> bool:
        """Halve the batch for a while. Rows keep their tokens, and their cache is recomputed."""
        if self._tuning.rows == 1 and self._tuning.prompt_tokens <= _FEWEST_PROMPT_TOKENS:
            return False
        self._throttle.tighten()
        self._waiting.put_back([row.generation for row in self._rows])
        self._empty_the_cache()
        return True

    def _admit(self, plan: _Plan) -> None:
        """Admit waiting rows.

        A row enters once it fits up to its reach, so none runs out of pages halfway. If it gets
        there, it waits again with a longer reach, and most likely finds its tokens still cached.
        """
        if not self._waiting or len(self._rows) >= self._tuning.rows:
            return
        tree, passed_over = self._tree, list[Generation]()
        promised = sum(map(self._pages_to_come, self._rows))
        while (
            self._waiting
            and plan.prompt_tokens
            and len(self._rows) < self._tuning.rows
            and len(passed_over) < _MOST_PASSED_OVER
        ):
            generation = self._waiting.first
            if not self._rows:  # One row may enter however far the cache is held back.
                needed = min(tree.pages_for(generation.reach), self._most_pages)
                tree.capacity = max(tree.capacity, needed)
            # The last token yields the first logits, so it is always fed.
            known = generation.shareable[: len(generation.tokens) - 1]
            match = tree.match(known, generation.request.inside.prefix_key)
            fits = promised + tree.cost(match, generation.reach) <= tree.available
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
        return self._tree.pages_for(row.generation.reach) - len(row.lease.pages)

    def _feed(self, row: _Row, plan: _Plan) -> None:
        generation, lease = row.generation, row.lease
        tokens, choices = generation.tokens[lease.cached :], 1
        if len(tokens) > 1:
            if len(tokens) > _WORTH_A_WAIT:
                plan.under_way.add(_next_stretch(generation, lease.cached))
            choices = int(len(tokens) <= plan.prompt_tokens)
            del tokens[plan.prompt_tokens :]
            plan.prompt_tokens -= len(tokens)
            if not tokens:
                return
        if guesses := self._guesses(row, plan):
            plan.prompt_tokens -= len(guesses)
            plan.drafted_tokens -= len(guesses)
            tokens += guesses
            choices += len(guesses)
        self._tree.grow(lease, lease.cached + len(tokens))
        plan.rows.append(row)
        plan.sizes.append(len(tokens))
        plan.choices.append(choices)
        plan.tokens += tokens
        plan.picks += generation.picks(choices)

    def _guesses(self, row: _Row, plan: _Plan) -> list[int]:
        generation = row.generation
        room = generation.reach - len(generation.tokens) - 1
        if not (most := min(room, plan.drafted_tokens, plan.prompt_tokens)):
            return []
        if known := generation.forced:
            return known[: min(most, len(known) - 1)]
        if not self._drafts:
            return []
        likely, free = row.drafter.draft(plan.min_chance, most), min(plan.free_guesses, most)
        return likely if len(likely) >= free else row.drafter.draft(_LEAST_CHANCE, free)

    def _forward(self, plan: _Plan) -> ChosenTokens:
        attention, device, tree = self._attention, self._decoder.device, self._tree
        pages = [row.lease.indices for row in plan.rows]
        cached = [row.lease.cached for row in plan.rows]
        hidden = [row.generation.hidden for row in plan.rows]
        layout = StepLayout(pages, cached, plan.sizes, attention.page_size, hidden)
        attention.reserve(tree.allocated, tree.capacity)
        attention.prepare(layout)
        counted = None
        if len(plan.picks) < len(plan.tokens):
            firsts = np.repeat(layout.starts + layout.counts - plan.choices, layout.counts)
            choosing = np.flatnonzero(np.arange(len(firsts)) >= firsts)
            # At least one position is always counted.
            counted = torch.tensor(choosing if plan.picks else [0], device=device)
        requests = [row.generation.request for row in plan.rows]
        at_neurons = NeuronPass(self._decoder.neurons, counted, requests, plan.sizes)
        insides = [request.inside for request in requests]
        stream = StreamPass(insides, plan.sizes, plan.choices, counted, device)
        logits = self._decoder.forward(
            torch.from_numpy(np.array(plan.tokens)).to(device),
            layout.positions,
            attention,
            at_neurons,
            stream,
        )
        choices = choose(logits, plan.picks, at_neurons.activity())
        if stream.kept:
            states = torch.stack(stream.kept, 1).cpu().numpy()
            choices.states = dict(zip(stream.asking.tolist(), states, strict=True))
            lens = np.repeat([inside.lens for inside in insides], plan.choices)
            if places := np.flatnonzero(lens).tolist():
                rows = np.flatnonzero(lens[stream.asking]).tolist()
                taken = torch.tensor(choices.tokens, device=device)[places]
                earlier = [layer[rows] for layer in stream.kept[:-1]]
                read = through_the_lens(earlier, self._decoder.logits, logits[places], taken)
                choices.by_layer = dict(zip(places, read, strict=True))
        return choices

    def _advance(self, plan: _Plan, choices: ChosenTokens) -> int:
        """Give each row its chosen tokens, finish the rows that end, and count those tokens."""
        fed = chosen = taken = 0
        leaving = []
        for row, size, count in zip(plan.rows, plan.sizes, plan.choices, strict=True):
            generation, lease = row.generation, row.lease
            fed += size
            chosen += count
            for left in range(count, 0, -1):
                taken += 1
                token = generation.accept(choices, chosen - left)
                if left == 1 or generation.done or token != plan.tokens[fed - left + 1]:
                    size -= left - 1  # The cache keeps no wrong guess.
                    break
            read_prompt = lease.cached < generation.prompt_length
            lease.cached += size
            leaves = generation.done or len(generation.tokens) >= generation.reach
            if read_prompt or leaves:
                self._tree.publish(lease, generation.shareable)
            if leaves:
                leaving.append(row)
        if leaving:
            self._rows = [row for row in self._rows if row not in leaving]
        for row in leaving:
            self._tree.release(row.lease)
            if row.generation.done:
                row.generation.finish()
            else:
                row.generation.reach_further()
                self._waiting.put_back([row.generation])
        return taken


def _next_stretch(generation: Generation, cached: int) -> tuple[int, ...]:
    """A key for the next tokens that a row must compute.

    Rows with the same key most likely share a prefix, which the first of them computes for all.
    """
    variant = hash(generation.request.inside.prefix_key)
    return (variant, cached, *generation.tokens[cached : cached + _WORTH_A_WAIT])


def _too_long(generation: Generation, tree: PrefixTree) -> CotbenchError:
    return CotbenchError(
        f"a request of {generation.reach} tokens does not fit the memory that is left "
        f"for the cache ({tree.capacity * tree.page_size} tokens). Lower max_tokens or --dtype."
    )
