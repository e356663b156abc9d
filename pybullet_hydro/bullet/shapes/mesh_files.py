"""The mesh files that a link names, and whether each still is what PyBullet collides with."""

import os
import struct
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pybullet_hydro.bullet.api import origins
from pybullet_hydro.bullet.shapes.primitives import Part
from pybullet_hydro.bullet.shapes.probing import directions
from pybullet_hydro.bullet.shapes.searched_files import searched_triangles
from pybullet_hydro.core.arrays import Floats, Ints
from pybullet_hydro.core.cache.memory import Memo
from pybullet_hydro.core.errors import MeshError
from pybullet_hydro.geometry.formats.load import load_triangles
from pybullet_hydro.geometry.prepare import prepare
from pybullet_hydro.geometry.solid import Solid
from pybullet_hydro.geometry.transform import IDENTITY, Transform

# Relative to a mesh's diagonal. PyBullet moves a hull's vertices by up to 1e-4 of its box along each axis.
_AGREEMENT = 3e-4
_SPOT_CHECKS = 48
_STL_HEADER, _STL_TRIANGLE = 84, 50  # Bytes, in a binary file.

Mask = NDArray[np.bool_]

_loaded: Memo[tuple[Floats, Ints]] = Memo(lambda mesh: len(mesh[1]))
_prepared: Memo[Solid] = Memo(lambda solid: len(solid.faces))


class MeshFile(NamedTuple):
    """A file, scaled and placed in a link's COM frame."""

    path: str
    matrix: Floats
    offset: Floats
    probed: Solid | None = None  # Its loose triangles, if only PyBullet can find the file.

    @classmethod
    def of(cls, part: Part, frame: Transform = IDENTITY) -> "MeshFile":
        placement = frame.after(part.placement)
        return cls(locate(part), placement.rotation * part.size, placement.offset)

    def searched_for(self) -> "MeshFile":
        """Return it with its triangles as PyBullet finds them, if it is not where we looked."""
        if os.path.isabs(self.path) or os.path.exists(self.path):
            return self
        return self._replace(probed=searched_triangles(self.path))

    @property
    def axes(self) -> Floats:
        """The file's axes in the COM frame, as columns."""
        return self.matrix / np.linalg.norm(self.matrix, axis=0)

    def points(self) -> Floats:
        """Return the placed vertices that faces use. Raises `MeshError` if the file cannot be read."""
        vertices, faces = self._mesh()
        points = vertices[np.unique(faces)] @ self.matrix.T + self.offset
        if not (len(points) and np.isfinite(points).all()):
            raise MeshError(f'"{self.path}" is empty, or holds a NaN.')
        return points

    def triangles(self) -> Floats:
        vertices, faces = self._mesh()
        return (vertices @ self.matrix.T + self.offset)[faces]

    def solid(self, max_triangles: int | None) -> Solid:
        """Return the repaired, reduced and placed solid. Raises `MeshError` if there is none."""
        if np.linalg.det(self.matrix) == 0.0:
            raise MeshError(f'"{self.path}" is scaled flat.')
        solid = _prepared.get(
            (self.path, self.probed.key if self.probed else stamp(self.path), max_triangles),
            lambda: prepare(*self._mesh(), name=self.path, max_triangles=max_triangles)[0],
        )
        return solid.transformed(self.matrix, self.offset)

    def _mesh(self) -> tuple[Floats, Ints]:
        if self.probed:
            return self.probed.vertices, self.probed.faces
        return _loaded.get((self.path, stamp(self.path)), lambda: load_triangles(self.path, as_pybullet=True))


def locate(part: Part) -> str:
    """Return the path of a part's file."""
    return origins.find(os.fsdecode(part.file))


def stamp(path: str) -> tuple[int, ...]:
    """Return the file's identity, size and times, to detect a change; empty if there is no such file."""
    try:
        status = os.stat(path)
    except (OSError, ValueError):
        return ()
    return status.st_dev, status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns


def is_text_stl(part: Part) -> bool:
    """Whether this names an ASCII STL, which PyBullet leaves out of a link without a word."""
    if not (part.names_file and part.file.lower().endswith(b".stl")):
        return False
    try:
        with open(locate(part), "rb") as file:
            start = file.read(512).ljust(_STL_HEADER)
            size = os.fstat(file.fileno()).st_size
    except OSError:
        return False
    count = struct.unpack_from("<I", start, _STL_HEADER - 4)[0]
    return size != _STL_HEADER + _STL_TRIANGLE * count and b"facet" in start.lower()


def hull_vertices_of(file: MeshFile, vertices: Floats) -> Mask:
    """Return which vertices of PyBullet's hulls come from the file: none, unless they span all of it."""
    try:
        points = file.points()
    except MeshError:
        return np.zeros(len(vertices), bool)
    held = are_vertices(vertices, points)
    if held.any():
        ways = directions(64).reshape(8, 8, 3)  # A few at a time, so that a large mesh needs little memory.
        shortfall = max(((k @ points.T).max(axis=1) - (k @ vertices[held].T).max(axis=1)).max() for k in ways)
        held &= shortfall <= _tolerance(points)
    return held


def spot_checks(file: MeshFile) -> tuple[Floats, float]:
    """Return some of the file's vertices, and how near to them PyBullet's copy of it must pass."""
    points = file.triangles()[:, 1]  # Never the centre of a warped polygon, which PyBullet cuts otherwise.
    return points[np.linspace(0, len(points) - 1, _SPOT_CHECKS).astype(int)], _tolerance(points)


def are_vertices(found: Floats, points: Floats) -> Mask:
    """Return which of the found points are among `points`, to within PyBullet's precision."""
    from scipy.spatial import KDTree

    tree = KDTree(points, balanced_tree=False, compact_nodes=False)
    return np.isfinite(tree.query(np.nan_to_num(found, nan=1e30), distance_upper_bound=_tolerance(points))[0])


def _tolerance(points: Floats) -> float:
    float32_error = 2e-7 * float(np.abs(points).max())  # PyBullet reads files in single precision.
    return _AGREEMENT * float(np.linalg.norm(np.ptp(points, axis=0))) + float32_error
