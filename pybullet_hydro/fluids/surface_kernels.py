"""The height and slope of a heightfield or a mesh."""

import math

from pybullet_hydro.core.arrays import Floats
from pybullet_hydro.core.compiler.features import Feature
from pybullet_hydro.core.compiler.jit import inline
from pybullet_hydro.core.compiler.units import unit
from pybullet_hydro.core.simd.lanes import LANES, Lanes, Lanes3, lane, splat, with_lane
from pybullet_hydro.fluids import layout
from pybullet_hydro.fluids.layout import Fluid


@unit(when=Feature.SURFACE_MAP)
def look_up_surface(fluid: Fluid, data: Floats, x: Lanes, y: Lanes) -> Lanes3:
    """Return the height, dz/dx and dz/dy; where there is no water, -inf and zeros."""
    height, slope_x, slope_y = splat(-math.inf), splat(0.0), splat(0.0)
    for k in range(LANES):
        east, north = lane(x, k) - fluid.origin[0], lane(y, k) - fluid.origin[1]
        if _within(fluid, 0, east) and _within(fluid, 1, north):
            if fluid.surface == layout.HEIGHTS:
                found = _bilinear(fluid, data, east, north)
            else:
                found = _highest_face(fluid, data, east, north)
            height = with_lane(height, k, found[0])
            slope_x, slope_y = with_lane(slope_x, k, found[1]), with_lane(slope_y, k, found[2])
    return height, slope_x, slope_y


@inline
def _within(fluid: Fluid, axis: int, distance: float) -> bool:
    """False for NaN too."""
    return (
        distance >= -fluid.margin and (distance - fluid.margin) * fluid.per_metre[axis] <= fluid.cells[axis]
    )


@inline
def _cell(fluid: Fluid, axis: int, distance: float) -> tuple[int, float]:
    """Return the cell, and the share of the way across it."""
    position = distance * fluid.per_metre[axis]
    index = max(min(int(position), fluid.cells[axis] - 1), 0)
    return index, position - index


@inline
def _bilinear(fluid: Fluid, data: Floats, x: float, y: float) -> tuple[float, float, float]:
    (i, s), (j, t) = _cell(fluid, 0, x), _cell(fluid, 1, y)
    near = fluid.surface_start + i * (fluid.cells[1] + 1) + j
    far = near + fluid.cells[1] + 1
    near_step, far_step = data[near + 1] - data[near], data[far + 1] - data[far]
    start = data[near] + t * near_step
    step_x, step_y = data[far] + t * far_step - start, near_step + s * (far_step - near_step)
    return start + s * step_x, step_x * fluid.per_metre[0], step_y * fluid.per_metre[1]


@inline
def _highest_face(fluid: Fluid, data: Floats, x: float, y: float) -> tuple[float, float, float]:
    start = fluid.surface_start
    slot = start + _cell(fluid, 0, x)[0] * fluid.cells[1] + _cell(fluid, 1, y)[0]
    best = (-math.inf, 0.0, 0.0)
    for item in range(int(data[slot]), int(data[slot + 1])):
        face = start + int(data[start + item])
        edges, plane = face + layout.FACE_EDGES, face + layout.FACE_PLANE
        inside = min(
            _linear(data, edges, x, y), _linear(data, edges + 3, x, y), _linear(data, edges + 6, x, y)
        )
        if inside >= -fluid.margin:
            # Within the margin, the plane of a steep sliver can run far from its corners.
            z = _linear(data, plane, x, y)
            z = min(max(z, data[face + layout.FACE_LOWEST]), data[face + layout.FACE_HIGHEST])
            if z > best[0]:
                best = (z, data[plane], data[plane + 1])
    return best


@inline
def _linear(data: Floats, at: int, x: float, y: float) -> float:
    return data[at] * x + data[at + 1] * y + data[at + 2]
