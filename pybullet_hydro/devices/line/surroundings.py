"""The fluids at a line's nodes."""

import math

from pybullet_hydro.core.arrays import Floats
from pybullet_hydro.core.compiler.features import Feature
from pybullet_hydro.core.compiler.jit import inline
from pybullet_hydro.core.compiler.records import Table
from pybullet_hydro.core.compiler.units import unit
from pybullet_hydro.core.simd.lanes import (
    LANES,
    Lanes,
    Lanes3,
    any_lane,
    lane,
    lane3,
    maximum,
    minimum,
    splat,
    splat3,
    where,
    where3,
    with_lane,
)
from pybullet_hydro.core.vectors import ZERO, get3, put3
from pybullet_hydro.devices.line.layout import Line, Node
from pybullet_hydro.fluids.layout import FUNCTION, LEVEL, NO_SURFACE, UNIFORM, WAVES, Fluid
from pybullet_hydro.fluids.probes import height_at
from pybullet_hydro.fluids.sampling import sample_current, sample_flow

_NO_WATER = -1e9  # The surface where there is none [m]. It is finite, so that depths can be subtracted.


@inline
def bed_under(line: Line, fluids: Table[Fluid]) -> float:
    """Return the height of the bed through its anchor, or else of the deepest water's own bed or floor."""
    if not line.weight > 0.0:
        return -math.inf
    bed, has_water = line.far[2], False
    for index in range(0 if line.has_seabed else len(fluids)):
        fluid = fluids[index]
        if fluid.surface != NO_SURFACE:
            floor = max(fluid.low[2], fluid.level - fluid.depth) if fluid.surface == WAVES else fluid.low[2]
            bed, has_water = min(bed, floor), True
    return bed if line.has_seabed or has_water else -math.inf


@unit(when=Feature.LINES)
def sample_surroundings(
    nodes: Table[Node],
    fluids: Table[Fluid],
    data: Floats,
    time: float,
    lattice: tuple[int, int],
    is_steady: bool,
) -> None:
    """Find the water and the air at each node's `point`. With `is_steady`, the waves' flow is left out.

    `lattice` is as in `sample_fluids`. A node's water is the densest that it is in, or the nearest below.
    """
    for first in range(0, len(nodes), LANES):
        count = min(LANES, len(nodes) - first)
        (x, y, z), is_exposed = splat3(get3(nodes[first].point)), False
        for k in range(count):
            point = get3(nodes[first + k].point)
            x, y, z = with_lane(x, k, point[0]), with_lane(y, k, point[1]), with_lane(z, k, point[2])
            is_exposed = is_exposed or nodes[first + k].wet < 1.0
        surface, density, air_density = splat(_NO_WATER), splat(0.0), 0.0
        flow = gradient = wind = splat3(ZERO)
        start = lattice[0] - lattice[1]
        for index in range(len(fluids)):
            fluid = fluids[index]
            start += lattice[1] if fluid.flow == FUNCTION else 0
            height = height_at(fluid, data, time, x, y)
            if fluid.surface == NO_SURFACE:
                if is_exposed:
                    air_density = fluid.density
                    wind = _flow(fluid, data, time, (x, y, z), height, start, is_steady)[0]
                continue
            inside = (x >= fluid.low[0]) & (x <= fluid.high[0]) & (y >= fluid.low[1]) & (y <= fluid.high[1])
            top = where(inside & (z >= fluid.low[2]), minimum(height, fluid.high[2]), -math.inf)
            is_chosen = (top > surface) & (z >= surface)
            if any_lane(is_chosen):
                density = where(is_chosen, fluid.density, density)
                if fluid.flow != FUNCTION or lattice[0] >= 0:
                    height = where(is_chosen, height, z)
                    own = _flow(fluid, data, time, (x, y, z), height, start, is_steady)
                    flow, gradient = where3(is_chosen, own[0], flow), where3(is_chosen, own[1], gradient)
            surface = maximum(surface, top)
        for k in range(count):
            node = nodes[first + k]
            node.surface, node.density, node.air_density = lane(surface, k), lane(density, k), air_density
            put3(node.flow, lane3(flow, k))
            put3(node.pressure_gradient, lane3(gradient, k))
            put3(node.wind, lane3(wind, k))


@inline
def _flow(
    fluid: Fluid, data: Floats, time: float, point: Lanes3, height: Lanes, lattice: int, is_steady: bool
) -> tuple[Lanes3, Lanes3]:
    if fluid.flow == UNIFORM and (is_steady or fluid.surface == LEVEL or fluid.surface == NO_SURFACE):
        return splat3(get3(fluid.current)), splat3(ZERO)
    return _sampled_flow(fluid, data, time, point, height, lattice, is_steady)


@unit(when=Feature.SAMPLED_FLUID)
def _sampled_flow(
    fluid: Fluid, data: Floats, time: float, point: Lanes3, height: Lanes, lattice: int, is_steady: bool
) -> tuple[Lanes3, Lanes3]:
    if is_steady:
        return sample_current(fluid, data, time, point, height, lattice), splat3(ZERO)
    velocity, _, gradient = sample_flow(fluid, data, time, point, height, lattice)
    return velocity, gradient
