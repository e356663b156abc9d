"""The closed triangle mesh that everything after loading works on."""

import hashlib
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from pybullet_hydro.core.arrays import Floats, Ints


def crossed(a: Floats, b: Floats) -> Floats:
    """Return `np.cross` of two (n, 3) arrays, in a third of its time for a small mesh."""
    (x, y, z), (u, v, w), product = a.T, b.T, np.empty(a.shape)
    product[:, 0], product[:, 1], product[:, 2] = y * w - z * v, z * u - x * w, x * v - y * u
    return product


@dataclass(frozen=True, eq=False)
class Opening:
    """What an open boat needs to be swamped: its rim, and the material that still displaces water then."""

    rim: Floats  # (n, 3) points; water comes in when any of them is under.
    swamped_volume: float
    swamped_centroid: Floats
    well: Floats | None = None  # (n, 3) points whose convex hull is the hollow in which cargo stands.


@dataclass(frozen=True, eq=False)
class Solid:
    """A closed surface with outward normals, in metres. Its arrays are never written to."""

    vertices: Floats  # (n, 3)
    faces: Ints  # (m, 3), anticlockwise seen from outside.
    opening: Opening | None = None

    @cached_property
    def key(self) -> str:
        """A hash of the content: equal shapes share their preparation."""
        digest = hashlib.sha256(np.ascontiguousarray(self.vertices, np.float64).tobytes())
        digest.update(np.ascontiguousarray(self.faces, np.int64).tobytes())
        if self.opening is not None:
            digest.update(np.append(self.opening.rim, self.opening.swamped_volume).tobytes())
        return digest.hexdigest()

    @property
    def triangles(self) -> Floats:
        """The corners of each face, (m, 3, 3)."""
        return self.vertices.take(self.faces, axis=0)

    @property
    def area_vectors(self) -> Floats:
        """Each face's outward normal times its area."""
        a, b, c = self.triangles.swapaxes(0, 1)
        return 0.5 * crossed(b - a, c - a)

    @property
    def volume(self) -> float:
        return self._moments[0]

    @property
    def rounded_volume(self) -> float:
        """To nine digits, so that copies compare equal however they are placed."""
        return float(f"{self.volume:.9g}")

    @property
    def centroid(self) -> Floats:
        return self._moments[1]

    @property
    def covariance(self) -> Floats:
        """The mean of r r^T over the volume, about the centroid [m^2]."""
        return self._moments[2]

    @cached_property
    def is_box(self) -> bool:
        """Whether it fills its bounds, but for rounding."""
        return bool(abs(np.ptp(self.vertices, axis=0).prod() - self.volume) < 1e-9 * self.volume)

    @cached_property
    def _moments(self) -> tuple[float, Floats, Floats]:
        # Tetrahedra from a point amid the mesh, so that a far origin costs no digits.
        middle = 0.5 * (self.vertices.min(axis=0) + self.vertices.max(axis=0))
        corners = self.triangles - middle
        volumes = np.einsum("ij,ij->i", corners[:, 0], crossed(corners[:, 1], corners[:, 2])) / 6.0
        volume, sums = float(volumes.sum()), corners.sum(axis=1)
        if volume == 0.0:
            return 0.0, middle, np.zeros((3, 3))
        first = volumes @ sums / (4.0 * volume)
        points = np.concatenate([corners, sums[:, None]], axis=1)
        second = (points * volumes[:, None, None]).reshape(-1, 3).T @ points.reshape(-1, 3) / (20.0 * volume)
        return volume, middle + first, second - np.outer(first, first)

    def transformed(self, matrix: Floats, offset: Floats) -> "Solid":
        """Return the solid mapped by `matrix @ x + offset`. A mirror keeps its normals outward."""
        stretch = float(np.linalg.det(matrix))
        opening = self.opening and Opening(
            self.opening.rim @ matrix.T + offset,
            self.opening.swamped_volume * abs(stretch),
            matrix @ self.opening.swamped_centroid + offset,
            None if self.opening.well is None else self.opening.well @ matrix.T + offset,
        )
        faces = self.faces if stretch > 0.0 else np.ascontiguousarray(self.faces[:, ::-1])
        return replace(self, vertices=self.vertices @ matrix.T + offset, faces=faces, opening=opening)
