"""`Lanes` in single precision, at half the cost, for sums whose own error is far above 1e-7.

They have `+ - *`, also with a plain number. They are kept in the ordinary float64 arrays, two rows of them
in the room of one row of `Lanes`.
"""

from typing import Any, TypeAlias

import numpy as np
from llvmlite import ir
from numba import types

from pybullet_hydro.core.compiler.intrinsics import (
    broadcast,
    define,
    define_arithmetic,
    row_address,
    vector_type,
)
from pybullet_hydro.core.simd.lanes import LANES, LANES_TYPE, Lanes, load, store

Singles: TypeAlias = Any


def narrow(value: Lanes) -> Singles:
    return value.astype(np.float32)


def widen(value: Singles) -> Lanes:
    return value.astype(np.float64)


def load_singles(array: Any, row: int) -> Singles:
    return load(array.view(np.float32), row)


def store_singles(array: Any, row: int, value: Singles) -> None:
    store(array.view(np.float32), row, value)


def splat_single(array: Any, row: int, index: int) -> Singles:
    """Return one lane of a stored row, in every lane."""
    return np.full(LANES, array.view(np.float32).flat[row * LANES + index])


# The rest teaches numba the functions above.

_SINGLES = ir.VectorType(ir.FloatType(), LANES)


def _splat_single(builder: Any, data: Any, row: Any, index: Any) -> Any:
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
