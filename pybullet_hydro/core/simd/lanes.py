"""Eight floats that one vector instruction handles at once.

Kernels treat a `Lanes` value like a float: `+ - * /` and `abs` work, also with a plain number on
either side, and a comparison gives a mask for `&`, `|`, `~`, `where` and `any_lane`. LLVM maps them on
whatever vector unit the machine has, so no loop depends on the auto-vectoriser. With the compiler off,
the NumPy bodies below run instead.
"""

import operator
from collections.abc import Callable
from typing import Annotated, Any, TypeAlias

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numpy.typing import NDArray

from pybullet_hydro.core.arrays import Floats, Ints
from pybullet_hydro.core.compiler.intrinsics import (
    INT,
    define,
    define_arithmetic,
    row_address,
    shuffle,
    vector_type,
)
from pybullet_hydro.core.compiler.jit import inline

LANES = 8
Lanes: TypeAlias = Annotated[Floats, "Lanes"]
Mask: TypeAlias = NDArray[np.bool_]
Lanes3: TypeAlias = tuple[Lanes, Lanes, Lanes]


def splat(value: float) -> Lanes:
    """Return `value` in every lane."""
    return np.full(LANES, value, np.float64)


def load(array: Floats, row: int) -> Lanes:
    """Return the `row`-th group of eight in a contiguous float64 array of any shape."""
    return array.reshape(-1)[row * LANES : (row + 1) * LANES].copy()


def store(array: Floats, row: int, value: Lanes) -> None:
    array.reshape(-1)[row * LANES : (row + 1) * LANES] = value


def gather(array: Floats, indices: Ints, row: int) -> Lanes:
    """Return the elements of `array`, taken flat, at the `row`-th eight of the int64 `indices`."""
    return array.reshape(-1)[indices.reshape(-1, LANES)[row]]


def lane(value: Lanes, index: int) -> float:
    return value[index]


def with_lane(value: Lanes, index: int, element: float) -> Lanes:
    """Return `value` with one lane replaced: the way to build lanes from scalar look-ups."""
    return np.where(np.arange(LANES) == index, element, value)


def where(mask: Mask, chosen: Lanes | float, other: Lanes | float) -> Lanes:
    return np.where(mask, chosen, other)


def any_lane(mask: Mask) -> bool:
    return bool(np.any(mask))


def total(value: Lanes) -> float:
    return np.sum(value)


def neighbour_sums(a: Lanes, b: Lanes) -> Lanes:
    """Return the sums of lanes 0 and 1, of 2 and 3, and so on: four of `a`, and then four of `b`."""
    both = np.concatenate([a, b])
    return both[0::2] + both[1::2]


def highest(value: Lanes) -> float:
    return np.max(value)


def sqrt(value: Lanes) -> Lanes:
    return np.sqrt(value)


def nearest_integer(value: Lanes) -> Lanes:
    return np.rint(value)


def power_of_two(exponent: Lanes) -> Lanes:
    """Return 2 ** exponent, for whole exponents from -1022 to 1023."""
    return np.exp2(exponent)


@inline
def maximum(a: Lanes, b: Lanes | float) -> Lanes:
    return where(a > b, a, b)


@inline
def minimum(a: Lanes, b: Lanes | float) -> Lanes:
    return where(a < b, a, b)


@inline
def load3(array: Floats) -> Lanes3:
    """Return the rows of a (3, LANES) array."""
    return load(array, 0), load(array, 1), load(array, 2)


@inline
def store3(array: Floats, value: Lanes3) -> None:
    store(array, 0, value[0])
    store(array, 1, value[1])
    store(array, 2, value[2])


@inline
def splat3(value: tuple[float, float, float]) -> Lanes3:
    return splat(value[0]), splat(value[1]), splat(value[2])


@inline
def lane3(value: Lanes3, index: int) -> tuple[float, float, float]:
    return lane(value[0], index), lane(value[1], index), lane(value[2], index)


@inline
def total3(value: Lanes3) -> tuple[float, float, float]:
    return total(value[0]), total(value[1]), total(value[2])


@inline
def row_totals(array: Floats, row: int) -> Lanes:
    """Return the `total` of each of eight rows, from this one on."""
    return neighbour_sums(_half_totals(array, row), _half_totals(array, row + 4))


@inline
def _half_totals(array: Floats, row: int) -> Lanes:
    first = neighbour_sums(load(array, row), load(array, row + 1))
    return neighbour_sums(first, neighbour_sums(load(array, row + 2), load(array, row + 3)))


@inline
def where3(mask: Mask, chosen: Lanes3, other: Lanes3) -> Lanes3:
    return (
        where(mask, chosen[0], other[0]),
        where(mask, chosen[1], other[1]),
        where(mask, chosen[2], other[2]),
    )


# The rest teaches numba the functions above.

_FLOATS = ir.VectorType(ir.DoubleType(), LANES)
_INTEGERS = ir.VectorType(ir.IntType(64), LANES)


def _gather(builder: ir.IRBuilder, data: ir.Value, indices: ir.Value, row: ir.Value) -> ir.Value:
    # Eight plain loads: as quick as the gather instruction, which some processors run in microcode.
    value, start = _FLOATS(ir.Undefined), builder.mul(row, row.type(LANES))
    for k in range(LANES):
        index = builder.load(builder.gep(indices, [builder.add(start, row.type(k))]))
        value = builder.insert_element(value, builder.load(builder.gep(data, [index])), INT(k))
    return value


def _reduce(combine: Callable[..., Any]) -> Callable[..., Any]:
    def emit(builder: ir.IRBuilder, value: ir.Value) -> ir.Value:
        while (count := value.type.count) > 1:
            low, high = list(range(count // 2)), list(range(count // 2, count))
            value = combine(builder, shuffle(builder, value, low), shuffle(builder, value, high))
        return builder.extract_element(value, INT(0))

    return emit


def _neighbour_sums(builder: ir.IRBuilder, a: ir.Value, b: ir.Value) -> ir.Value:
    even, odd = (ir.VectorType(INT, LANES)(list(range(first, 2 * LANES, 2))) for first in (0, 1))
    return builder.fadd(builder.shuffle_vector(a, b, even), builder.shuffle_vector(a, b, odd))


def _llvm(name: str) -> Callable[..., Any]:
    def emit(builder: ir.IRBuilder, value: ir.Value) -> ir.Value:
        kind, full_name = ir.FunctionType(value.type, [value.type]), f"llvm.{name}.v{value.type.count}f64"
        return builder.call(cgutils.get_or_insert_function(builder.module, kind, full_name), [value])

    return emit


def _power_of_two(builder: ir.IRBuilder, exponent: ir.Value) -> ir.Value:
    # Adding 2^52 leaves the biased exponent in the low bits, from where it is shifted into place.
    biased = builder.bitcast(builder.fadd(exponent, _FLOATS([2.0**52 + 1023.0] * LANES)), _INTEGERS)
    return builder.bitcast(builder.shl(biased, _INTEGERS([52] * LANES)), _FLOATS)


def float_vector(name: str, width: int) -> Any:
    """Return a new type of this many floats, with arithmetic, masks and reductions."""
    bits, word = ir.VectorType(ir.IntType(1), width), ir.IntType(width)
    kind, mask = vector_type(name, ir.VectorType(ir.DoubleType(), width)), vector_type(f"{name}Mask", bits)
    one, flags = [(type(kind),)], type(mask)
    pairs = define_arithmetic(kind, {"add": "fadd", "sub": "fsub", "mul": "fmul", "truediv": "fdiv"})
    for each, symbol in {"lt": "<", "le": "<=", "gt": ">", "ge": ">="}.items():
        define(getattr(operator, each), mask, pairs, lambda b, x, y, s=symbol: b.fcmp_ordered(s, x, y))
    for each in ("and_", "or_", "xor"):
        define(getattr(operator, each), mask, [(flags, flags)], lambda b, x, y, n=each: getattr(b, n)(x, y))
    define(operator.invert, mask, [(flags,)], lambda b, x: b.xor(x, bits([1] * width)))
    define(abs, kind, one, _llvm("fabs"))
    define(sqrt, kind, one, _llvm("sqrt"))
    choices = [(flags, *pair) for pair in [*pairs, (types.Number, types.Number)]]
    define(where, kind, choices, lambda b, m, x, y: b.select(m, x, y))
    define(
        any_lane, types.boolean, [(flags,)], lambda b, m: b.icmp_unsigned("!=", b.bitcast(m, word), word(0))
    )
    define(total, types.float64, one, _reduce(lambda b, x, y: b.fadd(x, y)))
    define(highest, types.float64, one, _reduce(lambda b, x, y: b.select(b.fcmp_ordered(">", x, y), x, y)))
    return kind


LANES_TYPE = float_vector("Lanes", LANES)


def _register() -> None:
    lanes, array, index, number = type(LANES_TYPE), types.Array, types.Integer, types.Number
    define(nearest_integer, LANES_TYPE, [(lanes,)], _llvm("rint"))
    define(power_of_two, LANES_TYPE, [(lanes,)], _power_of_two)
    define(splat, LANES_TYPE, [(number,)], lambda b, x: x)
    define(load, LANES_TYPE, [(array, index)], lambda b, a, r: b.load(row_address(b, a, r, _FLOATS), align=8))
    define(
        store,
        types.none,
        [(array, index, lanes)],
        lambda b, a, r, x: b.store(x, row_address(b, a, r, _FLOATS), align=8),
    )
    define(neighbour_sums, LANES_TYPE, [(lanes, lanes)], _neighbour_sums)
    define(gather, LANES_TYPE, [(array, array, index)], _gather)
    define(lane, types.float64, [(lanes, index)], lambda b, x, k: b.extract_element(x, k))
    define(
        with_lane,
        LANES_TYPE,
        [(lanes, index, number)],
        lambda b, x, k, y: b.insert_element(x, b.extract_element(y, INT(0)), k),
    )


_register()
