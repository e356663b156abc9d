"""The triangles of a water's boundary, as fine as one camera can tell apart."""

import math
from typing import NamedTuple

import numpy as np

from pybullet_hydro.core.arrays import Floats, Ints
from pybullet_hydro.fluids.axes import to_fluid, to_world
from pybullet_hydro.fluids.mesh_surface import MeshSurface
from pybullet_hydro.fluids.query import Query
from pybullet_hydro.fluids.water import Water
from pybullet_hydro.render.frame import Frame

_MOST_ROWS, _MOST_COLUMNS, _FEWEST = 320, 200, 48  # With the most, a cell spans a hundredth of its distance.
_ALONG_WALL = 128
_PAIRS = np.array([(a, a | bit) for a in range(8) for bit in (1, 2, 4) if not a & bit])  # A frustum's edges.


class Mesh(NamedTuple):
    """In fluid axes, wound so that faces look out of the water.

    Attributes:
        normals: Zero on a wall, which reflects nothing.
        low, high: Only what lies between these, seen from above, is drawn.
    """

    points: Floats
    normals: Floats
    faces: Ints
    low: Floats
    high: Floats


def boundary(water: Water, time: float, frame: Frame) -> list[Mesh]:
    """Return the surface, and the walls and floor of any bounds."""
    if isinstance(water.surface, MeshSurface):
        return [_own_triangles(water)]
    meshes = [_surface(water, time, frame)]
    if water.bounds is not None:
        meshes += _walls(water, time, frame)
    return [mesh for mesh in meshes if mesh is not None]


def heights(water: Water, plan: Floats, time: float) -> Floats:
    """Return the surface's heights over (..., 2) points, carried on level beyond the water's edge."""
    low, high = water._box()
    points = np.zeros((*plan.shape[:-1], 3))
    points[..., :2] = np.clip(plan, low[:2], high[:2])
    query = Query("Water.height", water._packed(water.up), to_world(points, water.up), time, water.up)
    return np.minimum(query.heights(), high[2]).reshape(query.shape)


def upward_triangles(water: Water) -> Floats:
    """Return the corners of a `MeshSurface`'s triangles, (n, 3, 3), in fluid axes and facing up."""
    corners = to_fluid(water.surface._triangles, water.up).copy()
    faces_down = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])[:, 2] < 0.0
    corners[faces_down] = corners[faces_down, ::-1]
    corners[..., 2] = np.minimum(corners[..., 2], water._box()[1][2])
    return corners


def _own_triangles(water: Water) -> Mesh:
    corners = upward_triangles(water)
    normals = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
    faces = np.arange(3 * len(corners)).reshape(-1, 3)
    return Mesh(corners.reshape(-1, 3), _unit(normals).repeat(3, axis=0), faces, *water._box())


def _surface(water: Water, time: float, frame: Frame) -> Mesh | None:
    row, (low, high) = water._packed(water.up)[0][0], water._box()
    seen = _between_levels(frame.corners, min(row["lowest"], high[2]), high[2])
    if not len(seen):
        return None
    clearance = abs(frame.eye[2] - heights(water, frame.eye[:2], time))
    is_plane = row["feature_length"] == math.inf or row["steepest"] == 0.0
    relief = 0.0 if is_plane else 0.25 * (row["highest"] - row["lowest"])
    height, width = frame.depths.shape
    shape = min(max(height, _FEWEST), _MOST_ROWS), min(max(width // 2, _FEWEST), _MOST_COLUMNS)
    plan = _fan(
        frame, seen[:, :2], max(clearance, relief), *((_FEWEST, 2) if row["steepest"] == 0.0 else shape)
    )
    points = np.dstack([plan, heights(water, plan, time)])
    normals = _unit(np.cross(np.gradient(points, axis=0), np.gradient(points, axis=1)))
    if not is_plane:  # Waves that the grid cannot follow would shimmer, so far water is shaded as flat.
        cell = np.linalg.norm(np.gradient(plan, axis=0), axis=-1, keepdims=True)
        normals[..., :2] /= 1.0 + (cell / row["feature_length"]) ** 2
    return Mesh(points.reshape(-1, 3), normals.reshape(-1, 3), grid_faces(*plan.shape[:2]), low, high)


def _between_levels(corners: Floats, lowest: float, highest: float) -> Floats:
    """Return the corners of the part of a frustum that lies between two heights."""
    starts, ends = corners[_PAIRS[:, 0]], corners[_PAIRS[:, 1]]
    found = [corners[(corners[:, 2] >= lowest) & (corners[:, 2] <= highest)]]
    for level in (lowest, highest):
        cut = (starts[:, 2] < level) != (ends[:, 2] < level)
        a, b = starts[cut], ends[cut]
        found.append(a + (level - a[:, 2:]) / (b[:, 2:] - a[:, 2:]) * (b - a))
    return np.vstack(found)


def _fan(frame: Frame, seen: Floats, clearance: float, count: int, columns: int) -> Floats:
    """Return a grid (count, columns, 2) over the convex hull of `seen`, with rows across the line of sight.

    Cells grow in proportion to their distance from the camera, which is `clearance` from the water.
    """
    corners, eye = frame.corners, frame.eye[:2]
    left = (corners[1] - corners[5])[:2] + (corners[1] - corners[3])[
        :2
    ] * 1e-6  # Any roll leaves a direction.
    left /= np.linalg.norm(left) or 1.0
    axes = np.array([(left[1], -left[0]), left])
    along, across = axes @ (seen - eye).T
    margin = 1e-3 * float(np.linalg.norm(corners[0] - corners[6]))
    clearance = max(clearance, 1e3 * margin)
    ends = np.arcsinh((np.array([along.min() - margin, along.max() + margin])) / clearance)
    rows = clearance * np.sinh(np.linspace(ends[0], ends[1], count))

    # The hull's width at a row is where the lines between all pairs of its corners cross that row.
    first, second = np.triu_indices(len(along))
    runs = along[second] - along[first]
    shares = (rows.clip(along.min(), along.max())[:, None] - along[first]) / np.where(runs, runs, 1.0)
    crossings = across[first] + shares * (across[second] - across[first])
    is_crossed = (shares >= 0.0) & (shares <= 1.0) & (runs != 0.0)
    least = np.where(is_crossed, crossings, across.max()).min(axis=1)
    most = np.where(is_crossed, crossings, across.min()).max(axis=1)
    nearby = np.clip(np.arange(count)[:, None] + (-1, 0, 1), 0, count - 1)
    reach = np.hypot(rows, clearance)
    edges = np.arcsinh(np.array([least[nearby].min(axis=1), most[nearby].max(axis=1)]) / reach)
    spare = 0.02 * (edges[1] - edges[0]) + 1e-9
    offsets = reach[:, None] * np.sinh(np.linspace(edges[0] - spare, edges[1] + spare, columns, axis=1))
    return eye + rows[:, None, None] * axes[0] + offsets[..., None] * axes[1]


def _walls(water: Water, time: float, frame: Frame) -> list[Mesh | None]:
    """An open side is closed beyond the camera's reach."""
    (low, high), reach = water._box(), np.ptp(frame.corners, axis=0).max()
    low = np.maximum(low, frame.corners.min(axis=0) - reach)
    high = np.minimum(high, frame.corners.max(axis=0) + reach)
    if (low >= high).any():
        return []
    rim = np.array([low[:2], (high[0], low[1]), high[:2], (low[0], high[1]), low[:2]])
    plan = np.linspace(rim[:-1], rim[1:], _ALONG_WALL, axis=1).reshape(-1, 2)
    tops = np.maximum(heights(water, plan, time), low[2])
    sides = np.stack([np.column_stack([plan, np.full(len(plan), low[2])]), np.column_stack([plan, tops])], 1)
    floor = np.column_stack([rim[[0, 1, 3, 2]], np.full(4, low[2])]).reshape(2, 2, 3)
    anywhere = np.full(3, math.inf)
    return [
        Mesh(
            grid.reshape(-1, 3),
            np.zeros((grid.size // 3, 3)),
            grid_faces(*grid.shape[:2]),
            -anywhere,
            anywhere,
        )
        for grid in (sides, floor)
    ]


def grid_faces(rows: int, columns: int) -> Ints:
    firsts = (np.arange(rows - 1)[:, None] * columns + np.arange(columns - 1)).reshape(-1, 1)
    return (firsts + np.array([0, columns, columns + 1, 0, columns + 1, 1])).reshape(-1, 3)


def _unit(vectors: Floats) -> Floats:
    return vectors / np.sqrt(np.einsum("...k,...k", vectors, vectors)).clip(1e-300)[..., None]
