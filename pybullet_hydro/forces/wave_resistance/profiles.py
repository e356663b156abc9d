"""A hull seen along each of its axes: how thick it is there, and where it ends in a transom."""

from typing import NamedTuple

import numpy as np

from pybullet_hydro.core.arrays import Floats, Ints
from pybullet_hydro.forces.transom import ATTACHED, SEPARATED
from pybullet_hydro.geometry.solid import Solid

CELLS = 48  # Along each axis, but for that of a prism, where one holds all.
_PRISM = 1e-9  # The share of a prism's volume that rounding leaves to faces that taper it.
# Rays pass a little off the middle of a cell, so that none runs along an edge of a regular mesh.
_OFF_CENTER = (0.5 + 1e-5 * np.sqrt(2.0), 0.5 - 1e-5 * np.sqrt(3.0), 0.5 + 1e-5 * np.sqrt(7.0))
_ALIKE = 1e-4  # Of a sheet's sum: what that leaves between the two halves of a mirrored shape.


class _Hits(NamedTuple):
    """Where rays along one axis cross the surface."""

    cells: list[Ints]  # On each axis.
    position: Floats  # Along the ray.
    cosine: Floats  # Of the outward normal with the ray.


class Profiles:
    """A solid on a grid that is finest where it has most of its surface, so a mast costs its hull little."""

    def __init__(self, solid: Solid) -> None:
        corners, vectors = solid.triangles, solid.area_vectors
        low, high, areas = corners.min(axis=1), corners.max(axis=1), np.abs(vectors)
        ends = np.array([low.min(axis=0), high.max(axis=0)])
        tapers = (areas * np.minimum(high - ends[0], ends[1] - low)).sum(axis=0) > _PRISM * solid.volume
        self.edges = [
            _edges(low[:, k], high[:, k], np.delete(vectors, k, axis=1)) if tapers[k] else ends[:, k]
            for k in range(3)
        ]
        self.widths = [edges[1:] - edges[:-1] for edges in self.edges]
        rays = [self.edges[k][:-1] + _OFF_CENTER[k] * self.widths[k] for k in range(3)]
        firsts, stops = (np.array([rays[k].searchsorted(at[:, k]) for k in range(3)]) for at in (low, high))
        cosines = vectors / (np.linalg.norm(vectors, axis=1, keepdims=True) + 1e-300)
        self._thickness: list[Floats] = []
        self._transoms: dict[tuple[int, int], Floats] = {}
        for axis, plane in enumerate(((1, 2), (0, 2), (0, 1))):
            hits = _cast(corners, cosines[:, axis], rays, (firsts, stops - firsts), axis)
            lengths = self._summed(hits, *plane, np.sign(hits.cosine) * hits.position)
            self._thickness.append(np.maximum(lengths, 0.0))
            steep = ((np.array([-hits.cosine, hits.cosine]) - ATTACHED) / (SEPARATED - ATTACHED)).clip(0, 1)
            for vertical, across in (plane, plane[::-1]):
                widths = self.widths[across][hits.cells[across]] * steep
                self._transoms[axis, vertical] = np.array(
                    [self._summed(hits, axis, vertical, k) for k in widths]
                )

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
        if len(edges) == 2:
            return True
        sheets = (
            self.thickness(along, vertical),
            self.thickness(across, vertical),
            self.transoms(along, vertical),
        )
        return bool(np.abs(edges + edges[::-1]).max() <= _ALIKE * edges[-1]) and all(
            np.abs(each - each[..., ::-1]).sum() <= _ALIKE * each.sum() for each in sheets
        )

    def _summed(self, hits: _Hits, first: int, second: int, values: Floats) -> Floats:
        rows, columns = len(self.widths[first]), len(self.widths[second])
        flat = hits.cells[first] * columns + hits.cells[second]
        return np.bincount(flat, values, rows * columns).astype(np.float64).reshape(rows, columns)


def _cast(corners: Floats, cosines: Floats, rays: list[Floats], spans: tuple[Ints, Ints], axis: int) -> _Hits:
    """`spans` are the first ray within each face's bounds and the number of them, both (axis, face)."""
    (i, j), (firsts, numbers) = ((axis + 1) % 3, (axis + 2) % 3), spans
    counts = numbers[i] * numbers[j] * (cosines != 0.0)  # A face that is edge-on meets no ray.
    face = np.arange(len(corners)).repeat(counts)
    row, column = np.divmod(np.arange(len(face)) - (counts.cumsum() - counts)[face], numbers[j][face])
    row, column = row + firsts[i][face], column + firsts[j][face]
    (a, b, c), (d, e, f) = (
        corners[..., k].T.take(face, axis=1) - rays[k][cell] for k, cell in ((i, row), (j, column))
    )
    shares = np.array([b * f - c * e, c * d - a * f, a * e - b * d])
    hit = np.flatnonzero((shares > 0.0).all(axis=0) | (shares < 0.0).all(axis=0))
    face, shares = face[hit], shares.take(hit, axis=1)
    position = (shares * corners[..., axis].T.take(face, axis=1)).sum(axis=0) / shares.sum(axis=0)
    # A face belongs to the cell of the last ray that still meets the solid behind it.
    behind = rays[axis].searchsorted(position) - (cosines[face] > 0.0)
    cells = [np.minimum(np.maximum(behind, 0), len(rays[axis]) - 1), row[hit], column[hit]]
    return _Hits(cells[-axis:] + cells[:-axis], position, cosines[face])


def _edges(low: Floats, high: Floats, sideways: Floats) -> Floats:
    """Return edges that are spread a third evenly and two thirds by the area of the sides."""
    probes = np.linspace(low.min(), high.max(), CELLS + 1)
    below = np.clip((probes[:, None] - low) / (high - low + 1e-9 * np.ptp(probes)), 0.0, 1.0)
    area, even = below @ np.linalg.norm(sideways, axis=1), np.linspace(0.0, 1.0, CELLS + 1)
    return np.interp(even, (even + 2.0 * area / area[-1]) / 3.0, probes)
