"""Boxes between the walls, floors and ceilings that cross a hull. Each fluid fills a box or misses it."""

import math
from typing import NamedTuple

from pybullet_hydro.core.compiler.jit import inline, kernel
from pybullet_hydro.core.compiler.records import Table
from pybullet_hydro.core.vectors import Vec
from pybullet_hydro.fluids.layout import Fluid


class Cell(NamedTuple):
    """A side is infinite where no wall crosses the hull."""

    low: Vec
    high: Vec


@inline
def _top(fluid: Fluid, axis: int) -> float:
    """Return the fluid's upper bound on an axis. A ceiling that the surface never reaches counts as none."""
    return math.inf if axis == 2 and fluid.high[2] >= fluid.highest else fluid.high[axis]


@kernel
def is_near(fluid: Fluid, center: Vec, radius: float) -> bool:
    """Return whether the fluid may reach the cube that holds a sphere."""
    near = center[2] - radius < fluid.highest
    for axis in range(3):
        near = near and center[axis] + radius > fluid.low[axis] and center[axis] - radius < fluid.high[axis]
    return near


@kernel
def next_wall(fluids: Table[Fluid], axis: int, after: float, center: Vec, radius: float) -> float:
    nearest = math.inf
    for index in range(len(fluids)):
        fluid = fluids[index]
        for wall in (fluid.low[axis], _top(fluid, axis)):
            if (
                after < wall < nearest
                and abs(wall - center[axis]) < radius
                and is_near(fluid, center, radius)
            ):
                nearest = wall
    return nearest


@kernel
def lies_in(fluid: Fluid, cell: Cell, center: Vec, radius: float) -> bool:
    inside = True
    for axis in range(3):
        low, high = max(cell.low[axis], center[axis] - radius), min(cell.high[axis], center[axis] + radius)
        inside = inside and fluid.low[axis] <= 0.5 * (low + high) <= _top(fluid, axis)
    return inside


@inline
def is_walled(cell: Cell) -> bool:
    return max(cell.low[0], cell.low[1]) > -math.inf or min(cell.high[0], cell.high[1]) < math.inf
