"""The space that a mesh hides from outside, sampled on a grid. Winding and seams play no part."""

import itertools
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import as_strided
from numpy.typing import NDArray

from pybullet_hydro.core.arrays import Floats, Ints
from pybullet_hydro.geometry.solid import Solid
from pybullet_hydro.geometry.topology import Mask, surface_area

# Lines along the 13 axes and diagonals of a cube pass through grid points, so one line serves many points.
_DIRECTIONS = [step for step in itertools.product((1, 0, -1), repeat=3) if step > (0, 0, 0)]
_OFF_THE_EDGES = np.array([1.3e-4, 2.9e-4, 7.1e-4])  # [cells] So that no line hits a box's diagonal exactly.
_BATCH = 2**16  # Lines, or crossings, worked on at a time.


class Grid(NamedTuple):
    """Points at `origin + index @ steps`."""

    origin: Floats
    steps: Floats
    size: int  # Points along each side.

    def indices(self, points: Floats) -> Floats:
        return (points - self.origin) @ np.linalg.inv(self.steps)


def grid_around(mesh: Solid, size: int) -> Grid:
    """Fit a grid to the mesh in the file's axes, or in its own if it is drawn well askew."""
    weights = np.linalg.norm(mesh.area_vectors, axis=1)
    centres = mesh.triangles.mean(axis=1)
    axes = np.linalg.eigh(np.cov(np.vstack([centres, centres]).T, aweights=np.tile(weights, 2)))[1].T
    axes *= np.sign(np.linalg.det(axes))
    if np.ptp(mesh.vertices @ axes.T, axis=0).prod() > 0.8 * np.ptp(mesh.vertices, axis=0).prod():
        axes = np.eye(3)
    local = mesh.vertices @ axes.T
    cell = np.ptp(local, axis=0) / size
    return Grid((local.min(axis=0) + (0.5 + _OFF_THE_EDGES) * cell) @ axes, cell[:, None] * axes, size)


def escaping_rays(grid: Grid, mesh: Solid) -> NDArray[np.uint8]:
    """Return how many of 26 rays from each point get away without meeting the mesh."""
    indices, escapes = grid.indices(mesh.vertices), np.zeros((grid.size,) * 3, np.uint8)
    for direction in _DIRECTIONS:
        # Shear the grid so that this direction runs straight down the third coordinate.
        along = direction.index(1)
        shear = np.eye(3, dtype=np.int64)[[axis for axis in range(3) if axis != along]]
        shear[:, along] = -np.delete(direction, along)
        shift = -np.minimum(shear, 0).sum(axis=1) * (grid.size - 1)
        sheared = np.column_stack([indices @ shear.T + shift, indices[:, along]])
        first, last = (np.full((2 * grid.size) ** 2, far, np.float32) for far in (np.inf, -np.inf))
        for u, v, depth, _ in _crossings(sheared, mesh.faces):
            np.minimum.at(first, u * 2 * grid.size + v, depth.astype(np.float32))
            np.maximum.at(last, u * 2 * grid.size + v, depth.astype(np.float32))
        start, strides = shift @ (2 * grid.size, 1), first.itemsize * (2 * grid.size * shear[0] + shear[1])
        depths = np.arange(grid.size, dtype=np.float32).reshape(np.where(np.arange(3) == along, -1, 1))
        escapes += depths < as_strided(first[start:], escapes.shape, strides)
        escapes += depths > as_strided(last[start:], escapes.shape, strides)
    return escapes


def times_enclosed(grid: Grid, solid: Solid) -> Ints:
    """Return how often the closed surface winds round each point: 1 or 0, unless it runs through itself."""
    entries = np.zeros((grid.size, grid.size, grid.size + 1), np.int16)
    for u, v, depth, facing in _crossings(grid.indices(solid.vertices), solid.faces):
        np.add.at(
            entries, (u, v, np.clip(np.ceil(depth), 0, grid.size).astype(int)), -facing.astype(np.int16)
        )
    return np.cumsum(entries[:, :, :-1], axis=2, dtype=np.int16)


def surface_around(grid: Grid, inside: Mask) -> Solid | None:
    """Return a smooth solid around the points, with the volume of their cells; None if they are too thin."""
    from scipy.ndimage import gaussian_filter
    from skimage.measure import marching_cubes

    margin = 4
    blurred = gaussian_filter(np.pad(inside, margin).astype(np.float32), 0.8, truncate=3.0)
    half = len(blurred) // 2
    coarse = blurred.reshape(half, 2, half, 2, half, 2).mean(axis=(1, 3, 5))
    level = 0.4999  # Off one half, which a flat wall would hit exactly.
    if coarse.max() <= level:
        return None
    for _ in range(2):
        vertices, faces = marching_cubes(coarse, level)[:2]
        cells = Solid(2.0 * vertices.astype(np.float64) + 0.5 - margin, faces[:, ::-1].astype(np.int64))
        # Blurring eats edges and thin parts. Across a wall the blurred share falls by about 0.3 a cell.
        lost_thickness = (inside.sum() - cells.volume) / surface_area(cells)
        level = float(np.clip(level - 0.3 * lost_thickness, 0.3, level))
    return cells.transformed(grid.steps.T, grid.origin)


def _crossings(points: Floats, faces: Ints) -> Iterator[tuple[Ints, Ints, Floats, Floats]]:
    """Yield where lines at whole (u, v) cross the faces: u, v, the third coordinate, and their facing."""
    low, high = np.ceil(points[:, :2]).astype(np.int32).T, np.floor(points[:, :2]).astype(np.int32).T
    a, b, c = faces.T
    starts = [np.minimum(np.minimum(axis[a], axis[b]), axis[c]) for axis in low]
    counts = [
        np.maximum(np.maximum(axis[a], axis[b]), axis[c]) + 1 - at
        for axis, at in zip(high, starts, strict=True)
    ]
    hit = np.flatnonzero((counts[0] > 0) & (counts[1] > 0))
    # Each face's corners from left to right, and its plane as depth over (u, v).
    corners = points[faces[hit]]
    normals = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0]).T
    corners = np.take_along_axis(corners, np.argsort(corners[:, :, :1], axis=1), axis=1)
    (u0, v0, depth0), (u1, v1, _), (u2, v2, _) = np.ascontiguousarray(corners.transpose(1, 2, 0))
    with np.errstate(divide="ignore", invalid="ignore"):
        slope_u, slope_v = -normals[:2] / normals[2]
        long_side, left_side, right_side = (v2 - v0) / (u2 - u0), (v1 - v0) / (u1 - u0), (v2 - v1) / (u2 - u1)
    seen = (np.abs(normals[2]) > 1e-12) & (u2 > u0)
    left_side, right_side = np.where(u1 > u0, left_side, 0.0), np.where(u2 > u1, right_side, 0.0)
    facing, first_rows = np.sign(normals[2]), starts[0][hit]
    for face, row in _ranges(counts[0][hit] * seen):
        u = first_rows[face] + row
        from_left, from_middle = u - u0[face], u - u1[face]
        one = v0[face] + from_left * long_side[face]
        other = v1[face] + from_middle * np.where(from_middle < 0.0, left_side[face], right_side[face])
        first = np.ceil(np.minimum(one, other)).astype(np.int64)
        width = np.floor(np.maximum(one, other)).astype(np.int64) + 1 - first
        rise, sign = slope_v[face], facing[face]
        depth = depth0[face] + from_left * slope_u[face] + (first - v0[face]) * rise
        for line, step in _ranges(width):
            yield u[line], first[line] + step, depth[line] + step * rise[line], sign[line]


def _ranges(counts: Ints) -> Iterator[tuple[Ints, Ints]]:
    """Yield, in batches, every pair (i, j) with j below `counts[i]`."""
    ends = np.cumsum(counts)
    cuts = np.searchsorted(ends, np.arange(_BATCH, ends.max(initial=0), _BATCH))
    for batch in np.split(np.arange(len(counts)), cuts):
        sizes = counts[batch]
        owner = batch.repeat(sizes)
        yield owner, np.arange(len(owner)) - (np.cumsum(sizes) - sizes).repeat(sizes)
