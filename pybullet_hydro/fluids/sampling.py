"""What the forces ask of a fluid, at eight points at once, in fluid axes. Bounds are left to the caller.

In a random sea, `local_expansion` first makes them several times quicker around one body.
"""

import math

from pybullet_hydro.core.arrays import Floats
from pybullet_hydro.core.compiler.jit import inline, kernel
from pybullet_hydro.core.simd.lanes import Lanes, Lanes3, splat, splat3, where
from pybullet_hydro.core.vectors import ZERO, add, get3
from pybullet_hydro.fluids import layout
from pybullet_hydro.fluids.flow_kernels import grid_velocity, profile_velocity, wind_velocity
from pybullet_hydro.fluids.layout import Fluid
from pybullet_hydro.fluids.surface_kernels import look_up_surface
from pybullet_hydro.fluids.waves.direct_sum import wave_elevation
from pybullet_hydro.fluids.waves.flow import Flow, hull_flow, point_flow, wave_velocity
from pybullet_hydro.fluids.waves.stretching import cover_of, stretching_under


@kernel
def surface_height(fluid: Fluid, data: Floats, time: float, x: Lanes, y: Lanes) -> Lanes:
    """Return the z of the surface: -inf off a heightfield or a mesh, and +inf for air."""
    if fluid.surface == layout.WAVES:
        return fluid.level + wave_elevation(fluid, data, time, x, y)
    if fluid.surface == layout.LEVEL:
        return splat(fluid.level)
    if fluid.surface == layout.SLOPE:
        return fluid.level + fluid.slope[0] * x + fluid.slope[1] * y
    if fluid.surface == layout.NO_SURFACE:
        return splat(math.inf)
    return look_up_surface(fluid, data, x, y)[0]


@inline
def sample_flow(fluid: Fluid, data: Floats, time: float, point: Lanes3, height: Lanes, lattice: int) -> Flow:
    """Return the velocity, the pressure head in excess of still water's [m], and minus its gradient [g].

    `height` is the surface's, over each point. `lattice` is where a current function's samples begin in
    `data`. A point above the surface gets the surface's values.
    """
    if fluid.surface == layout.WAVES:
        flow = point_flow(fluid, data, time, point, height)
    else:
        flow = _hydrostatic_flow(fluid, data, point, height)
    return add(flow[0], sample_current(fluid, data, time, point, height, lattice)), flow[1], flow[2]


@inline
def sample_hull_flow(
    fluid: Fluid, data: Floats, time: float, point: Lanes3, height: Lanes, lattice: int
) -> Flow:
    """As `sample_flow`, at points of the hull that `focus_flow` last saw."""
    if fluid.surface == layout.WAVES:
        flow = hull_flow(fluid, data, time, point, height)
    else:
        flow = _hydrostatic_flow(fluid, data, point, height)
    return add(flow[0], sample_current(fluid, data, time, point, height, lattice)), flow[1], flow[2]


@inline
def sample_velocity(
    fluid: Fluid, data: Floats, time: float, point: Lanes3, height: Lanes, lattice: int
) -> Lanes3:
    """Return the velocity of `sample_flow` alone."""
    current = sample_current(fluid, data, time, point, height, lattice)
    if fluid.surface != layout.WAVES:
        return current
    stretching = stretching_under(fluid, cover_of(fluid, point[2], height))
    return add(current, wave_velocity(fluid, data, time, point, height, stretching))


@inline
def _hydrostatic_flow(fluid: Fluid, data: Floats, point: Lanes3, height: Lanes) -> Flow:
    """Return the flow under a surface that has no waves, without the current."""
    zero = splat(0.0)
    head, acceleration = zero, splat3(ZERO)
    if fluid.surface == layout.SLOPE:
        head, acceleration = height - fluid.level, splat3((-fluid.slope[0], -fluid.slope[1], 0.0))
    elif fluid.surface == layout.HEIGHTS or fluid.surface == layout.MESH:
        _, slope_x, slope_y = look_up_surface(fluid, data, point[0], point[1])
        head, acceleration = where(height > -math.inf, height - fluid.level, zero), (-slope_x, -slope_y, zero)
    return splat3(ZERO), head, acceleration


@inline
def sample_current(
    fluid: Fluid, data: Floats, time: float, point: Lanes3, height: Lanes, lattice: int
) -> Lanes3:
    """Return the velocity of `sample_flow` without the waves'."""
    if fluid.flow == layout.UNIFORM:
        current = splat3(get3(fluid.current))
    elif fluid.flow == layout.PROFILE:
        current = profile_velocity(data, fluid.flow_start, height - point[2])
    elif fluid.flow == layout.WIND:
        current = wind_velocity(data, fluid.flow_start, time, point[2])
    else:
        current = grid_velocity(data, fluid.flow_start if fluid.flow == layout.GRID else lattice, point)
    return current
