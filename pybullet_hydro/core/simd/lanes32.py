"""`Lanes` in single precision, at half the cost, for sums whose own error is far above 1e-7.

They have `+ - *`, also with a plain number. They are kept in the ordinary float64 arrays, two rows of them
in the room of one row of `Lanes`.
"""

from typing import Annotated, TypeAlias

import numpy as np
from llvmlite import ir
from numba import types

from pybullet_hydro.core.arrays import Floats, Floats32
from pybullet_hydro.core.compiler.intrinsics import (
    broadcast,
    define,
    define_arithmetic,
    row_address,
    vector_type,
)
from pybullet_hydro.core.simd.lanes import LANES, LANES_TYPE, Lanes

Singles: TypeAlias = Annotated[Floats32, "Singles"]


def narrow(value: Lanes) -> Singles:
    return value.astype(np.float32)


def widen(value: Singles) -> Lanes:
    return value.astype(np.float64)


def load_singles(array: Floats, row: int) -> Singles:
    return array.view(np.float32).reshape(-1, LANES)[row].copy()


def store_singles(array: Floats, row: int, value: Singles) -> None:
    array.view(np.float32).reshape(-1, LANES)[row] = value


def splat_single(array: Floats | Floats32, row: int, index: int) -> Singles:
    """Return one lane of a stored row, in every lane."""
    return np.full(LANES, array.view(np.float32).flat[row * LANES + index])


# The rest teaches numba the functions above.

_SINGLES = ir.VectorType(ir.FloatType(), LANES)


def _splat_single(builder: ir.IRBuilder, data: ir.Value, row: ir.Value, index: ir.Value) -> ir.Value:
    first = builder.bitcast(row_address(builder, data, row, _SINGLES), _SINGLES.element.as_pointer())
    return broadcast(builder, builder.load(builder.gep(first, [index])), _SINGLES)


def _register() -> None:
    kind, array, index = vector_type("Singles", _SINGLES), types.Array, types.Integer
    define_arithmetic(kind, {"add": "fadd", "sub": "fsub", "mul": "fmul"})
    define(narrow, kind, [(type(LANES_TYPE),)], lambda b, x: b.fptrunc(x, _SINGLES))
    define(widen, LANES_TYPE, [(type(kind),)], lambda b, x: b.fpext(x, LANES_TYPE.vector))
    define(
        load_singles, kind, [(array, index)], lambda b, a, r: b.load(row_address(b, a, r, _SINGLES), align=4)
    )
    define(
        store_singles,
        types.none,
        [(array, index, type(kind))],
        lambda b, a, r, x: b.store(x, row_address(b, a, r, _SINGLES), align=4),
    )
    define(splat_single, kind, [(array, index, index)], _splat_single)


_register()
