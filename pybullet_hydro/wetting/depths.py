"""How deep the corners of a hull's triangles lie below a surface.

A sheet is a flat array with three rows of lanes for each block of faces, a row for each corner.
"""

import math

from pybullet_hydro.core.arrays import Floats
from pybullet_hydro.core.compiler.jit import inline, kernel
from pybullet_hydro.core.compiler.records import Table
from pybullet_hydro.core.simd.lanes import (
    LANES,
    Lanes,
    Lanes3,
    any_lane,
    gather,
    highest,
    load,
    load3,
    maximum,
    minimum,
    splat,
    store,
    store3,
    total,
    where,
)
from pybullet_hydro.core.vectors import TINY, Vec, add, dot, scale
from pybullet_hydro.wetting.layout import Face, Points

NO_WATER = -1e30  # Stands for the depth, minus infinity, of a point beyond the edge of a surface.


@inline
def corner(face: Face, index: int) -> Lanes3:
    return load(face.corners, 3 * index), load(face.corners, 3 * index + 1), load(face.corners, 3 * index + 2)


@inline
def corner_depths(sheet: Floats, block: int) -> Lanes3:
    return load(sheet, 3 * block), load(sheet, 3 * block + 1), load(sheet, 3 * block + 2)


@inline
def under_plane(face: Face, at_origin: float, gradient: Vec) -> Lanes3:
    a, b, c = corner(face, 0), corner(face, 1), corner(face, 2)
    return at_origin + dot(gradient, a), at_origin + dot(gradient, b), at_origin + dot(gradient, c)


@inline
def at_corners(face: Face, at_points: Floats) -> Lanes3:
    return (
        gather(at_points, face.vertex, 0),
        gather(at_points, face.vertex, 1),
        gather(at_points, face.vertex, 2),
    )


@inline
def deepest_of(depths: Lanes3) -> Lanes:
    return maximum(maximum(depths[0], depths[1]), depths[2])


@inline
def shallowest_of(depths: Lanes3) -> Lanes:
    return minimum(minimum(depths[0], depths[1]), depths[2])


@inline
def positive_share(values: Lanes3) -> Lanes:
    """Return the share of each triangle over which a linear function is positive, given its corner values."""
    high, low = deepest_of(values), shallowest_of(values)
    middle = maximum(minimum(values[0], values[1]), minimum(maximum(values[0], values[1]), values[2]))
    lone = where(middle > 0.0, low, high)
    tip = lone * lone / where((high > 0.0) & (low <= 0.0), abs(lone - middle) * (high - low), 1.0)
    return where(low > 0.0, 1.0, where(high <= 0.0, 0.0, where(middle > 0.0, 1.0 - tip, tip)))


@kernel
def plane_depths(faces: Table[Face], at_origin: float, gradient: Vec, sheet: Floats) -> None:
    """Fill `sheet` with a depth that is linear in position."""
    for block in range(len(faces)):
        store3(sheet[3 * LANES * block :], under_plane(faces[block], at_origin, gradient))


@kernel
def farthest_along(points: Table[Points], direction: Vec) -> float:
    farthest = splat(-math.inf)
    for row in range(len(points)):
        farthest = maximum(farthest, dot(direction, load3(points[row].position)))
    return highest(farthest)


@kernel
def spread_to_corners(faces: Table[Face], depths: Floats, sheet: Floats, shares: Floats) -> bool:
    """Copy the vertices' depths to the corners. Return whether the surface's edge crosses the hull.

    A triangle over that edge keeps, in `shares`, a third for each corner that has water over or under it.
    """
    crossed = False
    for block in range(len(faces)):
        found = at_corners(faces[block], depths)
        if any_lane(shallowest_of(found) <= NO_WATER):
            crossed, within, deepest = True, splat(0.0), deepest_of(found)
            for index in range(3):
                within += where(found[index] > NO_WATER, 1.0 / 3.0, 0.0)
                store(sheet, 3 * block + index, where(found[index] > NO_WATER, found[index], deepest))
            store(shares, block, load(shares, block) * within)
        else:
            for index in range(3):
                store(sheet, 3 * block + index, found[index])
    return crossed


@kernel
def fade_at_edge(
    faces: Table[Face], depths: Floats, crest: tuple[float, Vec], sheet: Floats, shares: Floats
) -> None:
    """For a submerged hull across the surface's edge, give every triangle the hull's mean share inside it.

    Shares by the triangle leave its top and its bottom unequal, and at depth the pressure on the difference
    would outweigh its buoyancy. `crest` gives the depth under the highest water over it.
    """
    within, area = splat(0.0), splat(TINY)
    for block in range(len(faces)):
        found = at_corners(faces[block], depths)
        for index in range(3):
            if any_lane((found[index] > NO_WATER) & (found[index] <= 0.0)):
                return
        within += load(shares, block) * load(faces[block].area, 0)
        area += load(faces[block].area, 0)
    fill(len(faces), total(within) / total(area), shares)
    plane_depths(faces, crest[0], crest[1], sheet)


@kernel
def keep_between(faces: Table[Face], across: Vec, walls: tuple[float, float], shares: Floats) -> None:
    """Scale `shares` by how much of each triangle lies between two upright walls, one perhaps infinite."""
    for block in range(len(faces)):
        face = faces[block]
        along = dot(across, corner(face, 0)), dot(across, corner(face, 1)), dot(across, corner(face, 2))
        between = splat(1.0)
        if walls[0] > -math.inf:
            between = positive_share(add(along, (-walls[0], -walls[0], -walls[0])))
        if walls[1] < math.inf:
            between -= positive_share(add(along, (-walls[1], -walls[1], -walls[1])))
        store(shares, block, load(shares, block) * maximum(between, 0.0))


@kernel
def limit_to_ceiling(faces: Table[Face], ceiling: float, up: Vec, sheet: Floats) -> None:
    """Lower the surface in `sheet` to a level plane, `ceiling` above the hull's origin."""
    down = scale(-1.0, up)
    for block in range(len(faces)):
        for index in range(3):
            row = 3 * block + index
            store(sheet, row, minimum(load(sheet, row), ceiling + dot(down, corner(faces[block], index))))


@kernel
def stack_on(blocks: int, upper: Floats, filled: Floats, lower: Floats) -> None:
    """Put a fluid whose surface is `upper` on top of what is `filled`, and set `lower` to its underside."""
    for row in range(3 * blocks):
        top, below = load(upper, row), load(filled, row)
        store(lower, row, minimum(top, below))
        store(filled, row, maximum(top, below))


@kernel
def fill(rows: int, value: float, array: Floats) -> None:
    for row in range(rows):
        store(array, row, splat(value))
