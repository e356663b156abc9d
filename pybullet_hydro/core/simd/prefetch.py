"""Asks the processor for memory before it is needed. That is only a hint, so no result depends on it."""

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils

from pybullet_hydro.core.compiler.intrinsics import INT, define
from pybullet_hydro.core.compiler.jit import inline
from pybullet_hydro.core.compiler.records import CACHE_LINE

_BYTES = ir.IntType(8).as_pointer()
_TO_READ, _KEEP_IN_SECOND_LEVEL, _AS_DATA = INT(0), INT(2), INT(1)


def prefetch_line(array: np.ndarray, byte: int) -> None:
    """Fetch the cache line that holds this byte of a contiguous array."""


@inline
def prefetch(rows: np.ndarray, most_lines: int) -> None:
    """Fetch the start of a table."""
    for line in range(min(len(rows) * rows.itemsize // CACHE_LINE, most_lines)):
        prefetch_line(rows, line * CACHE_LINE)


def _prefetch_line(builder: ir.IRBuilder, data: ir.Value, byte: ir.Value) -> None:
    kind = ir.FunctionType(ir.VoidType(), [_BYTES, INT, INT, INT])
    function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
    address = builder.gep(builder.bitcast(data, _BYTES), [byte])
    builder.call(function, [address, _TO_READ, _KEEP_IN_SECOND_LEVEL, _AS_DATA])


define(prefetch_line, types.none, [(types.Array, types.Integer)], _prefetch_line)
