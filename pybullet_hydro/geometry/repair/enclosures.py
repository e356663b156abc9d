"""The dry space that several parts enclose together, though a clearance may be drawn between them."""

import itertools
from collections.abc import Sequence

import numpy as np

from pybullet_hydro.core.errors import MeshError
from pybullet_hydro.geometry.booleans import filled_union, union
from pybullet_hydro.geometry.clusters import shells, with_faces
from pybullet_hydro.geometry.manifolds import from_manifold, to_manifold
from pybullet_hydro.geometry.polygons import unit_vectors
from pybullet_hydro.geometry.solid import Solid
from pybullet_hydro.geometry.topology import components, groups, signed_volumes, sum_by

# The widest gap that a seal is taken to close [m]: a printed fit's half millimetre, and its facets' error.
_CLEARANCE = 6e-4
_CLEARANCE_SHARES = (4e-3, 1e-2)  # Its least and greatest share of a part's diagonal: facets grow with size.
_SMALLEST_ROOM = 5e-3  # Of the parts' volume. Less is a chink, which is not worth the triangles of a seam.
_KEYING = 0.05  # Of the clearance: how far a room's filling reaches into its walls, so that the two unite.


def assembled(solids: Sequence[Solid]) -> Solid:
    """Return the union of the solids and of all the space that they enclose."""
    if len(solids) == 1:
        return solids[0]
    joints = seams(solids)
    whole = union([*solids, *joints])
    return (filled_union([whole]) or whole) if _rooms(whole) else whole


def fillings(solids: Sequence[Solid]) -> list[Solid]:
    """Return solids that fill what these enclose: the rooms, then any seams."""
    if len(solids) < 2:
        return []
    joints = seams(solids)
    rooms = _rooms(union([*solids, *joints]))
    return [*(_grown(room, _KEYING * _clearance(room)) for room in rooms), *joints]


def seams(solids: Sequence[Solid]) -> list[Solid]:
    """Return what fills the clearances between the parts, if that seals off a room; or else nothing.

    A seam is where two parts overlap once each has grown by the clearance.
    """
    parts = [with_faces(solid, faces) for solid in solids for faces in shells(solid)]
    parts = [part for part in parts if part.volume > 0.0]
    margins = np.array([_clearance(part) for part in parts])[:, None]
    lows = np.reshape([part.vertices.min(axis=0) for part in parts], (-1, 3)) - margins
    highs = np.reshape([part.vertices.max(axis=0) for part in parts], (-1, 3)) + margins

    def near(low: np.ndarray, high: np.ndarray) -> np.ndarray:
        return np.flatnonzero(((lows <= high) & (highs >= low)).all(axis=1))

    if all(len(near(low, high)) == 1 for low, high in zip(lows, highs, strict=True)):
        return []
    grown = [_grown(part, margin) for part, margin in zip(parts, margins[:, 0], strict=True)]
    try:
        rooms = _rooms(union(grown))
    except MeshError:  # A part that is no closed surface seals nothing.
        return []
    sealed = sum(room.volume for room in _rooms(union(parts))) if rooms else 0.0
    if sum(room.volume for room in rooms) <= sealed:
        return []
    walls = {k for room in rooms for k in near(room.vertices.min(axis=0), room.vertices.max(axis=0)).tolist()}
    shapes = {k: to_manifold(grown[k]) for k in walls}
    overlaps = (shapes[a] ^ shapes[b] for a, b in itertools.combinations(sorted(walls), 2))
    found = [from_manifold(each) for each in overlaps if not each.is_empty()]
    return found if sum(room.volume for room in _rooms(union(parts + found))) > sealed * (1.0 + 1e-6) else []


def _rooms(solid: Solid) -> list[Solid]:
    """Return the solid's sealed cavities, as solids."""
    labels = components(len(solid.vertices), solid.faces[:, :2].ravel(), solid.faces[:, 1:].ravel())
    shell = labels[solid.faces[:, 0]]
    volumes = signed_volumes(solid.vertices, solid.faces, shell)[0]
    found = (faces for faces in groups(shell) if volumes[shell[faces[0]]] < -_SMALLEST_ROOM * volumes.sum())
    return [with_faces(Solid(solid.vertices, solid.faces[:, ::-1]), faces) for faces in found]


def _clearance(part: Solid) -> float:
    diagonal = 2.0 * float(np.sqrt(3.0 * abs(np.trace(part.covariance))))  # A box's, however it is turned.
    return min(max(_CLEARANCE, _CLEARANCE_SHARES[0] * diagonal), _CLEARANCE_SHARES[1] * diagonal)


def _grown(solid: Solid, distance: float) -> Solid:
    """Move each vertex so that the faces around it move out by the distance, in the least-squares sense."""
    normals, count = unit_vectors(solid.area_vectors).repeat(3, axis=0), len(solid.vertices)
    edges = unit_vectors(solid.triangles[:, [1, 2, 0]] - solid.triangles)
    angles = np.arccos(np.clip(-(edges * edges[:, [2, 0, 1]]).sum(axis=2), -1.0, 1.0)).reshape(-1, 1)
    outer = (normals[:, :, None] * normals[:, None]).reshape(-1, 9)
    matrices = sum_by(solid.faces.ravel(), angles * outer, count).reshape(-1, 3, 3)
    # The damping keeps a needle's tip from running off.
    damping = (3e-3 * np.trace(matrices, axis1=1, axis2=2) + 1e-12)[:, None, None] * np.eye(3)
    moves = np.linalg.solve(
        matrices + damping, sum_by(solid.faces.ravel(), angles * normals, count)[..., None]
    )
    return Solid(solid.vertices + distance * moves[..., 0], solid.faces)
