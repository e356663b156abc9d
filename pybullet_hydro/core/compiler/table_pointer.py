"""Hands a named tuple of arrays to compiled code as one pointer.

numba takes a microsecond to unwrap twenty arrays, and copies them into every inner call. Through a directory
of their addresses, a kernel reads `tables.name` just as it would from the tuple.
"""

from collections.abc import Callable
from typing import Any, Generic, TypeVar

import numba
import numpy as np
from llvmlite import ir
from numba import types
from numba.core.typing.templates import AttributeTemplate
from numba.extending import infer_getattr, lower_getattr_generic, models, register_model

from pybullet_hydro.core.compiler.intrinsics import define

Tables = TypeVar("Tables", bound=tuple[Any, ...])
_WORD = ir.IntType(64)
_WORDS = 3  # For each array: its address, and its length along each of up to two axes.


class TablePointer(Generic[Tables]):
    """Pass its `handle` to an entry. That is valid only while this lives."""

    def __init__(self, tables: Tables, example: Tables) -> None:
        for array, like in zip(tables, example, strict=True):
            if array.dtype != like.dtype or array.ndim != like.ndim or not array.flags.c_contiguous:
                raise TypeError("A table is not laid out as the kernels expect.")
        self._tables = tables
        self._words = np.array([(each.ctypes.data, *each.shape, 0)[:_WORDS] for each in tables], np.int64)
        self.handle: Any = tables if numba.config.DISABLE_JIT else self._words.ctypes.data


def table_accessor(example: Tables) -> Callable[[Any], Tables]:
    """Return the function with which a kernel turns a handle into tables of the kinds in `example`."""

    def tables_at(handle: Any) -> Tables:
        return handle

    kind = _TablesType(example)
    define(tables_at, kind, [(types.Integer,)], lambda b, handle: b.inttoptr(handle, _WORD.as_pointer()))
    return tables_at


class _TablesType(types.Type):
    def __init__(self, example: Any) -> None:
        super().__init__(type(example).__name__)
        self.example = example

    def kind_of(self, name: str) -> Any:
        return numba.typeof(getattr(self.example, name))


register_model(_TablesType)(lambda manager, kind: models.PrimitiveModel(manager, kind, _WORD.as_pointer()))


@infer_getattr
class _Fields(AttributeTemplate):
    key = _TablesType

    def generic_resolve(self, kind: _TablesType, name: str) -> Any:
        return kind.kind_of(name) if name in kind.example._fields else None


@lower_getattr_generic(_TablesType)
def _read_field(context: Any, builder: Any, kind: _TablesType, words: Any, name: str) -> Any:
    def word(index: int) -> Any:
        value = builder.load(builder.gep(words, [_WORD(_WORDS * kind.example._fields.index(name) + index)]))
        value.set_metadata("invariant.load", builder.module.add_metadata([]))
        return value

    example, array = getattr(kind.example, name), context.make_array(kind.kind_of(name))(context, builder)
    shape, size = [word(1 + axis) for axis in range(example.ndim)], _WORD(example.itemsize)
    context.populate_array(
        array,
        data=builder.inttoptr(word(0), array.data.type),
        shape=shape,
        strides=[*(builder.mul(length, size) for length in shape[1:]), size],
        itemsize=size,
        meminfo=None,
    )
    return array._getvalue()
