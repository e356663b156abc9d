"""A surface given by triangles, such as a river's."""

import math
import os
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, TypeAlias, Union

import numpy as np
from numpy.typing import ArrayLike

from pybullet_hydro.core.arrays import Floats, Ints
from pybullet_hydro.core.checks import named_options
from pybullet_hydro.core.errors import MeshError
from pybullet_hydro.fluids import layout
from pybullet_hydro.fluids.axes import to_fluid
from pybullet_hydro.fluids.base import (
    CELLS_PER_FEATURE,
    ROUNDING,
    STEEPEST_SURFACE,
    Surface,
    describe_extent,
    keep,
)
from pybullet_hydro.fluids.layout import Fluid

if TYPE_CHECKING:
    from trimesh.parent import Geometry

_BINS_PER_FACE = 4  # More than one, because a winding river leaves most of its box empty.
_LISTINGS_PER_FACE = 64  # Bounds the memory when long, thin triangles each cross many bins.

SurfaceMesh: TypeAlias = Union[str, os.PathLike[str], "Geometry", tuple[ArrayLike, ArrayLike]]


@named_options
@dataclass(frozen=True, eq=False)
class MeshSurface(Surface):
    """Water under a mesh, and none beside it. Where triangles lie over each other, the highest counts.

    Attributes:
        mesh: A path, a `trimesh.Trimesh` or a pair (vertices, faces), in world axes [m]. It need not be
            closed, and its winding does not matter. A file lies as PyBullet would place it.
    """

    mesh: SurfaceMesh
    _triangles: Floats = field(init=False, repr=False)

    def __post_init__(self) -> None:
        keep(self, _triangles=_read(self.mesh))

    def _describe(self, row: Fluid, up: str) -> Floats:
        corners = _seen_from_above(to_fluid(self._triangles, up), up)
        low, high = corners.min(axis=(0, 1)), corners.max(axis=(0, 1))
        corners[..., :2] -= low[:2]
        faces, areas = _face_records(corners)
        cells, bins, members = _sort_into_bins(corners[..., :2], high[:2] - low[:2])
        describe_extent(row, low[:2], high[:2], cells)
        mean = np.average(corners[..., 2].mean(axis=1), weights=areas)
        row["surface"], row["level"] = layout.MESH, np.clip(mean, low[2], high[2])
        row["lowest"], row["highest"] = low[2], high[2]
        slope_x, slope_y, level = faces[areas.argmax(), layout.FACE_PLANE : layout.FACE_PLANE + 3]
        off_plane = np.abs(corners @ (slope_x, slope_y, -1.0) + level).max()
        if off_plane <= ROUNDING * np.abs([low, high]).max():
            row["steepest"] = math.hypot(slope_x, slope_y)
        else:
            row["steepest"] = STEEPEST_SURFACE  # One sheet may end above another, as at a weir.
            row["feature_length"] = CELLS_PER_FEATURE * math.sqrt(2.0 * np.median(areas))
        lists = cells.prod() + 1
        starts = lists + np.searchsorted(bins, np.arange(lists))
        return np.concatenate([starts, lists + members.size + layout.FACE_SIZE * members, faces.ravel()])


def _read(mesh: SurfaceMesh) -> Floats:
    """Return the corners of the triangles, (n, 3, 3)."""
    if isinstance(mesh, str | os.PathLike):
        from pybullet_hydro.geometry.formats.load import load_triangles

        mesh = load_triangles(mesh, as_pybullet=True)
    try:
        points, indices = (
            (mesh.vertices, mesh.faces) if hasattr(mesh, "vertices") and hasattr(mesh, "faces") else mesh
        )
        vertices, faces = np.asarray(points, np.float64), np.asarray(indices)
    except (TypeError, ValueError, AttributeError):
        raise MeshError(
            f"MeshSurface takes a path, a trimesh.Trimesh or a pair (vertices, faces), not {mesh!r:.80}."
        ) from None
    if (
        vertices.shape[1:] != (3,)
        or faces.shape[1:] != (3,)
        or faces.size == 0
        or faces.dtype.kind not in "iu"
    ):
        raise MeshError(
            "MeshSurface needs vertices of shape (n, 3) and one or more triangles of whole numbers, of shape "
            f"(m, 3), not {vertices.shape} and {faces.shape} of {faces.dtype}."
        )
    if faces.min() < 0 or faces.max() >= len(vertices):
        raise MeshError(f"MeshSurface: its faces must number the vertices from 0 to {len(vertices) - 1}.")
    if not np.isfinite(triangles := vertices[faces]).all():
        raise MeshError("MeshSurface: a vertex holds a NaN or an infinity; each must be a finite point.")
    return triangles


def _seen_from_above(corners: Floats, up: str) -> Floats:
    """Return a copy without walls and degenerate triangles, wound anticlockwise."""
    normals = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
    size = np.ptp(corners, axis=1).max(axis=1)
    noise = np.maximum(np.hypot(normals[:, 0], normals[:, 1]) / STEEPEST_SURFACE, ROUNDING * size**2)
    if not (kept := np.abs(normals[:, 2]) > noise).any():
        raise MeshError(
            f"MeshSurface: seen from above, along {up}, the mesh covers no area. "
            "Turn it, or give the Water the right up=."
        )
    return np.where(normals[:, 2, None, None] > 0.0, corners, corners[:, ::-1])[kept]


def _face_records(corners: Floats) -> tuple[Floats, Floats]:
    """Return the triangles as the kernel reads them, and their areas in plan."""
    sides = np.roll(corners, -1, axis=1) - corners
    inward = np.stack([-sides[..., 1], sides[..., 0]], axis=-1)
    inward /= np.linalg.norm(inward, axis=-1, keepdims=True)
    offsets = -np.sum(inward * corners[..., :2], axis=-1, keepdims=True)
    normals = np.cross(sides[:, 0], sides[:, 1])
    slopes = -normals[:, :2] / normals[:, 2:]
    faces = np.empty((len(corners), layout.FACE_SIZE))
    faces[:, layout.FACE_EDGES : layout.FACE_PLANE] = np.concatenate([inward, offsets], axis=-1).reshape(
        -1, 9
    )
    faces[:, layout.FACE_PLANE : layout.FACE_PLANE + 2] = slopes
    faces[:, layout.FACE_PLANE + 2] = corners[:, 0, 2] - np.sum(slopes * corners[:, 0, :2], axis=1)
    faces[:, layout.FACE_LOWEST] = corners[..., 2].min(axis=1)
    faces[:, layout.FACE_HIGHEST] = corners[..., 2].max(axis=1)
    return faces, 0.5 * normals[:, 2]


def _sort_into_bins(plan: Floats, extent: Floats) -> tuple[Ints, Ints, Ints]:
    """Return the bins along each axis, and sorted pairs of a bin and a triangle whose box touches it."""
    most = _BINS_PER_FACE * len(plan)
    size, low, high = math.sqrt(extent.prod() / most), plan.min(axis=1), plan.max(axis=1)
    slack = 1e-3  # Of a bin, so that rounding cannot put a point on an edge in a bin without its triangle.
    while True:
        cells = np.clip(np.ceil(extent / size), 1, most).astype(np.int64)
        first = np.clip(low * cells / extent - slack, 0, cells - 1).astype(np.int64)
        spans = np.clip(high * cells / extent + slack, 0, cells - 1).astype(np.int64) - first + 1
        counts = spans.prod(axis=1)
        if counts.sum() <= _LISTINGS_PER_FACE * len(plan):
            break
        size *= 1.5
    members = np.repeat(np.arange(len(plan)), counts)
    i, j = np.divmod(np.arange(members.size) - (np.cumsum(counts) - counts)[members], spans[members, 1])
    bins = (first[members, 0] + i) * cells[1] + first[members, 1] + j
    order = np.argsort(bins, kind="stable")
    return cells, bins[order], members[order]
