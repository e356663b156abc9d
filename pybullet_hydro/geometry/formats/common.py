"""What the readers share: the size limits, the up axes, and polygons as triangles."""

from typing import NamedTuple

import numpy as np

from pybullet_hydro.core.arrays import Floats, Ints
from pybullet_hydro.geometry.polygons import span, unit_vectors

MAX_TRIANGLES = 4_000_000  # Preparing this many takes a few gigabytes.
MAX_UNPACKED_BYTES = 512 * 2**20  # A binary STL, an OBJ or a 3MF at the limit on triangles fits.
_FLAT = 1e-6  # Of a mesh's diagonal: what single precision and six-digit text leave of a flat polygon.
# Quarter turns that bring each axis to z; they are the ones that COLLADA defines and Blender uses.
TURNS = {
    "x": np.array([[0.0, -1.0, 0.0], [0.0, 0.0, -1.0], [1.0, 0.0, 0.0]]),
    "y": np.array([[1.0, 0.0, 0.0], [0.0, 0.0, -1.0], [0.0, 1.0, 0.0]]),
    "z": np.eye(3),
}


class Contents(NamedTuple):
    """A file's triangles in its own axes, with its unit and node transforms applied.

    The middle corner of each face is one of the file's own vertices, never the centre of a warped polygon.
    """

    vertices: Floats
    faces: Ints
    up: str = "z"


class Unreadable(Exception):
    """What is wrong with a file, worded to follow its name."""


def check_size(triangles: int) -> None:
    if triangles > MAX_TRIANGLES:
        raise Unreadable(
            f"has more than {MAX_TRIANGLES:,} triangles, which is the limit. Decimate it in a mesh editor; "
            "a few thousand are enough for a hull."
        )


def check_unpacked_size(size: int) -> None:
    if size > MAX_UNPACKED_BYTES:
        raise Unreadable(
            f"unpacks to more than {MAX_UNPACKED_BYTES / 2**20:g} MiB, which is the limit. "
            "Decimate it in a mesh editor."
        )


def cut_short(evidence: str) -> Unreadable:
    return Unreadable(f"is truncated or damaged: {evidence}. Copy or export it again.")


def check_indices(indices: Ints, count: int) -> None:
    if indices.size and not 0 <= indices.min() <= indices.max() < count:
        raise cut_short(f"a face uses a vertex that is not among its {count:,}")


def from_triangles(vertices: Floats, corners: Ints) -> Contents:
    """Return the mesh whose triangles are each three of these vertex indices."""
    check_size(corners.size // 3)
    check_indices(corners, len(vertices))
    if corners.size % 3:
        raise cut_short("its last triangle has fewer than three corners")
    return Contents(vertices, corners.reshape(-1, 3))


def fan(corners: Ints) -> Ints:
    """Return the triangles that share the first of the last axis's corners."""
    return np.stack(np.broadcast_arrays(corners[..., :1], corners[..., 1:-1], corners[..., 2:]), axis=-1)


def strip(corners: Ints) -> Ints:
    """Return the triangles of a strip, all facing one way, less the empty ones that join strips."""
    faces = np.column_stack([corners[:-2], corners[1:-1], corners[2:]])
    faces[1::2] = faces[1::2, ::-1]
    return faces[(faces != np.roll(faces, 1, axis=1)).all(axis=1)]


def from_polygons(vertices: Floats, corners: Ints, sizes: Ints) -> Contents:
    """Return the mesh of polygons, given as all their vertex indices in a row and the size of each.

    A warped polygon's shape would depend on the corner that it was cut from, so it is fanned from a new
    vertex at its centre. For a quad, that encloses the same volume as the bilinear surface.
    """
    check_size(int(np.maximum(sizes - 2, 0).sum()))
    check_indices(corners, len(vertices))
    if sizes.sum() != len(corners) or (sizes < 0).any():
        raise cut_short("its faces do not have as many corners as it says")
    starts = np.cumsum(sizes) - sizes
    faces = [np.empty((0, 3), np.int64)]
    for size in np.unique(sizes[sizes >= 3]):
        polygons = corners[starts[sizes == size, None] + np.arange(size)]
        if size == 3 or not np.isfinite(vertices[polygons]).all():  # NaNs are refused later, by name.
            faces.append(fan(polygons).reshape(-1, 3))
        else:
            centres, triangles = _cut(vertices, polygons)
            vertices = np.vstack([vertices, centres])
            faces += triangles
    return Contents(vertices, np.vstack(faces))


def _cut(vertices: Floats, polygons: Ints) -> tuple[Floats, list[Ints]]:
    """Return the vertices to append, and the triangles, for polygons of one size."""
    points = vertices[polygons]
    centres = points.mean(axis=1)
    spokes = points - centres[:, None]
    wedges = np.cross(spokes, np.roll(spokes, -1, axis=1))
    normals = unit_vectors(wedges.sum(axis=1))

    def along_normals(vectors: Floats) -> Floats:
        return np.einsum("pci,pi->pc", vectors, normals)

    diagonal = np.linalg.norm(np.ptp(points, axis=(0, 1)))
    is_flat = np.abs(along_normals(spokes)).max(axis=1) <= _FLAT * diagonal
    # A fan over a concave polygon folds back on itself, and the fold would count as wetted area.
    edges = points[:, 1:] - points[:, :1]
    by_corner = is_flat & (along_normals(np.cross(edges[:, :-1], edges[:, 1:])) >= 0.0).all(axis=1)
    by_centre = ~is_flat & (along_normals(wedges) >= 0.0).all(axis=1)

    rims = polygons[by_centre]
    hubs = len(vertices) + np.arange(len(rims))[:, None]
    faces = [fan(polygons[by_corner]), fan(np.hstack([hubs, rims, rims[:, :1]]))]
    for i in np.flatnonzero(~(by_corner | by_centre)):
        least = np.lexsort(points[i].T)[0]  # The same corner, wherever the file starts.
        faces.append(span([np.roll(polygons[i], -least)], vertices, normals[i]))
    return centres[by_centre], [each.reshape(-1, 3) for each in faces]
