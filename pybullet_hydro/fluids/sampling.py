"""What the forces ask of a fluid, at eight points at once, in fluid axes. Bounds are left to the caller.

In a random sea, `local_expansion.focus` first makes both several times quicker around one body.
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
from pybullet_hydro.fluids.waves.direct_sum import wave_elevation, wave_flow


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
def sample_flow(
    fluid: Fluid, data: Floats, time: float, point: Lanes3, height: Lanes, lattice: int
) -> tuple[Lanes3, Lanes, Lanes3]:
    """Return the velocity, the pressure head in excess of still water's [m], and minus its gradient [g].

    `height` is the surface's, over each point. `lattice` is where a current function's samples begin in
    `data`. A point above the surface gets the surface's values.
    """
    zero = splat(0.0)
    velocity, head, acceleration = splat3(ZERO), zero, splat3(ZERO)
    if fluid.surface == layout.WAVES:
        velocity, head, acceleration = wave_flow(fluid, data, time, point, height)
    elif fluid.surface == layout.SLOPE:
        head, acceleration = height - fluid.level, splat3((-fluid.slope[0], -fluid.slope[1], 0.0))
    elif fluid.surface == layout.HEIGHTS or fluid.surface == layout.MESH:
        _, slope_x, slope_y = look_up_surface(fluid, data, point[0], point[1])
        head, acceleration = where(height > -math.inf, height - fluid.level, zero), (-slope_x, -slope_y, zero)
    return add(velocity, sample_current(fluid, data, time, point, height, lattice)), head, acceleration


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
