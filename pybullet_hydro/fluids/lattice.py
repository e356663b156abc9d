"""Samples of the user's current function around each body, which the kernels then interpolate."""

import numpy as np

from pybullet_hydro.core.arrays import Floats
from pybullet_hydro.fluids.currents import call_current, write_grid_header
from pybullet_hydro.fluids.layout import GRID_SIZE
from pybullet_hydro.fluids.water import Water

_NODES = 5  # Along each axis. Odd, so that the body's centre is a node.
_SHARES = np.indices((_NODES,) * 3).reshape(3, -1).T / (_NODES - 1)
LATTICE_SIZE = GRID_SIZE + _SHARES.size


def fill_lattices(water: Water, up: str, time: float, centers: Floats, radii: Floats, out: Floats) -> None:
    """Fill a row of `out` for each sphere, with one call of the function. On an error `out` is unchanged.

    A lattice stops at the water's bounds and at its highest crest, since the function may mean nothing
    beyond. `centers` are in fluid axes.
    """
    if len(centers) == 0:
        return
    floor, ceiling = water._box()
    low = np.minimum(np.maximum(centers - radii[:, None], floor), ceiling)
    size = np.minimum(np.maximum(centers + radii[:, None], floor), ceiling) - low
    points = low[:, None] + size[:, None] * _SHARES
    velocities = call_current(water.current, points.reshape(-1, 3), time, up)
    write_grid_header(out, low, (_NODES - 1) / np.where(size > 0.0, size, np.inf), _NODES)
    out[:, GRID_SIZE:] = velocities.reshape(len(centers), -1)
