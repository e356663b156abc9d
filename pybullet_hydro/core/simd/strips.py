"""As much of a row of `Lanes` as one register holds: all of it with AVX-512, and else half.

A loop with many running sums goes strip by strip, or they would not fit the registers. Strips have the
arithmetic of `Lanes`. Their width changes only the order in which a sum is added.
"""

from typing import Annotated, TypeAlias

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.codegen import get_host_cpu_features

from pybullet_hydro.core.arrays import Floats
from pybullet_hydro.core.compiler.intrinsics import define, row_address
from pybullet_hydro.core.compiler.jit import inline
from pybullet_hydro.core.simd.lanes import LANES, LANES_TYPE, Lanes, Lanes3, float_vector

STRIPS = 1 if "+avx512f" in get_host_cpu_features() else 2
_WIDTH = LANES // STRIPS
Strip: TypeAlias = Annotated[Floats, "Strip"]
Strip3: TypeAlias = tuple[Strip, Strip, Strip]


def uniform(value: float) -> Strip:
    return np.full(_WIDTH, value, np.float64)


def take(array: Floats, row: int, strip: int) -> Strip:
    """Return a strip of what `load` would."""
    return array.reshape(-1, STRIPS, _WIDTH)[row, strip].copy()


def put(array: Floats, row: int, strip: int, value: Strip) -> None:
    array.reshape(-1, STRIPS, _WIDTH)[row, strip] = value


def strip_of(value: Lanes, strip: int) -> Strip:
    return value.reshape(STRIPS, _WIDTH)[strip]


@inline
def take3(array: Floats, strip: int) -> Strip3:
    return take(array, 0, strip), take(array, 1, strip), take(array, 2, strip)


@inline
def take6(array: Floats, strip: int) -> tuple[Strip3, Strip3]:
    return take3(array, strip), (take(array, 3, strip), take(array, 4, strip), take(array, 5, strip))


@inline
def put_strips(array: Floats, strip: int, value: Strip3) -> None:
    put(array, 0, strip, value[0])
    put(array, 1, strip, value[1])
    put(array, 2, strip, value[2])


@inline
def strips_of(value: Lanes3, strip: int) -> Strip3:
    return strip_of(value[0], strip), strip_of(value[1], strip), strip_of(value[2], strip)


@inline
def zeros3() -> Strip3:
    return uniform(0.0), uniform(0.0), uniform(0.0)


@inline
def zeros6() -> tuple[Strip3, Strip3]:
    return zeros3(), zeros3()


# The rest teaches numba the functions above.

_STRIP = ir.VectorType(ir.DoubleType(), _WIDTH)


def _address(builder: ir.IRBuilder, data: ir.Value, row: ir.Value, strip: ir.Value) -> ir.Value:
    return row_address(builder, data, builder.add(builder.mul(row, row.type(STRIPS)), strip), _STRIP)


def _strip_of(builder: ir.IRBuilder, value: ir.Value, strip: ir.Value) -> ir.Value:
    return builder.load(row_address(builder, cgutils.alloca_once_value(builder, value), strip, _STRIP))


def _register() -> None:
    kind, array, index = float_vector("Strip", _WIDTH), types.Array, types.Integer
    define(uniform, kind, [(types.Number,)], lambda b, x: x)
    define(take, kind, [(array, index, index)], lambda b, *place: b.load(_address(b, *place), align=8))
    define(
        put,
        types.none,
        [(array, index, index, type(kind))],
        lambda b, a, r, s, x: b.store(x, _address(b, a, r, s), align=8),
    )
    define(strip_of, kind, [(type(LANES_TYPE), index)], _strip_of)


_register()
