"""Finds where one fluid's surface lies on a hull."""

import math

from pybullet_hydro.core.compiler.jit import Row, Table, inline, kernel
from pybullet_hydro.core.simd.lanes import LANES
from pybullet_hydro.core.vectors import add, get3, put3, rotate, unrotate
from pybullet_hydro.engine.tables.records import AT_POINTS, LOWER, SHARES, UPPER, Tables
from pybullet_hydro.fluids.layout import LEVEL, NO_SURFACE, SLOPE, WAVES
from pybullet_hydro.fluids.waves.local_expansion import focus
from pybullet_hydro.wetting.cells import is_near
from pybullet_hydro.wetting.depths import (
    fade_at_edge,
    farthest_along,
    fill,
    plane_depths,
    point_depths,
    spread_to_corners,
)
from pybullet_hydro.wetting.layout import HullState, Surface, one_of


@kernel
def find_surface(tables: Tables, part: Row, hull: HullState, fluid: Row) -> Surface:
    """Note how deep the hull lies, and swamp an open boat. Under no plane, fill `AT_POINTS` with depths."""
    points = tables.points[part.first_point : part.first_point + part.points + part.rim_points]
    scratch, vertices, (x, y, z) = tables.scratch[0], points[: part.points], hull.origin
    gradient = unrotate(hull.axes, (fluid.slope[0], fluid.slope[1], -1.0))
    is_plane = fluid.surface == LEVEL or fluid.surface == SLOPE or fluid.surface == NO_SURFACE
    if is_plane:
        depth = fluid.level + fluid.slope[0] * x + fluid.slope[1] * y - z
        deepest = depth + farthest_along(vertices, gradient)
        if fluid.surface != SLOPE:  # Beyond its reach depth changes nothing, and would cost digits.
            depth = min(depth if fluid.surface == LEVEL else math.inf, 2.0 * part.radius)
    else:
        if fluid.surface == WAVES:  # Half wet, a hull has as many patches as vertices.
            focus(
                fluid,
                tables.data,
                hull.time,
                hull.origin,
                part.radius,
                LANES * part.points,
                scratch.focus_work,
            )
        deepest, crest = point_depths(vertices, hull, fluid, tables.data, tables.sheets[AT_POINTS])
        depth = crest - z
    if fluid.surface != NO_SURFACE:
        part.deepest = max(part.deepest, deepest)
        if part.rim_points > 0 and deepest > 0.0 and not part.is_swamped:
            part.is_swamped = _is_rim_under(tables, points[part.points :], hull, fluid)
    scratch.lacks_sheets, scratch.is_plane, scratch.depth_at_origin = True, is_plane, depth
    put3(scratch.depth_gradient, gradient)
    return Surface(is_plane, depth, gradient)


@kernel
def supply_sheets(tables: Tables, faces: Table) -> bool:
    """Fill `UPPER` and `SHARES` for the surface last found, unless that is done. A plain clip needs neither.

    Return False if this finds that the surface's edge crosses the hull.
    """
    scratch, sheets = tables.scratch[0], tables.sheets
    if not scratch.lacks_sheets:
        return True
    scratch.lacks_sheets = False
    fill(len(faces), 1.0, sheets[SHARES])
    if scratch.is_plane:
        plane_depths(faces, scratch.depth_at_origin, get3(scratch.depth_gradient), sheets[UPPER])
        return True
    if not spread_to_corners(faces, sheets[AT_POINTS], sheets[UPPER], sheets[SHARES]):
        return True
    crest = scratch.depth_at_origin, get3(scratch.depth_gradient)
    fade_at_edge(faces, sheets[AT_POINTS], crest, sheets[UPPER], sheets[SHARES])
    return False


@inline
def _is_rim_under(tables: Tables, rim: Table, hull: HullState, fluid: Row) -> bool:
    depths = tables.sheets[LOWER]  # Not yet in use.
    if point_depths(rim, hull, fluid, tables.data, depths)[0] > 0.0:
        for index in range(LANES * len(rim)):
            point = add(hull.origin, rotate(hull.axes, one_of(rim[index // LANES].position, index % LANES)))
            if depths[index] > 0.0 and is_near(fluid, point, 0.0):
                return True
    return False
