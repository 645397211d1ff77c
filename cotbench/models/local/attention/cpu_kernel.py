"""Paged attention on a CPU, compiled by numba. It reads the pages where they lie.

A page has PAGE tokens, and is a run of lines of PAGE floats. A line of keys is one dimension of
all its tokens, and a line of values is PAGE dimensions of one token. So scores and outputs are
both weighted sums of lines. Query heads that share a key head are taken together.
"""

from typing import Any

import numpy as np
from numba import njit, prange

from cotbench.models.local.attention.lanes import (
    LANES,
    exp,
    fence,
    larger,
    load,
    multiply_add,
    spread,
    spread_from,
    store,
)

PAGE = 2 * LANES
BLOCK = 24  # query vectors that use a page while it is in the nearest cache
_helper = njit(
    _nrt=False, error_model="numpy"
)  # without reference counts, which threads contend for


@_helper
def _add_lines(
    sums: Any,
    at: int,
    gap: int,
    weights: Any,
    start: int,
    stride: int,
    lines: Any,
    line: int,
    count: int,
) -> None:
    """Three weighted sums of the same lines.

    The sums fill 12 of AVX2's 16 registers. Without the fences, the compiler loads ahead and
    spills them.
    """
    a, b, c = load(sums, at), load(sums, at + gap), load(sums, at + 2 * gap)
    half = at + LANES
    d, e, f = load(sums, half), load(sums, half + gap), load(sums, half + 2 * gap)
    for i in range(count):
        values = load(lines, line + i * PAGE)
        a = multiply_add(spread_from(weights, start + i), values, a)
        b = multiply_add(spread_from(weights, start + stride + i), values, b)
        c = multiply_add(spread_from(weights, start + 2 * stride + i), values, c)
        fence()
        values = load(lines, line + i * PAGE + LANES)
        d = multiply_add(spread_from(weights, start + i), values, d)
        e = multiply_add(spread_from(weights, start + stride + i), values, e)
        f = multiply_add(spread_from(weights, start + 2 * stride + i), values, f)
        fence()
    for row, (first, second) in enumerate(((a, d), (b, e), (c, f))):
        store(sums, at + row * gap, first)
        store(sums, half + row * gap, second)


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
def _clear(array: Any, count: int) -> None:
    for at in range(0, count, LANES):
        store(array, at, spread(0))


@_helper
def _attend_block(
    projected: Any,
    states: Any,
    pages: Any,
    output: Any,
    block: Any,
    head: int,
    scoring: Any,
    scratch: Any,
) -> None:
    first_token, cached, first, count = block
    scale, window, softcap = scoring
    queries, scores, sums, totals, spare = scratch
    _, key_heads, _, padded, _ = states.shape
    group, width = output.shape[1] // key_heads, output.shape[2]
    skipped = max(0, cached + first // group + 1 - window) // PAGE
    length = cached + (first + count - 1) // group + 1 - skipped * PAGE
    pages = pages[skipped : skipped + (length + PAGE - 1) // PAGE]
    stride, side = len(pages) * PAGE, padded * PAGE
    in_threes = (count + 2) // 3 * 3
    _clear(queries, in_threes * padded)
    _clear(sums, in_threes * padded)
    _clear(scores, in_threes * stride)
    for i in range(count):
        token, member = divmod(first + i, group)
        query, target = projected[first_token + token, head * group + member], queries[i * padded :]
        for at in range(width):
            target[at] = query[at]
    for place in range(len(pages)):
        keys = (pages[place] * key_heads + head) * 2 * side
        for i in range(0, count, 3):
            _add_lines(
                scores,
                i * stride + place * PAGE,
                stride,
                queries,
                i * padded,
                padded,
                states,
                keys,
                width,
            )
    for i in range(count):
        own = scores[i * stride : (i + 1) * stride]
        seen = cached + (first + i) // group + 1 - skipped * PAGE
        for at in range(seen if softcap else 0):
            own[at] = np.tanh(own[at] * scale / softcap) * softcap
        for at in range(seen - window):
            own[at] = -np.inf
        for at in range(seen, stride):
            own[at] = -np.inf
        totals[i] = _exponentiate(own, 1.0 if softcap else scale, spare)
    for place in range(len(pages)):
        filled = min(PAGE, length - place * PAGE)
        for part in range(0, padded, PAGE):
            values = (pages[place] * key_heads + head) * 2 * side + side + part * PAGE
            for i in range(0, count, 3):
                weights = i * stride + place * PAGE
                _add_lines(
                    sums,
                    i * padded + part,
                    padded,
                    scores,
                    weights,
                    stride,
                    states,
                    values,
                    filled,
                )
    for i in range(count):
        token, member = divmod(first + i, group)
        target, source = output[first_token + token, head * group + member], sums[i * padded :]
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
    blocks: Any,  # see Layout.blocks
    scale: float,
    window: int,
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
    for thread in prange(threads):
        own = scratch[thread]
        # Head by head, so that a prefix which rows share stays in the core's cache.
        for task in range(np.int64(thread), key_heads * len(blocks), threads):
            head, block = task // len(blocks), blocks[task % len(blocks)]
            _attend_block(
                projected,
                states,
                table[block[0]],
                output,
                (block[1], block[2], block[3], block[4]),
                head,
                (scale, window, softcap),
                (own[0], own[1], own[2], own[3], own[4, :LANES]),
            )
