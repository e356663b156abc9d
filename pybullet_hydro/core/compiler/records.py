"""Typed records, and tables of them: the only storage that kernels have.

A record is declared as a class with annotated fields. The class is never instantiated: it gives NumPy a
dtype, and mypy the names of the fields. Kernels read `row.name`; plain Python reads `row["name"]`.
"""

import ctypes
import inspect
from collections.abc import Callable, Iterator, Sequence
from typing import (
    TYPE_CHECKING,
    Annotated,
    Any,
    ClassVar,
    Generic,
    NamedTuple,
    TypeVar,
    get_args,
    get_origin,
    overload,
)

import numba
import numpy as np
from numba import types

from pybullet_hydro.core.arrays import Bytes, Floats, Floats32, Ints
from pybullet_hydro.core.compiler.intrinsics import define

CACHE_LINE = 64  # [bytes]. A row of eight float64 lanes fills one.
_NUMBERS: dict[object, type] = {float: np.float64, int: np.int64, bool: np.bool_, np.float32: np.float32}
_ARRAYS: dict[object, type] = {Floats: np.float64, Ints: np.int64, Floats32: np.float32, Bytes: np.uint8}


class _State(NamedTuple):
    stored_as: str


def state(stored_as: str) -> Any:
    """Mark a field that lasts from one step to the next, so that it is saved, restored and reset.

    `stored_as` is its name in a `SavedState`. Users keep those, so it stays when the field is renamed.
    """
    return _State(stored_as)


def array_layout(annotation: object) -> tuple[type, tuple[int, ...]]:
    """Return the element type and the shape of an array type such as those of `core.arrays`."""
    plain, shape = get_args(annotation) if get_origin(annotation) is Annotated else (annotation, (-1,))
    if plain not in _ARRAYS:
        raise TypeError(f"Kernels cannot hold a {annotation}. Use float, int, bool or a type of core.arrays.")
    return _ARRAYS[plain], shape


class Record:
    """Subclass it to declare a record. A subclass of a record begins with all of its parent's fields.

    `size` pads the record to that many bytes, and so its subclasses, which can then share one table.
    """

    dtype: ClassVar[np.dtype]
    stored_fields: ClassVar[dict[str, str]] = {}  # The `state` fields, by the names that they are stored as.
    _places: ClassVar[dict[str, tuple[np.dtype, int]]] = {}  # Each field's type and offset.
    _size: ClassVar[int] = 0

    def __init_subclass__(cls, size: int = 0) -> None:
        fields = {
            name: np.dtype(_NUMBERS[each] if each in _NUMBERS else array_layout(each))
            for name, each in inspect.get_annotations(cls).items()
        }
        if taken := [name for name in fields if hasattr(np.record, name) or name in cls._places]:
            raise TypeError(f"{cls.__name__} must rename {taken}: its parent or NumPy has such attributes.")
        end = max((offset + kind.itemsize for kind, offset in cls._places.values()), default=0)
        cls._places, cls._size = dict(cls._places), size or cls._size
        for name in sorted(fields, key=lambda name: -_alignment(fields[name])):
            end += -end % _alignment(fields[name])
            cls._places[name], end = (fields[name], end), end + fields[name].itemsize
        if end > cls._size > 0:
            raise TypeError(
                f"{cls.__name__} takes {end} bytes of the {cls._size} that its table has for a row. Move its "
                "largest fields to the pool of numbers, or raise the size of the record that it extends."
            )
        kinds, offsets = zip(*cls._places.values(), strict=True)
        padded = cls._size or end + -end % max(map(_alignment, kinds))
        layout: Any = {"names": list(cls._places), "formats": kinds, "offsets": offsets, "itemsize": padded}
        cls.dtype = np.dtype(layout, align=True)
        if numba.config.DISABLE_JIT:  # The kernels then run as Python, and still read `row.name`.
            cls.dtype = np.dtype((np.record, cls.dtype))
        cls.stored_fields = dict(cls.stored_fields)
        for name, each in vars(cls).items():
            if isinstance(each, _State):
                if other := cls.stored_fields.get(each.stored_as):
                    raise TypeError(
                        f"{cls.__name__}.{name} needs a stored name of its own: {other} is already "
                        f"state({each.stored_as!r})."
                    )
                cls.stored_fields[each.stored_as] = name

    if TYPE_CHECKING:

        def __getitem__(self, name: str) -> Any: ...

        def __setitem__(self, name: str, value: object) -> None: ...

        def view(self, dtype: np.dtype) -> Any: ...


def _alignment(kind: np.dtype) -> int:
    """Rows of lanes start on a cache line, so that no vector load straddles two."""
    return CACHE_LINE if kind.itemsize % CACHE_LINE == 0 else kind.alignment


AnyRecord = TypeVar("AnyRecord", bound=Record)
_Row = TypeVar("_Row", bound=Record, covariant=True)

if TYPE_CHECKING:

    class Table(np.ndarray, Generic[_Row]):
        @overload  # type: ignore[override]
        def __getitem__(self, index: int | tuple[int, ...]) -> _Row: ...

        @overload
        def __getitem__(self, index: str) -> np.ndarray: ...

        @overload
        def __getitem__(self, index: slice | np.ndarray | list[int]) -> "Table[_Row]": ...

        def __getitem__(self, index: object) -> object: ...

        def reshape(self, *shape: int) -> "Table[_Row]": ...  # type: ignore[override]

        def view(self, dtype: np.dtype | type | str) -> Any: ...  # type: ignore[override]

        def __iter__(self) -> Iterator[_Row]: ...  # type: ignore[override]

else:

    class Table(Generic[_Row]):
        """The type of a structured array whose rows are such records."""


def aligned_zeros(count: int, dtype: np.dtype) -> Any:
    """Return an array that starts on a cache line."""
    raw = np.zeros(count * dtype.itemsize + CACHE_LINE, np.uint8)
    return np.ndarray(count, dtype, raw, -ctypes.addressof(ctypes.c_char.from_buffer(raw.data)) % CACHE_LINE)


def table(rows: int, record: type[AnyRecord]) -> Table[AnyRecord]:
    """Return a table of zeros."""
    return aligned_zeros(rows, record.dtype)


_Array = TypeVar("_Array", bound=np.ndarray)


def concatenated(arrays: Sequence[_Array]) -> _Array:
    """Join arrays as raw bytes, many times quicker than field by field. The first gives the dtype."""
    joined = aligned_zeros(sum(map(len, arrays)), arrays[0].dtype)
    np.concatenate([each.view(np.uint8) for each in arrays], out=joined.view(np.uint8))
    return joined


def stored_columns(rows: np.ndarray, record: type[Record]) -> dict[str, np.ndarray]:
    """Return views of the `state` fields of these rows, by the names that they are stored as."""
    rows = rows if rows.dtype is record.dtype else rows.view(record.dtype)
    return {stored_as: rows[name] for stored_as, name in record.stored_fields.items()}


def row_cast(record: type[AnyRecord]) -> Callable[[Record], AnyRecord]:
    """Return the function with which a kernel reads a row of a shared table as this subclass."""

    def cast(row: Record) -> AnyRecord:
        return row.view(record.dtype)

    define(cast, numba.from_dtype(record.dtype), [(types.Record,)], lambda builder, row: row)
    return cast
