"""What `Drag` and `Lift` share: a coefficient that is one number, or one per axis of each collision shape."""

import functools
import weakref
from collections.abc import Sequence
from dataclasses import dataclass
from typing import cast

import numpy as np

from pybullet_hydro.core.arrays import Floats, VectorLike
from pybullet_hydro.core.checks import at_least, finite_array
from pybullet_hydro.core.compiler.jit import inline
from pybullet_hydro.core.errors import InputError
from pybullet_hydro.core.simd.lanes import LANES, Lanes, Lanes3, load, load3
from pybullet_hydro.core.vectors import TINY, dot
from pybullet_hydro.forces.base import Force, Shape, Site
from pybullet_hydro.forces.layout import ModelRow
from pybullet_hydro.geometry.collision_shapes import source_shares
from pybullet_hydro.wetting.blocks import by_face
from pybullet_hydro.wetting.clip import symmetric_times

_shares: weakref.WeakKeyDictionary[Shape, Floats] = weakref.WeakKeyDictionary()


class PerAxisRow(ModelRow):
    """Its first table holds M in C = e . M e, as xx, yy, zz, yz, zx, xy."""

    tensor_stride: int  # From one block of faces to the next; 0 if all have the same.


@dataclass(frozen=True)
class PerAxis(Force):
    coefficients: float | VectorLike

    def __post_init__(self) -> None:
        name, given = f"{type(self).__name__}'s coefficients", self.coefficients
        if (
            not isinstance(given, Sequence | np.ndarray)
            or isinstance(given, str)
            or getattr(given, "ndim", 1) == 0
        ):
            object.__setattr__(self, "coefficients", at_least(name, given, 0.0))
            return
        values = finite_array(name, given)
        if values.shape != (3,):
            raise InputError(
                f"{name} must be one number, or three for the x, y and z of each collision shape, "
                f"not {given!r:.80}."
            )
        at_least(name, float(values.min()), 0.0)
        object.__setattr__(self, "coefficients", tuple(values.tolist()))

    def _fill(self, row: ModelRow, site: Site) -> None:
        tensors = self._tensors(site)
        row["tensor_stride"] = tensors[0].size if len(tensors) > 1 else 0

    def _tables(self, site: Site) -> tuple[Floats, ...]:
        return (self._tensors(site),)

    def _tensors(self, site: Site) -> Floats:
        return _tensors(site.shape, cast("float | tuple[float, ...]", self.coefficients))  # As checked.


@functools.lru_cache(maxsize=64)
def _tensors(shape: Shape, coefficients: float | tuple[float, ...]) -> Floats:
    """Return M for each block of faces, or only once if it is the same on all."""
    if not isinstance(coefficients, tuple):
        each = coefficients * np.eye(3)[None]
    else:
        each = np.array([source.tensor(coefficients) for source in shape.sources])
    each = each[:, [0, 1, 2, 1, 2, 0], [0, 1, 2, 2, 0, 1]]
    if np.ptp(each, axis=0).max() <= 1e-9 * each.max():
        return np.repeat(each[:1, :, None], LANES, axis=2)
    if shape not in _shares:
        _shares[shape] = source_shares(by_face(shape.faces, "corners").reshape(-1, 3, 3), shape.sources)
    return np.ascontiguousarray((_shares[shape] @ each).reshape(-1, LANES, 6).swapaxes(1, 2))


@inline
def coefficient(model: PerAxisRow, data: Floats, block: int, velocity: Lanes3) -> Lanes:
    """Return C for each patch of a block, along its own flow."""
    tensor = data[model.tables[0] + model.tensor_stride * block :]
    rows = load3(tensor), (load(tensor, 3), load(tensor, 4), load(tensor, 5))
    return dot(velocity, symmetric_times(rows, velocity)) / (dot(velocity, velocity) + TINY)
