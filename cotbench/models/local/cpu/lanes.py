"""A vector of 16 floats for numba, which LLVM maps to whatever SIMD registers the CPU has."""

from math import log
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, register_model
from numpy.polynomial import Chebyshev, Polynomial

LANES = 16
_FLOATS = ir.VectorType(ir.FloatType(), LANES)
_INTEGERS = ir.VectorType(ir.IntType(32), LANES)
_NEGLIGIBLE = -60.0  # A smaller weight adds nothing, and its products would be slow denormals.
# Between -log(2) / 2 and log(2) / 2, this polynomial is within 1.1e-7 of the exponential.
_SERIES = Chebyshev.interpolate(np.exp, 5, [-log(2) / 2, log(2) / 2]).convert(kind=Polynomial).coef
_ROUNDER = 1.5 * 2**23 + 127  # Adding it leaves a float's biased exponent in the lowest bits.


class _Lanes(types.Type):
    pass


_lanes = _Lanes("Lanes")


@register_model(_Lanes)
class _Model(models.PrimitiveModel):
    def __init__(self, manager: Any, numba_type: Any) -> None:
        super().__init__(manager, numba_type, _FLOATS)


def _address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    array = context.make_array(signature.args[0])(context, builder, arguments[0])
    return builder.gep(array.data, [arguments[1]])


def emit_call(builder: Any, name: str, result: Any, *operands: Any) -> Any:
    kind = ir.FunctionType(result, [operand.type for operand in operands])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), operands)


def emit_spread(builder: Any, value: Any, lanes: int = LANES) -> Any:
    word = ir.IntType(32)
    first = builder.insert_element(ir.VectorType(value.type, lanes)(None), value, word(0))
    return builder.shuffle_vector(first, first, ir.VectorType(word, lanes)(None))


def emit_fma(builder: Any, *operands: Any) -> Any:
    kind = operands[0].type
    return emit_call(builder, f"llvm.fmuladd.v{kind.count}f32", kind, *operands)


def _constant(value: float) -> Any:
    return _FLOATS([float(value)] * LANES)


@intrinsic
def load(typing: Any, array: Any, at: Any) -> Any:
    def emit(context: Any, builder: Any, *call: Any) -> Any:
        return builder.load(
            builder.bitcast(_address(context, builder, *call), _FLOATS.as_pointer()), align=4
        )

    return _lanes(array, types.intp), emit


@intrinsic
def store(typing: Any, array: Any, at: Any, lanes: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        address = _address(context, builder, signature, arguments)
        builder.store(arguments[2], builder.bitcast(address, _FLOATS.as_pointer()), align=4)

    return types.none(array, types.intp, _lanes), emit


@intrinsic
def spread(typing: Any, value: Any) -> Any:
    return _lanes(types.float32), lambda _, builder, __, arguments: emit_spread(builder, *arguments)


@intrinsic
def multiply_add(typing: Any, first: Any, second: Any, addend: Any) -> Any:
    return _lanes(_lanes, _lanes, _lanes), lambda _, builder, __, operands: emit_fma(
        builder, *operands
    )


@intrinsic
def larger(typing: Any, first: Any, second: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, operands: Any) -> Any:
        return builder.select(builder.fcmp_ordered(">", *operands), *operands)

    return _lanes(_lanes, _lanes), emit


@intrinsic
def divide(typing: Any, dividend: Any, divisor: Any) -> Any:
    return _lanes(_lanes, _lanes), lambda _, builder, __, operands: builder.fdiv(*operands)


def _folding(combine: Any) -> Any:
    """An intrinsic that folds the lanes into one number, by halves."""

    def emit(context: Any, builder: Any, signature: Any, operands: Any) -> Any:
        (lanes,) = operands
        for half in (8, 4, 2, 1):
            swapped = _INTEGERS([lane ^ half for lane in range(LANES)])
            lanes = combine(builder, lanes, builder.shuffle_vector(lanes, lanes, swapped))
        return builder.extract_element(lanes, ir.IntType(32)(0))

    return intrinsic(lambda typing, lanes: (types.float32(_lanes), emit))


total = _folding(lambda builder, *pair: builder.fadd(*pair))
highest = _folding(lambda builder, *pair: builder.select(builder.fcmp_ordered(">", *pair), *pair))


@intrinsic
def count_positive(typing: Any, lanes: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, operands: Any) -> Any:
        bits = builder.bitcast(
            builder.fcmp_ordered(">", operands[0], _constant(0)), ir.IntType(LANES)
        )
        return builder.zext(builder.ctpop(bits), ir.IntType(64))

    return types.int64(_lanes), emit


@intrinsic
def exp(typing: Any, exponent: Any) -> Any:
    """The exponential of numbers up to 0, computed as 2^n * exp(rest). NaN stays NaN."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        (x,) = arguments
        rounded = emit_fma(builder, x, _constant(1 / log(2)), _constant(_ROUNDER))
        n = builder.fsub(rounded, _constant(_ROUNDER))
        rest = emit_fma(builder, n, _constant(-log(2)), x)
        series = _constant(_SERIES[-1])
        for coefficient in _SERIES[-2::-1]:
            series = emit_fma(builder, series, rest, _constant(coefficient))
        bits = builder.shl(builder.bitcast(rounded, _INTEGERS), _INTEGERS([23] * LANES))
        value = builder.fmul(series, builder.bitcast(bits, _FLOATS))
        return builder.select(
            builder.fcmp_ordered("<", x, _constant(_NEGLIGIBLE)), _constant(0), value
        )

    return _lanes(_lanes), emit
