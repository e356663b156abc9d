"""Finds where one fluid's surface lies on a hull."""

import math

from pybullet_hydro.core.compiler.jit import inline, kernel
from pybullet_hydro.core.compiler.records import Table
from pybullet_hydro.core.simd.lanes import LANES
from pybullet_hydro.core.vectors import add, get3, put3, rotate, sub, unrotate
from pybullet_hydro.engine.tables.records import Tables
from pybullet_hydro.fluids.layout import LEVEL, NO_SURFACE, SLOPE, WAVES, Fluid
from pybullet_hydro.fluids.waves.local_expansion import Box, focus, focus_flow
from pybullet_hydro.wetting.cells import is_near
from pybullet_hydro.wetting.depths import farthest_along
from pybullet_hydro.wetting.layout import HullState, Points, Surface, one_of
from pybullet_hydro.wetting.part import Part
from pybullet_hydro.wetting.sampled import point_depths
from pybullet_hydro.wetting.sheets import AT_POINTS, LOWER


@kernel
def find_surface(tables: Tables, part: Part, hull: HullState, fluid: Fluid) -> Surface:
    """Return one fluid's surface in the hull's frame, update `part.deepest`, and swamp an open boat.

    If the surface is not a plane, also fill the sheet `AT_POINTS` with the depths of the vertices.
    """
    points = tables.points[part.first_point : part.first_point + part.points + part.rim_points]
    scratch, vertices, (x, y, z) = tables.scratch[0], points[: part.points], hull.origin
    gradient = unrotate(hull.axes, (fluid.slope[0], fluid.slope[1], -1.0))
    is_plane = fluid.surface == LEVEL or fluid.surface == SLOPE or fluid.surface == NO_SURFACE
    if is_plane:
        depth = fluid.level + fluid.slope[0] * x + fluid.slope[1] * y - z
        deepest = depth + farthest_along(vertices, gradient)
        if fluid.surface != SLOPE:  # More depth than the hull's size changes nothing, and costs digits.
            depth = min(depth if fluid.surface == LEVEL else math.inf, 2.0 * part.radius)
    else:
        count, work = LANES * part.points, scratch.focus_work  # Half wet, it has as many patches as vertices.
        if fluid.surface == WAVES:
            focus(fluid, tables.data, hull.time, hull.origin, part.radius, count, work)
        deepest, crest, cover = point_depths(vertices, hull, fluid, tables.data, tables.sheets[AT_POINTS])
        if fluid.surface == WAVES:
            box = Box(
                hull.origin, hull.axes, get3(part.centroid), sub(get3(part.ends[1]), get3(part.ends[0]))
            )
            focus_flow(fluid, tables.data, box, cover, count, work)
        depth = crest - z
    if fluid.surface != NO_SURFACE:
        part.deepest = max(part.deepest, deepest)
        if part.rim_points > 0 and deepest > 0.0 and not part.is_swamped:
            part.is_swamped = _is_rim_under(tables, points[part.points :], hull, fluid)
    scratch.lacks_sheets, scratch.is_plane, scratch.depth_at_origin = True, is_plane, depth
    put3(scratch.depth_gradient, gradient)
    return Surface(is_plane, depth, gradient)


@inline
def _is_rim_under(tables: Tables, rim: Table[Points], hull: HullState, fluid: Fluid) -> bool:
    """Return whether any point of an open boat's rim is in the fluid."""
    depths = tables.sheets[LOWER]  # Not yet in use.
    if point_depths(rim, hull, fluid, tables.data, depths)[0] > 0.0:
        for index in range(LANES * len(rim)):
            point = add(hull.origin, rotate(hull.axes, one_of(rim[index // LANES].position, index % LANES)))
            if depths[index] > 0.0 and is_near(fluid, point, 0.0):
                return True
    return False
