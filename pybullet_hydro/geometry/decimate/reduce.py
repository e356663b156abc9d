"""Fewer triangles with the same hydrostatics: collapse edges on one side, mirror it, restore the moments."""

from dataclasses import replace

import numpy as np

from pybullet_hydro.core.arrays import Floats
from pybullet_hydro.core.cache.disk import Arrays, cached_arrays
from pybullet_hydro.geometry.decimate.edge_collapse import collapse
from pybullet_hydro.geometry.decimate.match_moments import match_moments, moments
from pybullet_hydro.geometry.manifolds import from_manifold, to_manifold
from pybullet_hydro.geometry.solid import Solid
from pybullet_hydro.geometry.topology import compact, components, edges_of

_VERSION = 3  # Raise it whenever the result changes.
_MIRROR_TOLERANCE = 1e-3  # Of the extent along each axis.
_FEWEST_MIRRORED = 100  # Triangles; with fewer, the seam down the middle would take most of them.
_MOST_WARPED = 20_000  # Triangles; with more, the moments are right without a warp.
_FACES_PER_PART, _FACES_PER_HANDLE = 8, 24  # With fewer to spend, the main body would pay for them.
_EXPENDABLE = 0.05  # Of the volume: the most that may go with small parts and handles, to meet the limit.


def reduce(solid: Solid, max_triangles: int | None) -> Solid:
    """Return the solid in at most this many triangles, with the same volume and centroid.

    A solid of too many parts or holes for so few comes back in the fewest that still hold it.
    """
    if max_triangles is None or len(solid.faces) <= max_triangles:
        return solid

    def compute() -> Arrays:
        reduced = _reduce(Solid(solid.vertices, solid.faces), max_triangles)
        return {"vertices": reduced.vertices, "faces": reduced.faces}

    stored = cached_arrays("reduced", f"{_VERSION} {solid.key} {max_triangles}", compute)
    return replace(solid, vertices=stored["vertices"], faces=stored["faces"])


def _reduce(solid: Solid, limit: int) -> Solid:
    axes, mirrors = _mirror_planes(solid) if limit >= _FEWEST_MIRRORED else (np.eye(3), [])
    size = float(np.ptp(solid.vertices, axis=0).max())
    local = solid.transformed(axes / size, -axes @ solid.centroid / size)
    reduced = _collapse_symmetrically(local, max(limit, _faces_for_topology(local)), mirrors)
    if len(reduced.faces) > limit:
        reduced, mirrors = _shed_details(reduced, limit), []
    if len(reduced.faces) <= _MOST_WARPED:
        spread = np.sqrt(
            3.0 * np.diag(local.covariance)
        )  # A box's half sides; it keeps the moments near one.
        wanted = moments(Solid(local.vertices / spread, local.faces))
        reduced = match_moments(Solid(reduced.vertices / spread, reduced.faces), wanted, mirrors)
        reduced = Solid(reduced.vertices * spread, reduced.faces)
    centred = Solid(reduced.vertices - reduced.centroid, reduced.faces)
    return centred.transformed(axes.T * np.cbrt(solid.volume / centred.volume), solid.centroid)


def _faces_for_topology(solid: Solid) -> int:
    """Return the fewest faces in which the solid's parts and handles leave room for its shape."""
    parts = (
        int(components(len(solid.vertices), solid.faces[:, :2].ravel(), solid.faces[:, 1:].ravel()).max()) + 1
    )
    handles = parts - (len(solid.vertices) - len(solid.faces) // 2) // 2  # From Euler's formula.
    return _FACES_PER_PART * (parts - 1) + _FACES_PER_HANDLE * handles


def _collapse_symmetrically(solid: Solid, limit: int, mirrors: list[int]) -> Solid:
    """Reduce the part on the positive side of each mirror plane, and join it to its reflections."""
    if not mirrors:
        return collapse(solid, limit, np.zeros(len(solid.vertices), np.int64))
    whole = to_manifold(solid)
    for axis in mirrors:
        whole = whole.trim_by_plane(np.eye(3)[axis], 0.0)
    part = from_manifold(whole)
    on_plane = (np.abs(part.vertices) < 1e-12) & np.isin(range(3), mirrors)
    planes = on_plane @ (1, 2, 4)
    part = Solid(
        part.vertices * ~on_plane, part.faces[np.bitwise_and.reduce(planes[part.faces], axis=1) == 0]
    )
    part = collapse(part, limit >> len(mirrors), planes)
    for axis in mirrors:
        twin = np.arange(len(part.vertices)) + len(part.vertices) * (part.vertices[:, axis] != 0.0)
        vertices = np.vstack([part.vertices, part.vertices * (1.0 - 2.0 * np.eye(3)[axis])])
        part = compact(vertices, np.vstack([part.faces, twin[part.faces][:, ::-1]]))
    if (edges_of(part.faces).sharing == 2).all():
        return part
    return from_manifold(to_manifold(part))  # The halves touch along an edge; this parts them there.


def _shed_details(solid: Solid, limit: int) -> Solid:
    """Have manifold3d remove small parts and handles, which collapses cannot, if that makes the rest fit."""
    source = to_manifold(solid)
    for tolerance in np.geomspace(1e-4, 0.3, 24):
        simpler = source.simplify(tolerance)
        if abs(simpler.volume() / source.volume() - 1.0) > _EXPENDABLE:
            continue
        trial = from_manifold(simpler)
        if _faces_for_topology(trial) <= limit // 2:
            trial = _collapse_symmetrically(trial, limit, [])
        if len(trial.faces) <= limit:
            return trial
    return solid


def _mirror_planes(solid: Solid) -> tuple[Floats, list[int]]:
    """Return the file's axes or the principal ones, as rows, and those across which the solid mirrors."""
    from scipy.spatial import KDTree

    principal = np.linalg.eigh(solid.covariance)[1].T
    found = []
    for axes in (np.eye(3), principal * np.sign(np.linalg.det(principal))):
        points = (solid.vertices - solid.centroid) @ axes.T
        points /= np.ptp(points, axis=0)
        low, high = points.min(axis=0), points.max(axis=0)
        mirrors = np.flatnonzero(np.abs(low + high) < _MIRROR_TOLERANCE).tolist()
        if mirrors:
            tree, sample = KDTree(points, balanced_tree=False), points[:: 1 + len(points) // 5000]
            for axis in list(mirrors):
                images = sample * (1.0 - 2.0 * np.eye(3)[axis])
                if np.isinf(tree.query(images, distance_upper_bound=_MIRROR_TOLERANCE)[0]).any():
                    mirrors.remove(axis)
        found.append((axes, mirrors))
        if len(mirrors) == 3:
            break
    return max(found, key=lambda candidate: len(candidate[1]))
