"""A layer's small steps in float32 on a CPU, each in one pass, compiled by numba.

torch takes five to seven operations for each, which would be a third of a step with few rows.
"""

from typing import Any

import numpy as np
from numba import njit, prange
from torch import Tensor

from cotbench.models.local.cpu import lanes
from cotbench.models.local.cpu.lanes import LANES, load, multiply_add, spread, store
from cotbench.models.local.cpu.memory import unwritten
from cotbench.models.local.cpu.threads import ONE_AT_A_TIME, thread_count


def rms_norm(rows: Tensor, gain: Tensor, epsilon: float) -> Tensor:
    output = unwritten(*rows.shape)
    _rms_norm(rows.numpy(), gain.numpy(), epsilon, output.numpy())
    return output


def norm_heads(projected: Tensor, heads: slice, gain: Tensor, epsilon: float) -> None:
    """Normalise the given heads in place. `gain` spans one head, or all of them."""
    width = projected.shape[2]
    span = heads.start * width, heads.stop * width
    _norm_spans(projected.flatten(1).numpy(), *span, gain.numpy(), epsilon)


def rotate(projected: Tensor, heads: int, cosines: Tensor, sines: Tensor) -> None:
    """Apply the rotary positions to the first `heads` heads, in place."""
    _rotate(projected.numpy(), heads, cosines.numpy(), sines.numpy())


def gate_by_silu(wide: Tensor) -> tuple[Tensor, Tensor]:
    """SiLU of each row's first half times its second, and how many of those neurons are active.

    The length of a half is a multiple of LANES.
    """
    rows, width = wide.shape
    output, active = unwritten(rows, width // 2), unwritten(rows)
    with ONE_AT_A_TIME:
        thread_count()
        _gate_by_silu(wide.numpy(), output.numpy(), active.numpy())
    return output, active


@njit(_nrt=False, fastmath={"reassoc", "contract"}, error_model="numpy")
def _normalise(source: Any, gain: Any, epsilon: float, target: Any) -> None:
    squares = np.float32(0)
    for at in range(len(gain)):
        squares += source[at] * source[at]
    factor = np.float32(1 / np.sqrt(squares / len(gain) + epsilon))
    for at in range(len(gain)):
        target[at] = source[at] * factor * gain[at]


@njit(nogil=True, cache=True, _nrt=False)
def _rms_norm(rows: Any, gain: Any, epsilon: float, output: Any) -> None:
    for row in range(len(rows)):
        _normalise(rows[row], gain, epsilon, output[row])


@njit(nogil=True, cache=True, _nrt=False)
def _norm_spans(rows: Any, start: int, stop: int, gain: Any, epsilon: float) -> None:
    for row in range(len(rows)):
        for at in range(start, stop, len(gain)):
            _normalise(rows[row, at:], gain, epsilon, rows[row, at:])


@njit(nogil=True, cache=True, _nrt=False)
def _rotate(projected: Any, heads: int, cosines: Any, sines: Any) -> None:
    half = cosines.shape[2] // 2
    for token in range(len(projected)):
        cosine, sine = cosines[token, 0], sines[token, 0, half:]
        for head in range(heads):
            first, second = projected[token, head], projected[token, head, half:]
            for at in range(half):
                x, y = first[at], second[at]
                first[at], second[at] = x * cosine[at] - y * sine[at], y * cosine[at] + x * sine[at]


@njit(parallel=True, nogil=True, cache=True)
def _gate_by_silu(wide: Any, output: Any, active: Any) -> None:
    width = output.shape[1]
    for index in prange(len(wide)):
        row, zero, one, minus_one = np.int64(index), spread(0), spread(1), spread(-1)
        count = 0
        for at in range(0, width, LANES):
            gate = load(wide, 2 * row * width + at)
            above = lanes.larger(zero, gate)
            below = multiply_add(above, minus_one, gate)
            small = lanes.exp(multiply_add(above, minus_one, below))  # This is exp(-|gate|).
            neurons = lanes.divide(multiply_add(below, small, above), multiply_add(small, one, one))
            values = load(wide, (2 * row + 1) * width + at)
            store(output, row * width + at, multiply_add(neurons, values, zero))
            count += lanes.count_positive(neurons)
        active[row] = count
