"""The fluids at eight points."""

import math
from typing import NamedTuple

import numpy as np

from pybullet_hydro.core.arrays import Floats
from pybullet_hydro.core.compiler.jit import inline
from pybullet_hydro.core.compiler.records import Table
from pybullet_hydro.core.compiler.units import unit
from pybullet_hydro.core.simd.lanes import (
    LANES,
    Lanes,
    Lanes3,
    any_lane,
    maximum,
    minimum,
    splat,
    splat3,
    where,
)
from pybullet_hydro.core.vectors import TINY, ZERO, add_scaled, scale
from pybullet_hydro.devices.layout import DeviceSite
from pybullet_hydro.fluids.layout import FUNCTION, NO_SURFACE, Fluid
from pybullet_hydro.fluids.probes import height_at, velocity_of_fluid

STATIONS = (np.arange(LANES) + 0.5) / LANES  # The middles of eight equal pieces of a length of 1.


class Ambient(NamedTuple):
    flow: Lanes3  # The mean by mass, where fluids meet.
    density: Lanes
    wet: Lanes  # The share that is in a water.
    depth: Lanes  # Under the highest water's surface.


@inline
def ambient(site: DeviceSite, points: Lanes3, extent: Lanes) -> Ambient:
    """Return the fluids at the points. Each spans the height `extent`, so it crosses a surface smoothly."""
    return sample_fluids(site.fluids, site.data, site.time, points, extent, site.lattice)


@unit
def sample_fluids(
    fluids: Table[Fluid], data: Floats, time: float, points: Lanes3, extent: Lanes, lattice: tuple[int, int]
) -> Ambient:
    """`lattice` is where a part's samples of current functions begin, or -1 with no part, and their size."""
    (x, y, z), zero = points, splat(0.0)
    momentum, density, wet, taken, depth = splat3(ZERO), zero, zero, zero, splat(-math.inf)
    start = lattice[0] - lattice[1]
    for index in range(len(fluids)):
        fluid = fluids[index]
        start += lattice[1] if fluid.flow == FUNCTION else 0
        height = height_at(fluid, data, time, x, y)
        inside = (x >= fluid.low[0]) & (x <= fluid.high[0]) & (y >= fluid.low[1]) & (y <= fluid.high[1])
        under = where(inside & (z >= fluid.low[2]), minimum(height, fluid.high[2]) - z, -math.inf)
        share = maximum(minimum(0.5 + under / extent, 1.0) - taken, 0.0)
        if any_lane(share > 0.0):
            if fluid.flow != FUNCTION or lattice[0] >= 0:
                velocity = velocity_of_fluid(fluid, data, time, points, maximum(height, z - extent), start)
                momentum = add_scaled(momentum, fluid.density * share, velocity)
            density, taken = density + fluid.density * share, taken + share
            if fluid.surface != NO_SURFACE:
                wet += share
        if fluid.surface != NO_SURFACE:
            depth = maximum(depth, under)
    return Ambient(scale(1.0 / (density + TINY), momentum), density, wet, depth)
