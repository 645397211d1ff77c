"""Paged attention on a CPU, compiled by numba. It reads the pages where they lie.

A page has PAGE tokens, and is a run of panels, which have lines of PANEL numbers. A line of keys
is one dimension of PANEL tokens, and a line of values is PANEL dimensions of one token. So scores
and outputs are both weighted sums of lines. A block of query vectors takes each page together where they share it:
the heads of a group, a row's tokens, and rows with one prefix.

The numbers are float32, or the bits of float16 as int16. The arithmetic is float32 for both.
"""

from typing import Any

import numpy as np
from numba import njit, prange

from cotbench.models.local.cpu.lanes import (
    LANES,
    exp,
    highest,
    larger,
    load,
    multiply_add,
    spread,
    store,
    total,
)
from cotbench.models.local.cpu.tile import PANEL, ROWS, multiply_tile

PAGE = 32
BLOCK = 24  # query vectors
# Helpers keep no reference counts, which threads would contend for.
_helper = njit(_nrt=False, error_model="numpy")


@_helper
def _exponentiate(scores: Any, scale: float) -> Any:
    """Exponentiate the scores in place, after subtracting the highest, and return their sum."""
    even = odd = spread(-np.inf)
    for at in range(0, len(scores), 2 * LANES):
        even, odd = larger(even, load(scores, at)), larger(odd, load(scores, at + LANES))
    sums, one, factor = spread(0), spread(1), spread(scale)
    shift = spread(-highest(larger(even, odd)) * np.float32(scale))
    for at in range(0, len(scores), LANES):
        weights = exp(multiply_add(load(scores, at), factor, shift))
        store(scores, at, weights)
        sums = multiply_add(weights, one, sums)
    return total(sums)


@njit
def _plan_fetching(runs: Any) -> None:
    """Spread the fetching of pages evenly over the runs, or give 0 where none is left to fetch.

    So the many runs over a shared prefix already fetch each row's own pages.
    """
    is_new = np.ones(len(runs), np.bool_)
    is_new[1:] = runs[1:, 3] != runs[:-1, 3]
    pages, reached = runs[:, 3][is_new], 0
    for at in range(len(runs)):
        reached += is_new[at]
        ahead = max(reached, (at + 1) * len(pages) // len(runs))
        runs[at, 5] = pages[ahead] if ahead < len(pages) else 0


@njit(nogil=True, cache=True)
def find_runs(table: Any, vectors: Any, bounds: Any) -> tuple[Any, Any]:
    """Find the runs, and the index at which each block's runs start.

    A run is a few vectors of a block that have one page at one place. Its columns are the first
    vector within the block, the number of vectors, the place, the page, the page's filled
    tokens, and a page to fetch meanwhile.
    """
    runs = np.empty((len(vectors) * table.shape[1], 6), np.int64)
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
        _plan_fetching(runs[starts[block] : count])
    return runs[:count], starts


@_helper
def _take_runs(states: Any, runs: Any, head: int, values: bool, width: int, arrays: Any) -> None:
    """Compute scores from queries and keys, or with `values`, sums from scores and values."""
    queries, scores, sums, stride = arrays
    _, key_heads, _, side = states.shape
    padded = side // PAGE
    panel_size = (PAGE if values else padded) * PANEL
    for at in range(len(runs)):
        first, count, place, filled = runs[at, 0], runs[at, 1], runs[at, 2], runs[at, 4]
        lines = ((runs[at, 3] * key_heads + head) * 2 + values) * side
        # After the last keys come the first values, and after those the next head's keys.
        later, wraps = runs[at, 5] or runs[0, 3], runs[at, 5] == 0
        ahead = ((later * key_heads + head) * 2 + values + wraps) * side
        scores_at = first * stride + (place - runs[0, 2]) * PAGE
        for part in range(0, padded if values else filled, PANEL):
            offset = part // PANEL * panel_size
            multiply_tile(
                (sums, first * padded + part, padded)
                if values
                else (scores, scores_at + part, stride),
                (scores, scores_at, stride) if values else (queries, first * padded, padded),
                (states, lines + offset, PANEL),
                (states, ahead + offset, PANEL),
                count,
                filled if values else width,
                values,
            )


@_helper
def _attend_block(
    projected: Any, states: Any, vectors: Any, runs: Any, output: Any, task: Any, scratch: Any
) -> None:
    head, first, scale, softcap, unseen = task
    queries, scores, sums, totals = scratch
    key_heads, padded = states.shape[1], states.shape[3] // PAGE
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
            span = unseen[(first + i) // group]
            for at in range(max(span[0] - skipped, 0), min(span[1] - skipped, seen)):
                row_scores[at] = -np.inf
            for at in range(seen, len(row_scores)):
                row_scores[at] = -np.inf
            totals[i] = _exponentiate(row_scores, 1.0 if softcap else scale)
    for i in range(len(vectors)):
        token, member = divmod(first + i, group)
        target, source = output[token, head * group + member], sums[i * padded :]
        share = np.float32(1) / totals[i]
        for at in range(width):
            target[at] = source[at] * share


@_helper
def _write(key: Any, value: Any, page: Any, offset: int) -> None:
    column = offset // PANEL * (page.shape[1] // PAGE) * PANEL + offset % PANEL
    for at in range(len(key)):
        page[0, column + at * PANEL] = key[at]
    for panel in range(-(-len(value) // PANEL)):
        line, part = page[1, (panel * PAGE + offset) * PANEL :], value[panel * PANEL :]
        for at in range(min(PANEL, len(part))):
            line[at] = part[at]


@njit(parallel=True, nogil=True, cache=True)
def attend(
    projected: Any,  # tokens, query and key and value heads, width
    to_store: Any,  # the same, in the type of `states`
    states: Any,  # pages, key heads, keys or values, numbers
    slots: Any,
    unseen: Any,  # Each token has the bounds of the keys that its request hides from it.
    vectors: Any,  # Each has its row, the keys that a window hides, and the keys up to itself.
    bounds: Any,  # These are the blocks' bounds among the vectors.
    runs: Any,
    run_bounds: Any,
    scale: float,
    softcap: float,
    output: Any,  # tokens, heads, width
    scratch: Any,  # threads, 4, room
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
                (task // blocks, bounds[block], scale, softcap, unseen),
                (buffers[0], buffers[1], buffers[2], buffers[3]),
            )
