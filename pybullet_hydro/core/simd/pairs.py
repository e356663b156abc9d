"""Two `Lanes` at the cost of one, in single precision, for sums whose own error is far above 1e-7.

Each of the eight lanes holds a pair of numbers. `Pairs` have `+ - *`, also with a plain number, and act on
both alike. They are kept in the ordinary float64 arrays, a pair in the room of each element.
"""

from collections.abc import Callable, Sequence
from typing import Annotated, TypeAlias

import numpy as np
from llvmlite import ir
from numba import types

from pybullet_hydro.core.arrays import Floats, Floats32
from pybullet_hydro.core.compiler.intrinsics import (
    INT,
    broadcast,
    define,
    define_arithmetic,
    row_address,
    shuffle,
    vector_type,
)
from pybullet_hydro.core.simd.lanes import LANES, LANES_TYPE, Lanes

Pairs: TypeAlias = Annotated[Floats32, "Pairs"]


def pair_up(first: Lanes, second: Lanes) -> Pairs:
    return np.column_stack([first, second]).astype(np.float32).ravel()


def firsts(value: Pairs) -> Lanes:
    return value[0::2].astype(np.float64)


def seconds(value: Pairs) -> Lanes:
    return value[1::2].astype(np.float64)


def swapped(value: Pairs) -> Pairs:
    """Exchange the two numbers of each pair."""
    return value.reshape(LANES, 2)[:, ::-1].ravel()


def load_pairs(array: Floats | Floats32, row: int) -> Pairs:
    return array.view(np.float32).reshape(-1)[2 * LANES * row : 2 * LANES * (row + 1)].copy()


def store_pairs(array: Floats, row: int, value: Pairs) -> None:
    array.view(np.float32).reshape(-1)[2 * LANES * row : 2 * LANES * (row + 1)] = value


def splat_pair(array: Floats | Floats32, row: int, index: int) -> Pairs:
    """Return one lane of a stored row, in every lane."""
    return np.tile(array.view(np.float32).reshape(-1, 2)[row * LANES + index], LANES)


def picker(order: Sequence[int]) -> Callable[[Pairs, Pairs], Pairs]:
    """Return a function for kernels that picks these 16 of the 32 numbers in its two arguments."""

    def pick(a: Pairs, b: Pairs) -> Pairs:
        return np.concatenate([a, b])[list(order)]

    define(pick, _KIND, [(type(_KIND), type(_KIND))], lambda b, x, y: _pick(b, x, y, order))
    return pick


# The rest teaches numba the functions above.

_PAIRS, _SINGLES = ir.VectorType(ir.FloatType(), 2 * LANES), ir.VectorType(ir.FloatType(), LANES)
_WORDS = ir.VectorType(ir.IntType(64), LANES)
_KIND = vector_type("Pairs", _PAIRS)


def _pick(builder: ir.IRBuilder, a: ir.Value, b: ir.Value, order: Sequence[int]) -> ir.Value:
    return builder.shuffle_vector(a, b, ir.VectorType(INT, len(order))(list(order)))


def _pair_up(builder: ir.IRBuilder, first: ir.Value, second: ir.Value) -> ir.Value:
    order = [k // 2 + LANES * (k % 2) for k in range(2 * LANES)]
    return _pick(builder, builder.fptrunc(first, _SINGLES), builder.fptrunc(second, _SINGLES), order)


def _half(builder: ir.IRBuilder, value: ir.Value, which: int) -> ir.Value:
    # As whole words, which takes fewer instructions than a shuffle. The first of a pair is the low half.
    words = builder.lshr(builder.bitcast(value, _WORDS), _WORDS([32 * which] * LANES))
    singles = builder.bitcast(builder.trunc(words, ir.VectorType(INT, LANES)), _SINGLES)
    return builder.fpext(singles, LANES_TYPE.vector)


def _splat_pair(builder: ir.IRBuilder, data: ir.Value, row: ir.Value, index: ir.Value) -> ir.Value:
    # Taken for one float64, a pair fills the lanes as it is loaded.
    first = builder.bitcast(row_address(builder, data, row, _PAIRS), ir.DoubleType().as_pointer())
    pair = builder.load(builder.gep(first, [index]), align=4)
    return builder.bitcast(broadcast(builder, pair, LANES_TYPE.vector), _PAIRS)


def _register() -> None:
    own, lanes, array, index = type(_KIND), type(LANES_TYPE), types.Array, types.Integer
    define_arithmetic(_KIND, {"add": "fadd", "sub": "fsub", "mul": "fmul"})
    define(pair_up, _KIND, [(lanes, lanes)], _pair_up)
    define(firsts, LANES_TYPE, [(own,)], lambda b, x: _half(b, x, 0))
    define(seconds, LANES_TYPE, [(own,)], lambda b, x: _half(b, x, 1))
    define(swapped, _KIND, [(own,)], lambda b, x: shuffle(b, x, [k ^ 1 for k in range(2 * LANES)]))
    define(load_pairs, _KIND, [(array, index)], lambda b, a, r: b.load(row_address(b, a, r, _PAIRS), align=4))
    define(
        store_pairs,
        types.none,
        [(array, index, own)],
        lambda b, a, r, x: b.store(x, row_address(b, a, r, _PAIRS), align=4),
    )
    define(splat_pair, _KIND, [(array, index, index)], _splat_pair)


_register()
