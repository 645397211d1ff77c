"""The innermost loop of a matrix product, written in LLVM's own terms.

A tile of sums stays in registers while a panel of weights goes by, a line for each input. numba
vectorises loops by itself, but does not do that, and the speed depends on it.
"""

from typing import Any, NamedTuple

from llvmlite import binding, ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from cotbench.models.local.cpu.lanes import emit_call, emit_fma, emit_spread

_HOST = binding.get_host_cpu_features()
READS_FLOAT16 = _HOST.get("f16c") or binding.get_process_triple().startswith(("aarch64", "arm64"))

# Six rows of two vectors fill 12 of AVX2's 16 registers, and keep AVX-512's units busy too.
ROWS = 6
WORDS = 16 if _HOST.get("avx512f") else 8
PANEL = 2 * WORDS  # outputs

_INDEX, _WORD = ir.IntType(64), ir.IntType(32)
_FLOATS, _WORDS = ir.VectorType(ir.FloatType(), WORDS), ir.VectorType(_WORD, WORDS)
_HALVES = ir.VectorType(ir.HalfType(), WORDS)
_TO_THE_SECOND_CACHE = _WORD(0), _WORD(2), _WORD(1)


class _Strided(NamedTuple):
    start: Any
    gap: Any

    def at(self, builder: Any, line: Any, offset: int = 0) -> Any:
        return builder.gep(self.start, [builder.add(builder.mul(line, self.gap), _INDEX(offset))])


def _load(builder: Any, pointer: Any, kind: Any = _FLOATS) -> Any:
    return builder.load(builder.bitcast(pointer, kind.as_pointer()), align=4)


def _line_of(builder: Any, weights: _Strided, line: Any, held_as: Any) -> list[Any]:
    if held_as == types.float32:
        return [_load(builder, weights.at(builder, line, at)) for at in (0, WORDS)]
    if held_as != types.int32:
        second = WORDS * 16 // held_as.bitwidth
        halves = (_load(builder, weights.at(builder, line, at), _HALVES) for at in (0, second))
        return [builder.fpext(half, _FLOATS) for half in halves]
    words = _load(builder, weights.at(builder, line), _WORDS)
    low = builder.shl(words, _WORDS([16] * WORDS))
    high = builder.and_(words, _WORDS([-1 << 16] * WORDS))
    return [builder.bitcast(half, _FLOATS) for half in (low, high)]


def _emit(
    builder: Any, rows: int, places: list[_Strided], count: Any, adds: Any, *, held_as: Any
) -> None:
    sums, inputs, weights, ahead = places
    homes = [sums.at(builder, _INDEX(row), at) for row in range(rows) for at in (0, WORDS)]
    accumulators = [cgutils.alloca_once_value(builder, _FLOATS([0.0] * WORDS)) for _ in homes]
    with builder.if_then(adds):
        for home, accumulator in zip(homes, accumulators, strict=True):
            builder.store(_load(builder, home), accumulator)
    starts = [inputs.at(builder, _INDEX(row)) for row in range(rows)]
    unrolled = 2 if held_as in (types.int32, types.uint32) else 1
    with cgutils.for_range(builder, builder.sdiv(count, _INDEX(unrolled))) as loop:
        first = builder.mul(loop.index, _INDEX(unrolled))
        for step in range(unrolled):
            line = builder.add(first, _INDEX(step))
            if not step * WORDS % 16:  # One prefetch covers 64 bytes.
                address = builder.bitcast(ahead.at(builder, line), cgutils.voidptr_t)
                emit_call(
                    builder, "llvm.prefetch.p0", ir.VoidType(), address, *_TO_THE_SECOND_CACHE
                )
            halves = _line_of(builder, weights, line, held_as)
            for row, start in enumerate(starts):
                spread = emit_spread(builder, builder.load(builder.gep(start, [line])), WORDS)
                for accumulator, half in zip(accumulators[2 * row :], halves, strict=False):
                    builder.store(
                        emit_fma(builder, spread, half, builder.load(accumulator)), accumulator
                    )
            # This emits nothing, but keeps the compiler from loading ahead and spilling sums.
            builder.asm(ir.FunctionType(ir.VoidType(), []), "", "~{memory}", [], side_effect=True)
    for home, accumulator in zip(homes, accumulators, strict=True):
        builder.store(
            builder.load(accumulator), builder.bitcast(home, _FLOATS.as_pointer()), align=4
        )


@intrinsic
def multiply_tile(
    typing: Any, sums: Any, inputs: Any, weights: Any, ahead: Any, rows: Any, count: Any, adds: Any
) -> Any:
    """Set `rows` x PANEL sums, or add to them, from `count` inputs of each row.

    Each of the first four is an array, where in its memory to start, and the gap between lines.
    `ahead` is fetched into the cache meanwhile, and may lie outside its array. Weights are float32,
    or float16 as int16 or uint32, or bfloat16 as int32, where outputs i and WORDS + i share a word.
    With words of two weights `count` must be even, as they are taken two lines at a time.
    """

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        places = []
        for kind, argument in zip(signature.args[:4], arguments, strict=False):
            array, start, gap = cgutils.unpack_tuple(builder, argument)
            data = context.make_array(kind[0])(context, builder, array).data
            places.append(_Strided(builder.gep(data, [start]), gap))
        for height in range(1, ROWS + 1):
            with builder.if_then(builder.icmp_signed("==", arguments[4], _INDEX(height))):
                _emit(builder, height, places, *arguments[5:], held_as=signature.args[2][0].dtype)

    strided_types = [
        types.Tuple([strided[0], types.intp, types.intp])
        for strided in (sums, inputs, weights, ahead)
    ]
    return types.none(*strided_types, types.intp, types.intp, types.boolean), emit
