"""Lets other threads run Python during part of a kernel.

numba can do so only for a whole entry. But a brief step should keep the lock, since to get it back from a
busy thread takes 5 ms.
"""

from llvmlite import ir
from numba import types
from numba.core import cgutils

from pybullet_hydro.core.compiler.intrinsics import define

_WORD = ir.IntType(64)


def release_gil() -> int:
    """Return the thread's state, for `acquire_gil`. With the compiler off, neither does anything."""
    return 0


def acquire_gil(state: int) -> None:
    pass


def _call(builder: ir.IRBuilder, name: str, result: ir.Type, *arguments: ir.Value) -> ir.Value:
    kind = ir.FunctionType(result, [each.type for each in arguments])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), arguments)


define(
    release_gil,
    types.int64,
    [()],
    lambda b: b.ptrtoint(_call(b, "PyEval_SaveThread", cgutils.voidptr_t), _WORD),
)
define(
    acquire_gil,
    types.none,
    [(types.Integer,)],
    lambda b, state: _call(b, "PyEval_RestoreThread", ir.VoidType(), b.inttoptr(state, cgutils.voidptr_t)),
)
