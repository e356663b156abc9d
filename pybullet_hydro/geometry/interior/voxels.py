"""A solid's volume and surface, divided among the cells of a coarse grid."""

from typing import NamedTuple

import numpy as np

from pybullet_hydro.core.arrays import Floats
from pybullet_hydro.geometry.booleans import contains
from pybullet_hydro.geometry.sampling import face_samples
from pybullet_hydro.geometry.solid import Solid
from pybullet_hydro.geometry.topology import sum_by

_CELLS = 150  # In the bounding box.
_MOST_A_SIDE = 32
_POINTS = 4  # Along each side of a cell, to find what the solid fills of it.
_SURFACE_POINTS = 4000


class Voxels(NamedTuple):
    """What the solid holds of each cell that it reaches, as a box of the same centroid and spread."""

    centers: Floats
    sides: Floats
    volumes: Floats
    areas: Floats  # 0 where a neighbour buries any of the cell's surface.


def voxels_of(solid: Solid, exposed: Floats) -> Voxels:
    """`exposed` is the share of each face that is not buried."""
    low, extents = solid.vertices.min(axis=0), np.ptp(solid.vertices, axis=0)
    counts = _counts(extents)
    step, size = extents / (_POINTS * counts), int(counts.prod())

    def cell_of(points: Floats) -> np.ndarray:
        return np.ravel_multi_index(tuple(((points - low) / extents * counts).astype(int).T), counts, "clip")

    points = low + step * (0.5 + np.indices(_POINTS * counts).reshape(3, -1).T)
    points = points[contains(solid, points)]
    samples, faces = face_samples(solid.triangles, _SURFACE_POINTS)
    shares = (np.linalg.norm(solid.area_vectors, axis=1) / np.bincount(faces))[faces]
    # The surface adds a trace of volume, which places a wall too thin for the grid's points.
    weights = np.append(np.full(len(points), step.prod()), 1e-6 * step.min() * shares)
    points, on_surface = np.vstack([points, samples]), cell_of(samples)
    cells = cell_of(points)
    sums = sum_by(cells, weights[:, None] * np.column_stack([points, points**2, np.ones(len(points))]), size)
    areas = np.bincount(on_surface, shares, size).astype(np.float64)
    is_open = np.bincount(on_surface, shares * (1.0 - exposed[faces]), size) <= 0.01 * areas
    areas = areas * is_open if (areas * is_open).any() else areas
    used = sums[:, 6] > 0.0
    centers, squares = np.hsplit(sums[used, :6] / sums[used, 6:], 2)
    sides = np.sqrt(12.0 * np.maximum(squares - centers**2, 0.0) + step**2)
    return Voxels(centers, sides, sums[used, 6] * solid.volume / sums[:, 6].sum(), areas[used])


def _counts(extents: Floats) -> np.ndarray:
    """Return the cells along each side: about cubes, but at least one across a thin side."""
    thin, middle, long = np.sort(extents)
    side = max(np.cbrt(thin * middle * long / _CELLS), np.sqrt(middle * long / _CELLS), long / _MOST_A_SIDE)
    return np.maximum(np.round(extents / side), 1.0).astype(int)
