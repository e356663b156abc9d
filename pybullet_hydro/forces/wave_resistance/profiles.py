"""A hull seen along each of its axes: how thick it is there, and where it ends in a transom."""

from typing import NamedTuple

import numpy as np

from pybullet_hydro.core.arrays import Floats, Ints
from pybullet_hydro.forces.transom import ATTACHED, SEPARATED
from pybullet_hydro.geometry.solid import Solid

CELLS = 48  # Along each axis.
# Rays pass a little off the middle of a cell, so that none runs along an edge of a regular mesh.
_OFF_CENTER = (0.5 + 1e-5 * np.sqrt(2.0), 0.5 - 1e-5 * np.sqrt(3.0), 0.5 + 1e-5 * np.sqrt(7.0))


class _Hits(NamedTuple):
    """Where rays along one axis cross the surface."""

    cells: Ints  # (3, hits)
    position: Floats  # Along the ray.
    cosine: Floats  # Of the outward normal with the ray.


class Profiles:
    """A solid on a grid that is finest where it has most of its surface, so a mast costs its hull little."""

    def __init__(self, solid: Solid) -> None:
        corners, vectors = solid.triangles, solid.area_vectors
        self.edges = [_edges(corners[..., axis], np.delete(vectors, axis, axis=1)) for axis in range(3)]
        self.widths = [np.diff(edges) for edges in self.edges]
        self._hits = [self._cast(corners, vectors, axis) for axis in range(3)]

    def thickness(self, first: int, second: int) -> Floats:
        """Return the length of solid along the third axis, on the cells of these two."""
        hits = self._hits[3 - first - second]
        return np.maximum(_summed(hits, first, second, np.sign(hits.cosine) * hits.position), 0.0)

    def transoms(self, along: int, vertical: int) -> Floats:
        """Return the width of steep faces on the cells of these two axes: facing back, then forward."""
        hits = self._hits[along]
        widths = self.widths[3 - along - vertical][hits.cells[3 - along - vertical]]
        steep = np.clip(
            (np.multiply.outer((-1.0, 1.0), hits.cosine) - ATTACHED) / (SEPARATED - ATTACHED), 0, 1
        )
        return np.array([_summed(hits, along, vertical, widths * each) for each in steep])

    def _cast(self, corners: Floats, vectors: Floats, axis: int) -> _Hits:
        i, j = (axis + 1) % 3, (axis + 2) % 3
        rays = [self.edges[k][:-1] + _OFF_CENTER[k] * self.widths[k] for k in range(3)]
        low, high = corners.min(axis=1), corners.max(axis=1)
        first_i, first_j = rays[i].searchsorted(low[:, i]), rays[j].searchsorted(low[:, j])
        rows, columns = rays[i].searchsorted(high[:, i]) - first_i, rays[j].searchsorted(high[:, j]) - first_j
        counts = rows * columns
        face = np.repeat(np.arange(len(corners)), counts)
        row, column = np.divmod(np.arange(len(face)) - (np.cumsum(counts) - counts)[face], columns[face])
        row, column = row + first_i[face], column + first_j[face]
        u, v = corners[face, :, i].T - rays[i][row], corners[face, :, j].T - rays[j][column]
        shares = u[[1, 2, 0]] * v[[2, 0, 1]] - u[[2, 0, 1]] * v[[1, 2, 0]]
        hit = (shares > 0.0).all(axis=0) | (shares < 0.0).all(axis=0)
        face, shares = face[hit], shares[:, hit]
        position = (shares * corners[face, :, axis].T).sum(axis=0) / shares.sum(axis=0)
        cosine = vectors[face, axis] / (np.linalg.norm(vectors[face], axis=1) + 1e-300)
        # A face belongs to the cell of the last ray that still meets the solid behind it.
        behind = np.clip(rays[axis].searchsorted(position) - (cosine > 0.0), 0, CELLS - 1)
        return _Hits(np.roll([behind, row[hit], column[hit]], axis, axis=0), position, cosine)


def _summed(hits: _Hits, first: int, second: int, values: Floats) -> Floats:
    flat = hits.cells[first] * CELLS + hits.cells[second]
    return np.bincount(flat, values, CELLS * CELLS).astype(np.float64).reshape(CELLS, CELLS)


def _edges(coordinates: Floats, sideways: Floats) -> Floats:
    """Return edges that are spread a third evenly and two thirds by the area of the sides."""
    low, high = coordinates.min(axis=1), coordinates.max(axis=1)
    probes = np.linspace(low.min(), high.max(), CELLS + 1)
    below = np.clip((probes[:, None] - low) / (high - low + 1e-9 * np.ptp(probes)), 0.0, 1.0)
    area, even = below @ np.linalg.norm(sideways, axis=1), np.linspace(0.0, 1.0, CELLS + 1)
    return np.interp(even, (even + 2.0 * area / area[-1]) / 3.0, probes)
