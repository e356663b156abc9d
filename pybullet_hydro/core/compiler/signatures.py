"""The numba types that a function's annotations stand for."""

import functools
import inspect
from typing import Annotated, Any, get_args, get_origin

import numba
import numpy as np
from numba import types

from pybullet_hydro.core.compiler.intrinsics import NAMED_TYPES
from pybullet_hydro.core.compiler.records import Record, Table, array_layout

# `Any` is a component of a `Vec`, which may be lanes within a kernel, but is a float where one is called.
_PLAIN = {float: types.float64, Any: types.float64, int: types.int64, bool: types.boolean, None: types.none}


@functools.cache
def numba_type(annotation: Any) -> types.Type:
    origin, members = get_origin(annotation), get_args(annotation)
    name = members[1] if origin is Annotated else annotation
    if annotation in _PLAIN or name in NAMED_TYPES:
        return _PLAIN.get(annotation) or NAMED_TYPES[name]
    if origin is Annotated and get_origin(members[0]) is Table:
        return numba_type(members[0]).copy(ndim=len(members[1]))
    if origin is Table:
        return types.Array(numba_type(members[0]), 1, "C")
    if origin is tuple:
        return types.BaseTuple.from_types([numba_type(each) for each in members])
    if origin is None and isinstance(annotation, type) and issubclass(annotation, Record):
        return numba.from_dtype(annotation.dtype)
    if origin is None and isinstance(annotation, type) and issubclass(annotation, tuple):
        return types.BaseTuple.from_types(list(field_types(annotation).values()), annotation)
    element, shape = array_layout(annotation)
    if -1 not in shape:  # A field of a record.
        return numba.from_dtype(np.dtype((element, shape)))
    return types.Array(numba.from_dtype(np.dtype(element)), len(shape), "C")


def field_types(named_tuple: type) -> dict[str, types.Type]:
    return {name: numba_type(each) for name, each in inspect.get_annotations(named_tuple).items()}
