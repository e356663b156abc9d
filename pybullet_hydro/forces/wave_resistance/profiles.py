"""A hull seen along each of its axes: how thick it is there, and where it ends in a transom."""

import itertools
from typing import NamedTuple

import numpy as np

from pybullet_hydro.core.arrays import Floats, Ints
from pybullet_hydro.forces.transom import ATTACHED, SEPARATED
from pybullet_hydro.geometry.solid import Solid

CELLS = 48  # Along each axis.
# Rays pass a little off the middle of a cell, so that none runs along an edge of a regular mesh.
_OFF_CENTER = (0.5 + 1e-5 * np.sqrt(2.0), 0.5 - 1e-5 * np.sqrt(3.0), 0.5 + 1e-5 * np.sqrt(7.0))
_ALIKE = 1e-4  # Of a sheet's sum: what that leaves between the two halves of a mirrored shape.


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
        self._thickness = [
            np.maximum(_summed(hits, *plane, np.sign(hits.cosine) * hits.position), 0.0)
            for hits, plane in zip(self._hits, ((1, 2), (0, 2), (0, 1)), strict=True)
        ]
        self._transoms = {pair: self._steep_widths(*pair) for pair in itertools.permutations(range(3), 2)}

    def thickness(self, first: int, second: int) -> Floats:
        """Return the length of solid along the third axis, on the cells of these two."""
        sheet = self._thickness[3 - first - second]
        return sheet if first < second else sheet.T

    def transoms(self, along: int, vertical: int) -> Floats:
        """Return the width of steep faces on the cells of these two axes: facing back, then forward."""
        return self._transoms[along, vertical]

    def is_mirrored(self, along: int, vertical: int) -> bool:
        """Return whether all that is seen on these axes is the same when the vertical one is reversed."""
        edges, across = self.edges[vertical], 3 - along - vertical
        sheets = (
            self.thickness(along, vertical),
            self.thickness(across, vertical),
            self.transoms(along, vertical),
        )
        return bool(np.abs(edges + edges[::-1]).max() <= _ALIKE * edges[-1]) and all(
            np.abs(each - each[..., ::-1]).sum() <= _ALIKE * each.sum() for each in sheets
        )

    def _steep_widths(self, along: int, vertical: int) -> Floats:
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
        # A face that is edge-on meets no ray.
        counts = rows * columns * (vectors[:, axis] != 0.0)
        face = np.repeat(np.arange(len(corners)), counts)
        row, column = np.divmod(np.arange(len(face)) - (np.cumsum(counts) - counts)[face], columns[face])
        row, column = row + first_i[face], column + first_j[face]
        (a, b, c), (d, e, f) = (
            corners[..., k].T.take(face, axis=1) - rays[k][cell] for k, cell in ((i, row), (j, column))
        )
        shares = np.array([b * f - c * e, c * d - a * f, a * e - b * d])
        hit = np.flatnonzero((shares > 0.0).all(axis=0) | (shares < 0.0).all(axis=0))
        face, shares = face[hit], shares.take(hit, axis=1)
        position = (shares * corners[..., axis].T.take(face, axis=1)).sum(axis=0) / shares.sum(axis=0)
        cosine = (vectors[:, axis] / (np.linalg.norm(vectors, axis=1) + 1e-300))[face]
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
