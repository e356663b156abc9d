"""Divides a solid into the hulls that the water meets one by one, such as a catamaran's two."""

import numpy as np

from pybullet_hydro.core.arrays import Floats, Ints
from pybullet_hydro.geometry.principal import principal_axes
from pybullet_hydro.geometry.solid import Solid
from pybullet_hydro.geometry.topology import components

_GAP = 0.5  # Of the thinner one's girth. Two spheres so far apart change each other's added mass by 5%.
_CRUMB = 0.002  # A smaller share of the volume goes with its nearest neighbour.
_SPECKS = 1e-3  # Of the area. So little changes the flow about the rest by about as little.
_MOST = 8  # Each costs a little in every step.


def shells(solid: Solid) -> list[Ints]:
    """Return the faces of each connected surface."""
    if len(solid.vertices) - len(solid.faces) / 2 == 2:  # Euler's count for one surface with no hole.
        return [np.arange(len(solid.faces))]
    labels = components(len(solid.vertices), solid.faces[:, :2].ravel(), solid.faces[:, 1:].ravel())
    return [
        np.flatnonzero(labels[solid.faces[:, 0]] == label) for label in np.unique(labels[solid.faces[:, 0]])
    ]


def with_faces(solid: Solid, faces: Ints) -> Solid:
    if len(faces) == len(solid.faces):
        return solid
    used, renumbered = np.unique(solid.faces[faces], return_inverse=True)
    return Solid(solid.vertices[used], renumbered.reshape(-1, 3))


def without_specks(solid: Solid) -> Solid:
    """Return the solid less its smallest shells, which would otherwise count toward its length."""
    found = shells(solid)
    if len(found) == 1:
        return solid
    areas = np.linalg.norm(solid.area_vectors, axis=1)
    sizes = np.array([areas[faces].sum() for faces in found])
    order = np.argsort(sizes)
    kept = order[np.cumsum(sizes[order]) >= _SPECKS * sizes.sum()]
    if len(kept) == len(found):
        return solid
    rest = with_faces(solid, np.sort(np.concatenate([found[k] for k in kept])))
    return Solid(rest.vertices, rest.faces, solid.opening)


def clusters(solid: Solid) -> list[Solid]:
    """Return its parts, those together that lie too close to be met apart."""
    found = shells(solid)
    if len(found) == 1 or solid.opening is not None:
        return [solid]
    pieces, axes = [with_faces(solid, faces) for faces in found], principal_axes(solid)
    lows = np.array([(piece.vertices @ axes).min(axis=0) for piece in pieces])
    highs = np.array([(piece.vertices @ axes).max(axis=0) for piece in pieces])
    gaps = np.linalg.norm(np.maximum(np.maximum(lows[:, None] - highs, lows - highs[:, None]), 0.0), axis=2)
    girths = np.sort(highs - lows, axis=1)[:, 1]
    close = gaps < _GAP * np.minimum.outer(girths, girths)
    volumes = np.array([piece.volume for piece in pieces])
    for crumb in np.flatnonzero(volumes < min(_CRUMB * solid.volume, volumes.max())):
        close[crumb, np.where(volumes > volumes[crumb], gaps[crumb], np.inf).argmin()] = True
    labels = components(len(pieces), *np.nonzero(close))
    if labels.max() >= _MOST:
        return [solid]
    return [
        with_faces(solid, np.concatenate([found[k] for k in np.flatnonzero(labels == label)]))
        for label in range(labels.max() + 1)
    ]


def nearest_cluster(candidates: list[Solid], points: Floats) -> int:
    """Return the index of the cluster that the points of one shell belong to."""
    from scipy.spatial import KDTree

    return int(np.argmin([KDTree(each.vertices).query(points)[0].min() for each in candidates]))
