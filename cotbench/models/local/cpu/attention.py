"""Paged attention on a CPU, compiled by numba. It reads the pages where they lie.

A page has PAGE tokens, and is a run of lines of PAGE numbers. A line of keys is one dimension of
all its tokens, and a line of values is PAGE dimensions of one token. So scores and outputs are
both weighted sums of lines. A block of query vectors takes each page together where they share it:
the heads of a group, a row's tokens, and rows with one prefix.

The numbers are float32, or the bits of bfloat16 as int16. The arithmetic is float32 for both.
"""

from typing import Any

import numpy as np
from numba import njit, prange

from cotbench.models.local.cpu.lanes import LANES, exp, larger, load, multiply_add, spread, store
from cotbench.models.local.cpu.tile import PANEL, ROWS, WORDS, multiply_tile

PAGE = 32
BLOCK = 24  # query vectors
# Helpers keep no reference counts, which threads would contend for.
_helper = njit(_nrt=False, error_model="numpy")


@_helper
def _exponentiate(scores: Any, scale: float, spare: Any) -> float:
    """Exponentiate the scores in place, after subtracting the highest, and return their sum."""
    highest = spread(-np.inf)
    for at in range(0, len(scores), LANES):
        highest = larger(highest, load(scores, at))
    store(spare, 0, highest)
    top = spare[0]
    for lane in spare:
        top = max(top, lane)
    total, one = spread(0), spread(1)
    for at in range(0, len(scores), LANES):
        shifted = multiply_add(load(scores, at), one, spread(-top))
        weights = exp(multiply_add(shifted, spread(scale), spread(0)))
        store(scores, at, weights)
        total = multiply_add(weights, one, total)
    store(spare, 0, total)
    result = np.float32(0)
    for lane in spare:
        result += lane
    return result  # type: ignore[return-value]


@njit(nogil=True, cache=True)
def find_runs(table: Any, vectors: Any, bounds: Any) -> tuple[Any, Any]:
    """Find the runs, and the index at which each block's runs start.

    A run is a few vectors of a block that have one page at one place. Its columns are the first
    vector within the block, the number of vectors, the place, the page, and the page's filled
    tokens.
    """
    runs = np.empty((len(vectors) * table.shape[1], 5), np.int64)
    starts, count = np.zeros(len(bounds), np.int64), 0
    for block in range(len(bounds) - 1):
        for place in range(table.shape[1]):
            open_page = 0
            for i in range(bounds[block + 1] - bounds[block]):
                row, hidden, seen = vectors[bounds[block] + i]
                page = table[row, place] if hidden // PAGE <= place and place * PAGE < seen else 0
                if page and (page != open_page or runs[count - 1, 1] == ROWS):
                    runs[count, 0], runs[count, 1], runs[count, 2] = i, 0, place
                    runs[count, 3], runs[count, 4] = page, 0
                    count += 1
                if page:
                    runs[count - 1, 1] += 1
                    runs[count - 1, 4] = max(runs[count - 1, 4], min(PAGE, seen - place * PAGE))
                open_page = page
        starts[block + 1] = count
    return runs[:count], starts


@_helper
def _take_runs(states: Any, runs: Any, head: int, values: bool, width: int, arrays: Any) -> None:
    """Compute scores from queries and keys, or with `values`, sums from scores and values."""
    queries, scores, sums, stride = arrays
    _, key_heads, _, padded, _ = states.shape
    side = padded * PAGE
    for at in range(len(runs)):
        first, count, place, page, filled = (
            runs[at, 0],
            runs[at, 1],
            runs[at, 2],
            runs[at, 3],
            runs[at, 4],
        )
        lines = ((page * key_heads + head) * 2 + values) * side
        later = at + 1
        while later < len(runs) and runs[later, 3] == page:
            later += 1
        # After the last keys come the first values, and after those the next head's keys.
        ahead = (
            (runs[later % len(runs), 3] * key_heads + head) * 2 + values + later // len(runs)
        ) * side
        scores_at = first * stride + (place - runs[0, 2]) * PAGE
        for part in range(0, padded if values else PAGE, PANEL):
            offset = part // PAGE * PAGE * PAGE + part % PAGE
            multiply_tile(
                (sums, first * padded + part, padded)
                if values
                else (scores, scores_at + part, stride),
                (scores, scores_at, stride) if values else (queries, first * padded, padded),
                (states, lines + offset, PAGE),
                (states, ahead + offset, PAGE),
                count,
                filled if values else width,
                values,
            )


@_helper
def _attend_block(
    projected: Any, states: Any, vectors: Any, runs: Any, output: Any, task: Any, scratch: Any
) -> None:
    head, first, scale, softcap = task
    queries, scores, sums, totals, spare = scratch
    _, key_heads, _, padded, _ = states.shape
    group, width = output.shape[1] // key_heads, output.shape[2]
    earliest = runs[0, 2]
    stride = (runs[-1, 2] + 1 - earliest) * PAGE + LANES
    for i in range(len(vectors)):
        token, member = divmod(first + i, group)
        query, target = projected[token, head * group + member], queries[i * padded :]
        for at in range(width):
            target[at] = query[at]
    for at in range(0, len(vectors) * padded, LANES):
        store(sums, at, spread(0))
    for values in range(2):
        _take_runs(states, runs, head, values > 0, width, (queries, scores, sums, stride))
        for i in range(0 if values else len(vectors)):
            skipped = vectors[i, 1] // PAGE * PAGE
            hidden, seen = vectors[i, 1] - skipped, vectors[i, 2] - skipped
            row_scores = scores[i * stride + skipped - earliest * PAGE :][: -(-seen // PAGE) * PAGE]
            for at in range(seen if softcap else 0):
                row_scores[at] = np.tanh(row_scores[at] * scale / softcap) * softcap
            for at in range(hidden):
                row_scores[at] = -np.inf
            for at in range(seen, len(row_scores)):
                row_scores[at] = -np.inf
            totals[i] = _exponentiate(row_scores, 1.0 if softcap else scale, spare)
    for i in range(len(vectors)):
        token, member = divmod(first + i, group)
        target, source = output[token, head * group + member], sums[i * padded :]
        share = np.float32(1) / totals[i]
        for at in range(width):
            target[at] = source[at] * share


@_helper
def _column(page: Any, at: int) -> int:
    """The column in which a line holds its number `at`. A tile reads bfloat16 in pairs."""
    if page.itemsize == 4:
        return at
    return at // PANEL * PANEL + at % WORDS * 2 + at % PANEL // WORDS


@_helper
def _write(key: Any, value: Any, page: Any, offset: int) -> None:
    column = _column(page, offset)
    for at in range(len(key)):
        page[0, at, column] = key[at]
        page[1, at // PAGE * PAGE + offset, _column(page, at % PAGE)] = value[at]


@njit(parallel=True, nogil=True, cache=True)
def attend(
    projected: Any,  # tokens, query and key and value heads, width
    to_store: Any,  # the same, in the type of `states`
    states: Any,  # pages, key heads, keys or values, lines, PAGE
    slots: Any,
    vectors: Any,  # Each has its row, the keys that a window hides, and the keys up to itself.
    bounds: Any,  # These are the blocks' bounds among the vectors.
    runs: Any,
    run_bounds: Any,
    scale: float,
    softcap: float,
    output: Any,  # tokens, heads, width
    scratch: Any,  # threads, 5, room
) -> None:
    heads, key_heads, threads = output.shape[1], states.shape[1], len(scratch)
    for token in prange(len(slots)):
        page, offset = divmod(slots[token], PAGE)
        for head in range(key_heads):
            key, value = to_store[token, heads + head], to_store[token, heads + key_heads + head]
            _write(key, value, states[page, head], offset)
    blocks = len(bounds) - 1
    for thread in prange(threads):
        buffers = scratch[thread]
        # The tasks go head by head, so that a prefix which rows share stays in the core's cache.
        for task in range(np.int64(thread), key_heads * blocks, threads):
            block = task % blocks
            _attend_block(
                projected,
                states,
                vectors[bounds[block] : bounds[block + 1]],
                runs[run_bounds[block] : run_bounds[block + 1]],
                output,
                (task // blocks, bounds[block], scale, softcap),
                (buffers[0], buffers[1], buffers[2], buffers[3], buffers[4, :LANES]),
            )
