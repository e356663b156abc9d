"""How much of each face of a surface is hidden behind other parts of it, seen from many directions."""

import math
from typing import Annotated

import numpy as np

from pybullet_hydro.core.arrays import Floats, Floats2D, Floats3D, Floats32, Ints, Ints2D
from pybullet_hydro.core.compiler.jit import inline, kernel
from pybullet_hydro.core.compiler.units import entry
from pybullet_hydro.core.vectors import Vec, dot, get3, get33, put3, rotate, scale, sub
from pybullet_hydro.geometry.booleans import contains
from pybullet_hydro.geometry.sampling import face_samples
from pybullet_hydro.geometry.solid import Solid

_SAMPLES = 8000  # Some ninety across a shadow, which places its edge to about half a percent.
_FLAT = 1e-4  # Of the size: a lower step above a face's plane is the rounding of a file.
_OUTSIDE = 1e-6  # Of the size: how far off its face a point is tried for being buried.
_SEAM = 1e-9  # Faces overlap by this share, so that no point slips between two.
_HEIGHTS_AT_ONCE = 2**22
_POINTS_PER_CELL = 2.0


def can_be_hidden(centers: Floats, normals: Floats, surroundings: Solid) -> np.ndarray:
    """Return which faces have any of the surroundings in front of their plane: on a convex solid, none."""
    vertices = surroundings.vertices
    limits = (centers * normals).sum(axis=1) + _FLAT * np.ptp(vertices, axis=0).max()
    batches = np.array_split(normals, 1 + len(normals) * len(vertices) // _HEIGHTS_AT_ONCE)
    return np.concatenate([(batch @ vertices.T).max(axis=1) for batch in batches]) > limits


def hidden_shares(triangles: Floats, is_buried: np.ndarray, surroundings: Solid, lines: Floats) -> Floats:
    """Return the hidden share of each triangle (columns) along each line (rows), from the side that it faces.

    Of a triangle that `is_buried` in part, the share is of the rest.
    """
    points, owners = face_samples(triangles, _SAMPLES)
    normals = np.cross(*(triangles[:, 1:] - triangles[:, :1]).swapaxes(0, 1))
    normals /= np.linalg.norm(normals, axis=1, keepdims=True)
    tried, step = is_buried[owners], _OUTSIDE * np.ptp(surroundings.vertices, axis=0).max()
    tried[tried] = contains(surroundings, points[tried] + step * normals[owners[tried]])
    points, owners = points[~tried], owners[~tried]
    counts = np.zeros((len(lines), len(triangles)), np.float32)
    _count_hidden(
        points, owners, normals, np.ascontiguousarray(surroundings.vertices),
        np.ascontiguousarray(surroundings.faces), _frames(lines), counts,
    )  # fmt: skip
    return counts / np.bincount(owners, minlength=len(triangles)).clip(1)


def _frames(lines: Floats) -> Floats:
    """Return right-handed axes as rows, the last along each line."""
    along = lines / np.linalg.norm(lines, axis=1, keepdims=True)
    across = np.cross(along, np.eye(3)[np.abs(along).argmin(axis=1)])
    across /= np.linalg.norm(across, axis=1, keepdims=True)
    return np.stack([across, np.cross(along, across), along], axis=1)


@entry
def _count_hidden(
    points: Floats2D,
    owners: Ints,
    normals: Floats2D,
    vertices: Floats2D,
    faces: Ints2D,
    frames: Floats3D,
    counts: Annotated[Floats32, (-1, -1)],
) -> None:
    """For each frame, count the points of each owner that are hidden along z, on the side that it faces."""
    seen, ranked, corners = (
        np.empty((len(points), 3)),
        np.empty((4, len(points))),
        np.empty((len(vertices), 3)),
    )
    chosen, ranked_owners = np.empty(len(points), np.int64), np.empty(len(points), np.int64)
    cells = int(math.sqrt(0.5 * len(points) / _POINTS_PER_CELL)) + 1
    starts = np.empty(cells * cells + 2, np.int64)
    for view in range(2 * len(frames)):
        x, y, z = get33(frames[view // 2])
        frame, count = ((x, y, z) if view % 2 else (y, x, scale(-1.0, z))), 0
        for k in range(len(points)):
            if dot(frame[2], get3(normals[owners[k]])) > 0.0:
                put3(seen[count], rotate(frame, get3(points[k])))
                chosen[count], count = owners[k], count + 1
        if count > 0:
            for k in range(len(vertices)):
                put3(corners[k], rotate(frame, get3(vertices[k])))
            _fit_to_grid(seen[:count], corners, cells)
            _sort_by_cell(seen[:count], chosen, cells, starts, ranked, ranked_owners)
            for face in faces:
                _cover(
                    get3(corners[face[0]]),
                    get3(corners[face[1]]),
                    get3(corners[face[2]]),
                    cells,
                    starts,
                    ranked,
                )
            for rank in range(count):
                counts[view // 2, ranked_owners[rank]] += ranked[3, rank] > 0.0


@kernel
def _fit_to_grid(points: Floats, corners: Floats, cells: int) -> None:
    """Stretch x and y, so that the points span a square of unit cells."""
    for axis in range(2):
        low, high = math.inf, -math.inf
        for k in range(len(points)):
            low, high = min(low, points[k, axis]), max(high, points[k, axis])
        stretch = (cells - 0.5) / (high - low) if high > low else 1.0
        for each in (points, corners):
            for k in range(len(each)):
                each[k, axis] = stretch * (each[k, axis] - low)


@kernel
def _sort_by_cell(
    points: Floats, owners: Ints, cells: int, starts: Ints, ranked: Floats, ranked_owners: Ints
) -> None:
    """Fill `ranked` with rows of x, y, z and zero, and `starts` with the rank at which each cell begins."""
    for cell in range(len(starts)):
        starts[cell] = 0
    for k in range(len(points)):
        starts[int(points[k, 0]) + cells * int(points[k, 1]) + 2] += 1
    for cell in range(1, len(starts)):
        starts[cell] += starts[cell - 1]
    for k in range(len(points)):
        cell = int(points[k, 0]) + cells * int(points[k, 1]) + 1
        rank = starts[cell]
        ranked_owners[rank], starts[cell], ranked[3, rank] = owners[k], rank + 1, 0.0
        ranked[0, rank], ranked[1, rank], ranked[2, rank] = get3(points[k])


@inline
def _cover(a: Vec, b: Vec, c: Vec, cells: int, starts: Ints, ranked: Floats) -> None:
    """Mark the points under a face, if rays enter it: so a point just inside its own hull is seen."""
    (bx, by, bz), (cx, cy, cz) = sub(b, a), sub(c, a)
    if bx * cy - by * cx >= 0.0:
        return
    per_area = 1.0 / (bx * cy - by * cx)
    left, right = _cells_across(a[0], b[0], c[0], cells)
    bottom, top = _cells_across(a[1], b[1], c[1], cells)
    for row in range(bottom, top):
        for rank in range(starts[cells * row + left], starts[cells * row + right]):
            dx, dy = ranked[0, rank] - a[0], ranked[1, rank] - a[1]
            u, v = (dx * cy - dy * cx) * per_area, (bx * dy - by * dx) * per_area
            is_under = (u > -_SEAM) & (v > -_SEAM) & (u + v < 1.0 + _SEAM)
            ranked[3, rank] += is_under & (a[2] + u * bz + v * cz > ranked[2, rank])


@inline
def _cells_across(a: float, b: float, c: float, cells: int) -> tuple[int, int]:
    return int(min(max(min(a, b, c), 0.0), cells)), int(min(max(max(a, b, c) + 1.0, 0.0), cells))
