"""Paged attention on a CPU, compiled by numba. It reads the pages where they lie.

A page has PAGE tokens, and is a run of lines of PAGE floats. A line of keys is one dimension of
all its tokens, and a line of values is PAGE dimensions of one token. So scores and outputs are
both weighted sums of lines. A block of query vectors takes each page together where they share it:
the heads of a group, a row's tokens, and rows with one prefix.
"""

from typing import Any

import numpy as np
from numba import njit, prange

from cotbench.models.local.cpu.lanes import LANES, exp, larger, load, multiply_add, spread, store
from cotbench.models.local.cpu.tile import PANEL, ROWS, multiply_tile

PAGE = 32
BLOCK = 24  # query vectors
# Without reference counts, which threads contend for.
_helper = njit(_nrt=False, error_model="numpy")


@_helper
def _exponentiate(scores: Any, scale: float, spare: Any) -> float:
    """In place, after subtracting the highest. Gives their sum."""
    highest = spread(-np.inf)
    for at in range(0, len(scores), LANES):
        highest = larger(highest, load(scores, at))
    store(spare, 0, highest)
    top = spare[0]
    for each in spare:
        top = max(top, each)
    total, one = spread(0), spread(1)
    for at in range(0, len(scores), LANES):
        shifted = multiply_add(load(scores, at), one, spread(-top))
        weights = exp(multiply_add(shifted, spread(scale), spread(0)))
        store(scores, at, weights)
        total = multiply_add(weights, one, total)
    store(spare, 0, total)
    result = np.float32(0)
    for each in spare:
        result += each
    return result  # type: ignore[return-value]


@_helper
def _run_at(table: Any, vectors: Any, first: int, place: int) -> tuple[int, int, int]:
    """From vector `first`: where those end that have one page at a place, it, and its filled tokens."""
    page, filled, last = 0, 0, first
    while last < len(vectors) and last - first < ROWS:
        row, hidden, seen = vectors[last, 0], vectors[last, 1], vectors[last, 2]
        own = table[row, place] if hidden // PAGE <= place and place * PAGE < seen else 0
        if last > first and own != page:
            break
        page, filled, last = own, max(filled, min(PAGE, seen - place * PAGE)), last + 1
    return last, page, filled


@_helper
def _attend_block(
    projected: Any, states: Any, table: Any, vectors: Any, output: Any, task: Any, scratch: Any
) -> None:
    head, first, scale, softcap = task
    queries, scores, sums, totals, spare = scratch
    _, key_heads, _, padded, _ = states.shape
    group, width, side = output.shape[1] // key_heads, output.shape[2], padded * PAGE
    count, earliest, latest = len(vectors), vectors[0, 1] // PAGE, 0
    for i in range(count):
        earliest, latest = min(earliest, vectors[i, 1] // PAGE), max(latest, vectors[i, 2])
        token, member = divmod(first + i, group)
        query, target = projected[token, head * group + member], queries[i * padded :]
        for at in range(width):
            target[at] = query[at]
    places, stride = -(-latest // PAGE), (-(-latest // PAGE) - earliest) * PAGE + LANES
    for at in range(0, count * padded, LANES):
        store(sums, at, spread(0))

    for values in range(2):
        for place in range(earliest, places):
            i = 0
            while i < count:
                last, page, filled = _run_at(table, vectors, i, place)
                lines = ((page * key_heads + head) * 2 + values) * side
                following = table[vectors[i, 0], min(place + 1, places - 1)]
                ahead = (following - page) * key_heads * 2 * side
                own = i * stride + (place - earliest) * PAGE
                for part in range(0, (padded if values else PAGE) if page else 0, PANEL):
                    at = lines + part // PAGE * PAGE * PAGE + part % PAGE
                    multiply_tile(
                        (sums, i * padded + part, padded)
                        if values
                        else (scores, own + part, stride),
                        (scores, own, stride) if values else (queries, i * padded, padded),
                        (states, at, PAGE),
                        (states, at + ahead, PAGE),
                        last - i,
                        filled if values else width,
                        values > 0,
                    )
                i = last
        for i in range(0 if values else count):
            skipped = vectors[i, 1] // PAGE * PAGE
            hidden, seen = vectors[i, 1] - skipped, vectors[i, 2] - skipped
            mine = scores[i * stride + skipped - earliest * PAGE :][: -(-seen // PAGE) * PAGE]
            for at in range(seen if softcap else 0):
                mine[at] = np.tanh(mine[at] * scale / softcap) * softcap
            for at in range(hidden):
                mine[at] = -np.inf
            for at in range(seen, len(mine)):
                mine[at] = -np.inf
            totals[i] = _exponentiate(mine, 1.0 if softcap else scale, spare)

    for i in range(count):
        token, member = divmod(first + i, group)
        target, source = output[token, head * group + member], sums[i * padded :]
        share = np.float32(1) / totals[i]
        for at in range(width):
            target[at] = source[at] * share


@_helper
def _write(key: Any, value: Any, page: Any, offset: int) -> None:
    for at in range(len(key)):
        page[0, at, offset] = key[at]
        page[1, at // PAGE * PAGE + offset, at % PAGE] = value[at]


@njit(parallel=True, nogil=True, cache=True)
def attend(
    projected: Any,  # tokens, query and key and value heads, width
    states: Any,  # pages, key heads, keys or values, lines, PAGE
    table: Any,  # rows, pages
    slots: Any,
    vectors: Any,  # each with its row, the keys that a window hides, and the keys up to itself
    bounds: Any,  # of the blocks, among those
    scale: float,
    softcap: float,
    output: Any,  # tokens, heads, width
    scratch: Any,  # threads, 5, room
) -> None:
    heads, key_heads, threads = output.shape[1], states.shape[1], len(scratch)
    for token in prange(len(slots)):
        page, offset = divmod(slots[token], PAGE)
        for head in range(key_heads):
            key, value = projected[token, heads + head], projected[token, heads + key_heads + head]
            _write(key, value, states[page, head], offset)
    blocks = len(bounds) - 1
    for thread in prange(threads):
        own = scratch[thread]
        # Head by head, so that a prefix which rows share stays in the core's cache.
        for task in range(np.int64(thread), key_heads * blocks, threads):
            first, last = bounds[task % blocks], bounds[task % blocks + 1]
            _attend_block(
                projected,
                states,
                table,
                vectors[first:last],
                output,
                (task // blocks, first, scale, softcap),
                (own[0], own[1], own[2], own[3], own[4, :LANES]),
            )
