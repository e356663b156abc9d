"""World axes and fluid axes. Fluid axes have z up; in a Y-up world they are the world's (z, x, y)."""

import numpy as np
from numpy.typing import ArrayLike

from pybullet_hydro.core.arrays import Floats
from pybullet_hydro.core.errors import InputError

FLUID_AXES = {"z": (0, 1, 2), "y": (2, 0, 1)}  # The world axis of each fluid axis.
_WORLD_AXES = {"z": (0, 1, 2), "y": (1, 2, 0)}


def checked_up(name: str, up: str) -> str:
    if not isinstance(up, str) or up not in FLUID_AXES:
        raise InputError(f'{name} must be "z" or "y", not {up!r}.')
    return up


def to_fluid(vectors: ArrayLike, up: str) -> Floats:
    """Return (..., 3) world vectors in fluid axes. It may be the same array."""
    return np.asarray(vectors) if up == "z" else np.take(vectors, FLUID_AXES[up], axis=-1)


def to_world(vectors: ArrayLike, up: str) -> Floats:
    """Return (..., 3) fluid vectors in world axes. It may be the same array."""
    return np.asarray(vectors) if up == "z" else np.take(vectors, _WORLD_AXES[up], axis=-1)
