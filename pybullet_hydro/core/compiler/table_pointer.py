"""Hands a named tuple of arrays to compiled code as one pointer.

numba takes a microsecond to unwrap twenty arrays, and copies them into every inner call. Through a list
of their addresses, a kernel reads `tables.name` just as it would from the tuple.
"""

import functools
import operator
from collections.abc import Callable
from typing import Any, TypeVar

import numba
import numpy as np
from llvmlite import ir
from numba import types
from numba.core.typing.templates import AttributeTemplate
from numba.extending import infer_getattr, lower_getattr_generic, models, register_model

from pybullet_hydro.core.compiler.intrinsics import NAMED_TYPES, Context, contiguous_array, define
from pybullet_hydro.core.compiler.signatures import field_types

Arrays = TypeVar("Arrays", bound=tuple[np.ndarray, ...])
_WORD = ir.IntType(64)
_WORDS = 3  # For each array: its address, and its length along each of up to two axes.
_are_equal = functools.cache(operator.eq)  # NumPy compares two records' types field by field.


class TablePointer:
    """Pass its `handle` to an entry. That is valid only while this lives."""

    def __init__(self, tables: tuple[np.ndarray, ...]) -> None:
        for array, layout in zip(tables, _layouts(type(tables)).values(), strict=True):
            if not _are_equal((array.dtype, array.ndim), layout) or not array.flags.c_contiguous:
                raise TypeError("A table is not laid out as the kernels expect.")
        self._tables = tables
        self._words = np.array([(each.ctypes.data, *each.shape, 0)[:_WORDS] for each in tables], np.int64)
        self.handle: Any = tables if numba.config.DISABLE_JIT else self._words.ctypes.data


def table_accessor(named_tuple: type[Arrays]) -> Callable[[int], Arrays]:
    """Return the function with which a kernel turns a handle into the tables that this class declares."""

    def tables_at(handle: Any) -> Arrays:
        return handle

    kind = NAMED_TYPES[named_tuple] = _TablesType(named_tuple)
    define(tables_at, kind, [(types.Integer,)], lambda b, handle: b.inttoptr(handle, _WORD.as_pointer()))
    return tables_at


@functools.cache
def _layouts(named_tuple: type) -> dict[str, tuple[np.dtype, int]]:
    return {
        name: (
            each.dtype.dtype if isinstance(each.dtype, types.Record) else np.dtype(str(each.dtype)),
            each.ndim,
        )
        for name, each in field_types(named_tuple).items()
    }


class _TablesType(types.Type):
    def __init__(self, named_tuple: type) -> None:
        super().__init__(f"{named_tuple.__module__}.{named_tuple.__name__}")
        self.named_tuple = named_tuple


register_model(_TablesType)(lambda manager, kind: models.PrimitiveModel(manager, kind, _WORD.as_pointer()))


@infer_getattr
class _Fields(AttributeTemplate):
    key = _TablesType

    def generic_resolve(self, kind: _TablesType, name: str) -> types.Array | None:
        return field_types(kind.named_tuple).get(name)


@lower_getattr_generic(_TablesType)
def _read_field(
    context: Context, builder: ir.IRBuilder, kind: _TablesType, words: ir.Value, name: str
) -> ir.Value:
    layouts = _layouts(kind.named_tuple)

    def word(index: int) -> ir.Value:
        value = builder.load(builder.gep(words, [_WORD(_WORDS * list(layouts).index(name) + index)]))
        value.set_metadata("invariant.load", builder.module.add_metadata([]))
        return value

    array = field_types(kind.named_tuple)[name]
    shape = [word(1 + axis) for axis in range(array.ndim)]
    return contiguous_array(context, builder, array, builder.inttoptr(word(0), _WORD.as_pointer()), shape)
