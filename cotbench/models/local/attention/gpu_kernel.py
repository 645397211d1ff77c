"""Paged attention on a GPU, compiled by Triton. It reads the pages where they lie.

A program takes one key head and a block of one row's query vectors, of which a token has one for
each head of the group. It goes over the row's keys once, and keeps a running softmax. No row is
split among programs, so nothing is merged.
"""

import triton
import triton.language as tl


# Otherwise the kernel would be compiled again where either is 1, or a multiple of 16.
@triton.jit(do_not_specialize=["table_width", "window"])
def attend(
    projected: tl.tensor,  # tokens, query and key and value heads, width
    states: tl.tensor,  # pages, tokens, key and value heads, width
    output: tl.tensor,  # tokens, heads, width
    # Each block has its row, the row's first token and cached tokens, its first vector, and its
    # count of vectors.
    blocks: tl.tensor,
    table: tl.tensor,  # rows, pages
    table_width: tl.tensor,
    scale: tl.tensor,
    window: tl.tensor,
    softcap: tl.tensor,
    CAPPED: tl.constexpr,
    HEADS: tl.constexpr,
    KEY_HEADS: tl.constexpr,
    WIDTH: tl.constexpr,
    PADDED: tl.constexpr,  # the width, up to a power of two
    PAGE: tl.constexpr,
    VECTORS: tl.constexpr,
    KEYS: tl.constexpr,
) -> None:
    GROUP: tl.constexpr = HEADS // KEY_HEADS
    block, key_head = blocks + 5 * tl.program_id(0), tl.program_id(1)
    pages = table + tl.load(block) * table_width
    first_token, cached = tl.load(block + 1), tl.load(block + 2)
    first, count = tl.load(block + 3), tl.load(block + 4)

    # A short block repeats its last vector, and a short tile its last key,
    # so that nothing unwritten is read.
    vectors = first + tl.minimum(tl.arange(0, VECTORS), count - 1)
    tokens = (first_token + vectors // GROUP).to(tl.int64)
    heads, positions = key_head * GROUP + vectors % GROUP, cached + vectors // GROUP
    dimensions = tl.arange(0, PADDED)[None, :]
    real = dimensions < WIDTH
    query_offsets = (tokens * (HEADS + 2 * KEY_HEADS) + heads)[:, None] * WIDTH + dimensions
    queries = tl.load(projected + query_offsets, mask=real, other=0.0)

    # It is finite, as a window can hide a whole tile.
    highest = tl.full([VECTORS], -1e30, tl.float32)
    total = tl.full([VECTORS], 0.0, tl.float32)
    sums = tl.full([VECTORS, PADDED], 0.0, tl.float32)
    start = tl.maximum(cached + first // GROUP + 1 - window, 0) // KEYS * KEYS
    end = cached + (first + count - 1) // GROUP + 1
    for tile in range(start, end, KEYS):
        places = tile + tl.arange(0, KEYS)
        clamped = tl.minimum(places, end - 1)
        slots = tl.load(pages + clamped // PAGE).to(tl.int64) * PAGE + clamped % PAGE
        at_keys = states + (slots * (2 * KEY_HEADS) + key_head)[:, None] * WIDTH + dimensions
        keys = tl.load(at_keys, mask=real, other=0.0)
        values = tl.load(at_keys + KEY_HEADS * WIDTH, mask=real, other=0.0)

        scores = tl.dot(queries, tl.trans(keys), input_precision="ieee") * scale
        if CAPPED:  # tanh
            scores = softcap - 2 * softcap / (1 + tl.exp(tl.minimum(2 * scores / softcap, 40.0)))
        behind = positions[:, None] - places[None, :]
        scores = tl.where((behind >= 0) & (behind < window), scores, -float("inf"))
        higher = tl.maximum(highest, tl.max(scores, 1))
        weights, decay = tl.exp(scores - higher[:, None]), tl.exp(highest - higher)
        highest, total = higher, total * decay + tl.sum(weights, 1)
        sums = tl.dot(
            weights.to(values.dtype), values, sums * decay[:, None], input_precision="ieee"
        )

    tl.store(
        output + (tokens * HEADS + heads)[:, None] * WIDTH + dimensions,
        (sums / total[:, None]).to(output.dtype.element_ty),
        mask=real & (tl.arange(0, VECTORS) < count)[:, None],
    )
