"""A layer's small steps in float32 on a CPU, each in one pass, compiled by numba.

torch takes five to seven operations for each, which would be a third of a step with few rows.
"""

from typing import Any

import numpy as np
import torch
from numba import njit, prange
from torch import Tensor
from torch.nn.functional import pad

from cotbench.models.local.cpu import lanes
from cotbench.models.local.cpu.lanes import LANES, load, multiply_add, spread, store
from cotbench.models.local.cpu.memory import unwritten
from cotbench.models.local.cpu.threads import ONE_AT_A_TIME, thread_count

_STRETCH = 1024


def rms_norm(rows: Tensor, gain: Any, epsilon: float) -> Tensor:
    output = unwritten(*rows.shape)
    _rms_norm(rows.numpy(), gain, epsilon, output.numpy())
    return output


def norm_heads(projected: Tensor, heads: slice, gain: Any, epsilon: float) -> None:
    """Normalise the given heads in place. `gain` spans one head, or all of them."""
    width = projected.shape[2]
    span = heads.start * width, heads.stop * width
    _norm_spans(projected.flatten(1).numpy(), *span, gain, epsilon)


def rotate(projected: Tensor, heads: int, cosines: Tensor, sines: Tensor) -> None:
    """Apply the rotary positions to the first `heads` heads, in place."""
    _rotate(projected.numpy(), heads, cosines.numpy(), sines.numpy())


def activate(wide: Tensor, form: tuple[float, float], gated: bool) -> tuple[Tensor, Tensor]:
    """Give x * sigmoid(a * x + b * x ** 3), and how many of each row's are above zero.

    `form` holds a and b. With `gated`, x is a row's first half, and the result is multiplied by
    its second.
    """
    rows, width = wide.shape[0], wide.shape[1] // (1 + gated)
    if spare := -width % LANES:
        padded = pad(wide.view(rows, -1, width), (0, spare)).flatten(1)
        output, active = activate(padded, form, gated)
        return output[:, :width].contiguous(), active
    output, active = unwritten(rows, width), unwritten(rows)
    with ONE_AT_A_TIME:
        thread_count()
        _activate(wide.numpy(), *form, output.numpy(), active.numpy())
    return output, active


def normaliser_and_entropy(logits: Tensor, highest: Tensor) -> Tensor:
    """Give the two as columns. `highest` has each row's highest logit."""
    if spare := -logits.shape[1] % LANES:
        logits = pad(logits, (0, spare), value=-np.inf)
    output = unwritten(len(logits), 2)
    with ONE_AT_A_TIME:
        thread_count()
        _normalisers(
            logits.contiguous().numpy(), highest.flatten().contiguous().numpy(), output.numpy()
        )
    return output


def sample(logits: Tensor, temperatures: Tensor, quantiles: Tensor) -> Tensor:
    """Give the token at each row's quantile of its tempered distribution."""
    tokens = torch.empty(len(logits), dtype=torch.int64)
    padded = pad(logits, (0, -logits.shape[1] % _STRETCH), value=-np.inf)
    with ONE_AT_A_TIME:
        thread_count()
        _sample(padded.numpy(), temperatures.numpy(), quantiles.numpy(), tokens.numpy())
    return tokens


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
def _activate(wide: Any, linear: float, cubic: float, output: Any, active: Any) -> None:
    width, stride = output.shape[1], wide.shape[1]
    for index in prange(len(wide)):
        row, zero, one, minus_one = np.int64(index), spread(0), spread(1), spread(-1)
        count = 0
        for at in range(0, width, LANES):
            gate = load(wide, row * stride + at)
            above = lanes.larger(zero, gate)
            below = multiply_add(above, minus_one, gate)
            exponent = multiply_add(above, minus_one, below)  # This is -|gate|.
            if cubic:
                slope = multiply_add(multiply_add(gate, gate, zero), spread(cubic), spread(linear))
                exponent = multiply_add(exponent, slope, zero)
            small = lanes.exp(exponent)
            neurons = lanes.divide(multiply_add(below, small, above), multiply_add(small, one, one))
            count += lanes.count_positive(neurons)
            if stride > width:
                neurons = multiply_add(neurons, load(wide, row * stride + width + at), zero)
            store(output, row * width + at, neurons)
        active[row] = count


@njit(parallel=True, nogil=True, cache=True, error_model="numpy")
def _normalisers(logits: Any, highest: Any, output: Any) -> None:
    width = logits.shape[1]
    for index in prange(len(logits)):
        row, one, floor = np.int64(index), spread(1), spread(-80)
        total = moment = 0.0
        # Sums in float32 would lose the many small weights of a large vocabulary.
        for start in range(row * width, (row + 1) * width, _STRETCH):
            totals = moments = spread(0)
            for at in range(start, min(start + _STRETCH, (row + 1) * width), LANES):
                shifted = multiply_add(load(logits, at), one, spread(-highest[row]))
                weights = lanes.exp(shifted)
                totals = multiply_add(weights, one, totals)
                moments = multiply_add(weights, lanes.larger(floor, shifted), moments)
            total += lanes.total(totals)
            moment += lanes.total(moments)
        output[row, 0], output[row, 1] = (
            np.log(total) + highest[row],
            np.log(total) - moment / total,
        )


@njit(parallel=True, nogil=True, cache=True, error_model="numpy")
def _sample(logits: Any, temperatures: Any, quantiles: Any, tokens: Any) -> None:
    """It finds the stretch that holds the quantile, and then the token. The logits are lost."""
    for row in prange(len(logits)):
        weights, one, top = logits[row], spread(1), spread(-np.inf)
        for at in range(0, len(weights), LANES):
            top = lanes.larger(top, load(weights, at))
        shift, cooling = spread(-lanes.highest(top)), spread(1 / temperatures[row])
        before = np.zeros(len(weights) // _STRETCH + 1)
        for stretch in range(len(before) - 1):
            sums = spread(0)
            for at in range(stretch * _STRETCH, (stretch + 1) * _STRETCH, LANES):
                shifted = multiply_add(load(weights, at), one, shift)
                store(weights, at, lanes.exp(multiply_add(shifted, cooling, spread(0))))
                sums = multiply_add(load(weights, at), one, sums)
            before[stretch + 1] = before[stretch] + lanes.total(sums)
        wanted = before[-1] * quantiles[row]
        stretch = min(max(np.searchsorted(before, wanted) - 1, 0), len(before) - 2)
        left, tokens[row] = wanted - before[stretch], 0
        for at in range(stretch * _STRETCH, (stretch + 1) * _STRETCH):
            if weights[at] > 0:
                left, tokens[row] = left - weights[at], at
                if left <= 0:
                    break
