"""Looks an inner hull's cells up in an outer hull's distance grid."""

import math
from typing import NamedTuple

from pybullet_hydro.core.arrays import Floats32
from pybullet_hydro.core.compiler.jit import inline
from pybullet_hydro.core.simd.lanes import (
    LANES,
    Lanes,
    highest,
    lane3,
    load,
    load3,
    maximum,
    minimum,
    splat,
    splat3,
    sqrt,
    store3,
    where,
    with_lane,
)
from pybullet_hydro.core.vectors import (
    TINY,
    ZERO,
    Vec,
    add,
    dot,
    get3,
    get33,
    rotate,
    scale,
    unrotate,
)
from pybullet_hydro.engine.tables.overlaps import NODE, OuterHull, VoxelBlock


class _Spot(NamedTuple):
    """A point's place in a distance grid."""

    first: int  # Where the least of the eight nodes around it begins.
    layer: int  # The strides of the first two axes.
    row: int
    shares: Vec  # Of the way to the opposite node.
    beyond: float  # Its squared distance from the grid's box.


@inline
def covered_cells(block: VoxelBlock, outer: OuterHull, grid: Floats32) -> Lanes:
    """Return the share of each cell that lies in the outer hull, and set that hull's `cut` and `is_cut`."""
    place, turn = get3(outer.inner_origin), get33(outer.inner_rotation)
    distance = _distance(grid, _locate(outer, add(place, rotate(turn, get3(block.middle)))))
    outer.is_cut = abs(distance) < block.radius
    if not outer.is_cut:
        return splat(1.0 if distance < 0.0 else 0.0)
    centers, sides = add(place, rotate(turn, load3(block.center))), load3(block.sides)
    distances, (x, y, z) = splat(0.0), splat3(ZERO)
    reach = 0.5 * highest(maximum(maximum(sides[0], sides[1]), sides[2]))
    for k in range(LANES):
        spot = _locate(outer, lane3(centers, k))
        distance = _distance(grid, spot)
        distances = with_lane(distances, k, distance)
        if abs(distance) < reach:
            x = with_lane(x, k, _interpolated(grid, spot, 0))
            y = with_lane(y, k, _interpolated(grid, spot, 1))
            z = with_lane(z, k, _interpolated(grid, spot, 2))
    x, y, z = unrotate(turn, (x, y, z))
    across = x * sides[0], y * sides[1], z * sides[2]  # Its length is the cell's width across the surface.
    per_width = 1.0 / (sqrt(dot(across, across)) + TINY)
    areas = where(abs(distances * per_width) < 0.5, per_width * load(block.volume, 0), 0.0)
    store3(outer.cut, scale(areas, (x, y, z)))
    return minimum(maximum(0.5 - distances * per_width, 0.0), 1.0)


@inline
def _locate(outer: OuterHull, point: Vec) -> _Spot:
    i, u, off_x = _along(outer, 0, point[0])
    j, v, off_y = _along(outer, 1, point[1])
    k, w, off_z = _along(outer, 2, point[2])
    row = NODE * outer.nodes[2]
    layer = row * outer.nodes[1]
    return _Spot(i * layer + j * row + k * NODE, layer, row, (u, v, w), off_x**2 + off_y**2 + off_z**2)


@inline
def _along(outer: OuterHull, axis: int, coordinate: float) -> tuple[int, float, float]:
    """Return the node before a coordinate, the share of the way to the next, and how far it is outside."""
    held = min(max(coordinate, outer.low[axis]), outer.high[axis])
    place = (held - outer.low[axis]) * outer.per_spacing[axis]
    node = min(max(int(place), 0), outer.nodes[axis] - 2)
    return node, place - node, coordinate - held


@inline
def _distance(grid: Floats32, spot: _Spot) -> float:
    distance = _interpolated(grid, spot, 3)
    return math.sqrt(distance * distance + spot.beyond) if spot.beyond > 0.0 else distance


@inline
def _interpolated(grid: Floats32, spot: _Spot, number: int) -> float:
    first, (u, v, w) = spot.first + number, spot.shares
    a, b = _between(grid, first, w), _between(grid, first + spot.row, w)
    c, d = _between(grid, first + spot.layer, w), _between(grid, first + spot.layer + spot.row, w)
    near, far = a + v * (b - a), c + v * (d - c)
    return near + u * (far - near)


@inline
def _between(grid: Floats32, at: int, share: float) -> float:
    return float(grid[at] + share * (grid[at + NODE] - grid[at]))
