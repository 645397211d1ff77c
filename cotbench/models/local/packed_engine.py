"""The fast path: continuous batching with shared prefixes and drafted tokens."""

from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import torch

from cotbench.core.errors import CotbenchError
from cotbench.models.local.attention import Step
from cotbench.models.local.cache import PAGE, PagedCache, Prefix, Row, pages_for
from cotbench.models.local.choosing import Choices, choose
from cotbench.models.local.drafting import Drafter
from cotbench.models.local.generation import Generation
from cotbench.models.local.neurons import NeuronCounter
from cotbench.models.local.placement import free_memory
from cotbench.models.local.prefixes import shared_prefix_lengths

_CACHE_SHARE = 0.4  # of free memory; while it grows, the old one takes nearly as much again


@dataclass(frozen=True)
class _Tuning:
    rows: int  # past this a step is bound by arithmetic, and more rows only take memory
    prompt_tokens: int  # in one step
    drafted_tokens: int  # of those; each takes a row of logits
    step_cost: int  # what a step costs however empty it is, in tokens


_CPU = _Tuning(rows=128, prompt_tokens=512, drafted_tokens=256, step_cost=20)
_ACCELERATOR = _Tuning(rows=512, prompt_tokens=4096, drafted_tokens=512, step_cost=256)


class PackedEngine:
    def __init__(self, model: Any, neurons: NeuronCounter, max_batch: int | None) -> None:
        self._model = model
        self._neurons = neurons
        self._weights = model.get_input_embeddings().weight
        self._tuning = _CPU if self._weights.is_cpu else _ACCELERATOR
        self._max_rows = max_batch or self._tuning.rows
        self._prompt_tokens = self._tuning.prompt_tokens
        self._drafted_tokens = self._tuning.drafted_tokens
        config = model.config.get_text_config()
        self._heads = config.num_attention_heads
        width = (
            getattr(config, "head_dim", None) or config.hidden_size // config.num_attention_heads
        )
        heads = getattr(config, "num_key_value_heads", None) or config.num_attention_heads
        self._shape = (config.num_hidden_layers, heads, width)
        page_bytes = 2 * config.num_hidden_layers * heads * width * PAGE * self._weights.itemsize
        affordable = int(_CACHE_SHARE * free_memory(self._weights.device)) // page_bytes
        self._cache = PagedCache(self._shape, affordable, self._weights)
        self._waiting: deque[Row] = deque()
        self._rows: list[Row] = []
        self._prefixes: dict[tuple[int, ...], Prefix] = {}

    @property
    def busy(self) -> bool:
        return bool(self._rows or self._waiting)

    def add(self, generations: Sequence[Generation]) -> None:
        lengths = shared_prefix_lengths([generation.tokens for generation in generations])
        groups: dict[Prefix | None, list[Row]] = {}
        for generation, length in zip(generations, lengths, strict=True):
            prefix = None
            if shared := tuple(generation.tokens[:length]):
                prefix = self._prefixes.setdefault(shared, Prefix(shared))
                prefix.users += 1
            groups.setdefault(prefix, []).append(Row(generation.tokens, generation, prefix))
        for rows in groups.values():
            self._waiting.extend(rows)

    def step(self) -> None:
        self._admit()
        if feeds := self._plan():
            self._advance(feeds, self._forward(feeds))

    def shrink(self) -> bool:
        """Halve the batch. Rows keep their tokens, and only their cache is computed again."""
        if self._max_rows == 1 and self._prompt_tokens <= PAGE:
            return False
        running = [row for row in self._rows if row.generation]
        self._max_rows = max(1, len(running) // 2)
        self._prompt_tokens = max(PAGE, self._prompt_tokens // 2)
        self._drafted_tokens //= 2
        for row in running:
            row.pages, row.cached = [], 0
        for prefix in self._prefixes.values():
            prefix.started, prefix.states = False, None
        self._waiting.extendleft(reversed(running))
        self._rows = []
        largest = max((self._pages_to_admit(row) for row in self._waiting), default=1)
        pages = min(self._cache.capacity, max(self._cache.allocated // 2, largest))
        del self._cache
        self._cache = PagedCache(self._shape, pages, self._weights)
        return True

    def _pages_to_admit(self, row: Row) -> int:
        new_prefix = row.prefix is not None and not row.prefix.started
        return row.pages_needed + new_prefix * pages_for(row.shared)

    def _admit(self) -> None:
        """A row enters once its longest outcome fits, so none runs out of pages halfway."""
        if not self._waiting:
            return
        held = {row.prefix for row in self._rows}
        for prefix in self._prefixes.values():
            if prefix.started and prefix not in held and prefix is not self._waiting[0].prefix:
                prefix.started, prefix.states = False, None
        free = self._cache.capacity - sum(row.pages_needed for row in self._rows)
        free -= sum(
            pages_for(len(p.tokens)) for p in self._prefixes.values() if p.states is not None
        )
        running = sum(row.generation is not None for row in self._rows)
        while self._waiting and running < self._max_rows:
            needed = self._pages_to_admit(self._waiting[0])
            if needed > free and self._rows:
                return
            row = self._waiting.popleft()
            if needed > free:
                self._refuse(row)
                continue
            if row.prefix and not row.prefix.started:
                row.prefix.started = True
                self._rows.append(Row(list(row.prefix.tokens), prefix=row.prefix))
            row.drafter = Drafter(row.tokens)
            self._rows.append(row)
            free -= needed
            running += 1

    def _refuse(self, row: Row) -> None:
        assert row.generation is not None
        self._leave_prefix(row)
        message = (
            f"a request of {row.generation.longest} tokens does not fit the memory that is left "
            f"for the cache ({self._cache.capacity * PAGE} tokens). Lower max_tokens or --dtype."
        )
        row.generation.fail(CotbenchError(message))

    def _plan(self) -> list[tuple[Row, list[int]]]:
        """The tokens that each row feeds to this step."""
        feeds = []
        budget, drafts = self._prompt_tokens, self._drafted_tokens
        # A wrong guess wastes a token; a right one saves this row's share of a step.
        min_chance = 1 / (1.1 + self._tuning.step_cost / max(len(self._rows), 1))
        for row in self._rows:
            if row.shared and row.prefix and row.prefix.states is None:
                continue
            tokens = row.tokens[row.shared + row.cached :]
            if len(tokens) > 1 or not row.generation:
                tokens = tokens[:budget]
                budget -= len(tokens)
            elif row.drafter:
                room = row.generation.longest - len(row.tokens) - 1
                most = min(room, drafts, budget)
                known = row.generation.forced
                guesses = known[:-1][:most] if known else row.drafter.draft(min_chance, most)
                budget, drafts = budget - len(guesses), drafts - len(guesses)
                tokens += guesses
            if tokens:
                self._cache.grow(row, row.cached + len(tokens))
                feeds.append((row, tokens))
        return feeds

    def _forward(self, feeds: list[tuple[Row, list[int]]]) -> Choices:
        packed: list[int] = []
        choosing: list[int] = []
        picks = []
        for row, tokens in feeds:
            packed += tokens
            if row.generation and (count := _choices_made(row, tokens)):
                choosing += range(len(packed) - count, len(packed))
                picks += row.generation.picks(count)
        device = self._weights.device
        positions = torch.tensor(choosing or [0], device=device)  # no kernel takes zero rows
        step = Step(self._cache, self._heads, feeds)
        self._neurons.watch(positions)
        output = self._model(
            input_ids=torch.tensor([packed], device=device),
            position_ids=step.positions[None],
            logits_to_keep=positions,
            use_cache=False,
            packed_step=step,
        )
        return choose(output.logits[0], picks, self._neurons.collect())

    def _advance(self, feeds: list[tuple[Row, list[int]]], choices: Choices) -> None:
        offset = 0
        for row, tokens in feeds:
            count = _choices_made(row, tokens)
            row.cached += len(tokens)
            if row.generation and count:
                for i, guess in enumerate([*tokens[len(tokens) - count + 1 :], None]):
                    token = row.generation.accept(choices, offset + i)
                    if token != guess or row.generation.done:
                        break
                row.cached = len(row.tokens) - 1 - row.shared  # forgets the wrong guesses
                offset += count
        for row, _ in feeds:
            if row.generation and row.generation.done:
                self._remove(row)
                self._leave_prefix(row)
                row.generation.finish()
            elif row.prefix and not row.generation and row.cached == len(row.tokens):
                row.prefix.states = self._cache.copy_out(row)
                self._remove(row)

    def _remove(self, row: Row) -> None:
        self._cache.release(row)
        self._rows.remove(row)

    def _leave_prefix(self, row: Row) -> None:
        if row.prefix:
            row.prefix.users -= 1
            if not row.prefix.users:
                del self._prefixes[row.prefix.tokens]


def _choices_made(row: Row, fed: list[int]) -> int:
    """How many of the fed tokens choose a next one: the last known token, and each guess."""
    return max(0, row.shared + row.cached + len(fed) - len(row.tokens) + 1)
