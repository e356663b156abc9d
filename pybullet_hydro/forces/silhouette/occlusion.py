"""A table of each face's hidden area against direction: how it is made, and how a kernel reads it.

The directions are nodes (1, u, v), (v, 1, u) and (u, v, 1) on three sides of a cube. They crowd toward its
axes and its middle planes, where things lie in line. A node holds n . node times the face's hidden share,
seen from whichever end of that line it faces. Between flat faces that is nearly linear in u and v.
"""

import hashlib
import math
import weakref
from typing import NamedTuple

import numpy as np

from pybullet_hydro.core.arrays import Floats, Matrix3
from pybullet_hydro.core.cache.disk import cached_arrays
from pybullet_hydro.core.compiler.jit import inline, kernel
from pybullet_hydro.core.simd.lanes import (
    LANES,
    Lanes,
    Lanes3,
    lane,
    maximum,
    minimum,
    nearest_integer,
    splat,
    sqrt,
    where,
    where3,
    with_lane,
)
from pybullet_hydro.core.vectors import TINY, get33, rotate
from pybullet_hydro.forces.base import Shape, Site
from pybullet_hydro.forces.silhouette.per_axis import PerAxisRow
from pybullet_hydro.geometry.principal import principal_axes
from pybullet_hydro.geometry.silhouette import projected_area
from pybullet_hydro.geometry.solid import Solid
from pybullet_hydro.wetting.blocks import by_face


class ShadowRow(PerAxisRow):
    shadow_cells: int  # Along an edge of the cube; zero if nothing can be hidden.
    shadow_axes: Matrix3  # The cube's, as rows.


_METHOD = 1  # In the cache's key.
_CELLS = 24  # No two nodes are over 5.5 degrees apart.
_MOST_ENTRIES = 2**24  # A hull of over 9,000 faces gets fewer directions.
_FEWEST_CELLS = 8
_UNIT = 2.0**-14  # Of an entry, which has 16 bits and is at most sqrt(3).


class ShadowTable(NamedTuple):
    cells: int
    axes: Floats
    entries: Floats  # The bytes of an int16 array of (side, u, v, face), so that they fit the pool of data.


_NONE = ShadowTable(0, np.eye(3), np.zeros(0))
_made: weakref.WeakKeyDictionary[Shape, dict[bytes, ShadowTable]] = weakref.WeakKeyDictionary()


def shadow_table(site: Site) -> ShadowTable:
    """Return the table for a hull. Its copies get the very same one."""
    made, link_axes = _made.setdefault(site.shape, {}), site.to_link[:3, :3]
    if link_axes.tobytes() not in made:
        made[link_axes.tobytes()] = _make(site.shape, link_axes)
    return made[link_axes.tobytes()]


def _make(shape: Shape, link_axes: Floats) -> ShadowTable:
    from pybullet_hydro.geometry.shadows import can_be_hidden, hidden_shares

    corners, centers, normals, areas, exposed = (
        by_face(shape.faces, name) for name in ("corners", "center", "normal", "area", "exposed")
    )
    around = shape.surroundings
    chosen = can_be_hidden(centers, normals, around) & (exposed > 0.0)
    if not chosen.any():
        return _NONE
    cells = min(max(int(math.sqrt(_MOST_ENTRIES / (3 * len(areas)))) // 2 * 2, _FEWEST_CELLS), _CELLS)
    axes = max((link_axes, principal_axes(around).T), key=lambda rows: _deepest_shadow(around, rows))
    triangles, is_buried = corners[chosen].reshape(-1, 3, 3), (exposed < areas)[chosen]

    def compute() -> dict[str, np.ndarray]:
        lines = _nodes(cells) @ axes
        entries = np.zeros((len(lines), len(areas)), np.int16)
        shares = hidden_shares(triangles, is_buried, around, lines)
        entries[:, chosen] = np.rint(shares * (lines @ normals[chosen].T) / _UNIT)
        return {"entries": entries}

    content = hashlib.sha256(corners.tobytes() + exposed.tobytes() + axes.tobytes()).hexdigest()
    entries = cached_arrays("shadows", f"{_METHOD} {cells} {content} {around.key}", compute)["entries"]
    return ShadowTable(cells, axes, entries.reshape(-1).view(np.float64))


def _deepest_shadow(solid: Solid, directions: Floats) -> float:
    """Return the most layers of surface that lie in line, on average, along one of the directions."""
    layers = 0.5 * np.abs(solid.area_vectors @ directions.T).sum(axis=0)
    return round(float((layers / [projected_area(solid, each) + TINY for each in directions]).max()), 3)


def _nodes(cells: int) -> Floats:
    steps = np.linspace(-1.0, 1.0, cells + 1)
    u, v = np.meshgrid(steps * np.abs(steps), steps * np.abs(steps), indexing="ij")
    side = np.column_stack([np.ones(u.size), u.ravel(), v.ravel()])
    return np.vstack([np.roll(side, turn, axis=1) for turn in range(3)])


@kernel
def hidden_flux(
    model: ShadowRow, entries: Floats, blocks: tuple[int, int], velocity: Lanes3, sides: Lanes
) -> Lanes:
    """Return the part of |n . velocity| that is hidden, for the first of `blocks` out of the second.

    `sides` is positive for a face that advances, negative for one that retreats, and zero to pass it over.
    """
    x, y, z = rotate(get33(model.shadow_axes), velocity)
    is_x, is_y = (abs(x) >= abs(y)) & (abs(x) >= abs(z)), abs(y) >= abs(z)
    major, second, third = where3(is_x, (x, y, z), where3(is_y, (y, z, x), (z, x, y)))
    cells, faces = model.shadow_cells, LANES * blocks[1]
    (row, along_u), (column, along_v) = (
        _cell(second / (major + TINY), cells),
        _cell(third / (major + TINY), cells),
    )
    nodes = (where(is_x, 0.0, where(is_y, 1.0, 2.0)) * (cells + 1.0) + row) * (cells + 1.0) + column
    table, next_row = entries.view(np.int16), (cells + 1) * faces
    a = b = c = d = splat(0.0)
    for k in range(LANES):
        if lane(sides, k) != 0.0:
            at = int(lane(nodes, k)) * faces + LANES * blocks[0] + k
            a, b = with_lane(a, k, table[at]), with_lane(b, k, table[at + faces])
            c, d = with_lane(c, k, table[at + next_row]), with_lane(d, k, table[at + next_row + faces])
    unit = where(sides > 0.0, _UNIT, -_UNIT) * major
    low = _between(maximum(unit * a, 0.0), maximum(unit * b, 0.0), along_v)
    return _between(low, _between(maximum(unit * c, 0.0), maximum(unit * d, 0.0), along_v), along_u)


@inline
def _cell(slope: Lanes, cells: int) -> tuple[Lanes, Lanes]:
    """Return the cell that holds a coordinate from -1 to 1, and how far across the cell it lies."""
    half, root = 0.5 * cells, sqrt(abs(slope))
    cell = nearest_integer(half * (1.0 + where(slope > 0.0, root, -root)) - 0.5)
    cell = minimum(maximum(cell, 0.0), cells - 1.0)
    start = cell - half
    return cell, (half * half * slope - start * abs(start)) / abs(2.0 * start + 1.0)


@inline
def _between(start: Lanes, end: Lanes, share: Lanes) -> Lanes:
    return start + share * (end - start)
