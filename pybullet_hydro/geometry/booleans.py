"""Unions, differences and convex hulls of closed solids, and which points they hold."""

import contextlib
from collections.abc import Iterable

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pybullet_hydro.core.errors import MeshError
from pybullet_hydro.geometry.decimate.reduce import reduce as reduce
from pybullet_hydro.geometry.manifolds import from_manifold, to_manifold
from pybullet_hydro.geometry.solid import Solid
from pybullet_hydro.geometry.topology import compact, components, groups, signed_volumes

_NOTHING = 1e-9  # Of the volume that went in: what is left of a difference below this is rounding.


def union(solids: Iterable[Solid]) -> Solid:
    """Return the space that any of the solids holds. A lone solid is returned as it is."""
    parts = list(solids)
    if len(parts) == 1:  # A lone primitive must not load manifold3d.
        return parts[0]
    import manifold3d

    return from_manifold(
        manifold3d.Manifold.batch_boolean([to_manifold(part) for part in parts], manifold3d.OpType.Add)
    )


def filled_union(solids: Iterable[Solid]) -> Solid | None:
    """Return the union with its sealed cavities filled, or None if it is empty.

    A part that is not a closed surface is left out.
    """
    import manifold3d

    parts = []
    for solid in solids:
        with contextlib.suppress(MeshError):
            parts.append(to_manifold(solid))
    united = from_manifold(manifold3d.Manifold.batch_boolean(parts, manifold3d.OpType.Add))
    if not len(united.faces):
        return None
    shell = components(len(united.vertices), united.faces[:, :2].ravel(), united.faces[:, 1:].ravel())
    shell = shell[united.faces[:, 0]]
    volumes = signed_volumes(united.vertices, united.faces, shell)[0]
    outer = volumes > _NOTHING * 1e-3 * np.abs(volumes).sum()
    if outer.all() or not outer.any():
        return united if outer.all() else None
    # What lay loose in a cavity is now buried, so the outer shells are united once more.
    kept = (group for group in groups(shell) if outer[shell[group[0]]])
    return union(compact(united.vertices, united.faces[group]) for group in kept)


def difference(solid: Solid, others: Iterable[Solid]) -> Solid | None:
    """Return what is left of `solid` outside the others: itself if they miss it, None if they cover it."""
    near = [other for other in others if _boxes_overlap(solid, other)]
    if not near:
        return solid
    import manifold3d

    parts = [to_manifold(part) for part in (solid, *near)]
    left = manifold3d.Manifold.batch_boolean(parts, manifold3d.OpType.Subtract)
    if left.volume() <= _NOTHING * solid.volume:
        return None
    return solid if left.volume() >= (1.0 - _NOTHING) * solid.volume else from_manifold(left)


def convex_hull(points: ArrayLike) -> Solid:
    """Return the smallest convex solid around the points. Raises `MeshError` if they span no volume."""
    from scipy.spatial import ConvexHull, QhullError

    cloud = np.asarray(points, np.float64).reshape(-1, 3)
    try:
        hull = ConvexHull(cloud - cloud[0])
    except (QhullError, ValueError, IndexError):
        raise MeshError(
            f"These {len(cloud)} points are flat or not finite, so they enclose no volume."
        ) from None
    used, faces = np.unique(hull.simplices, return_inverse=True)
    solid = Solid(cloud[used], faces.reshape(-1, 3).astype(np.int64))
    outward = np.einsum("ij,ij->i", solid.area_vectors, hull.equations[:, :3]) > 0.0
    return Solid(solid.vertices, np.where(outward[:, None], solid.faces, solid.faces[:, ::-1]))


def contains(solid: Solid, points: ArrayLike) -> NDArray[np.bool_]:
    """Return which of the points, of shape (n, 3), lie inside. On the surface itself either may be said."""
    cloud = np.asarray(points, np.float64).reshape(-1, 3)
    inside = ((cloud >= solid.vertices.min(axis=0)) & (cloud <= solid.vertices.max(axis=0))).all(axis=1)
    if inside.any():
        inside[inside] = np.array(to_manifold(solid).winding_number(cloud[inside])) != 0
    return inside


def _boxes_overlap(first: Solid, second: Solid) -> bool:
    low = np.maximum(first.vertices.min(axis=0), second.vertices.min(axis=0))
    return bool((low < np.minimum(first.vertices.max(axis=0), second.vertices.max(axis=0))).all())
