"""Finding the closed shells in a set of faces, whichever way those are wound."""

from typing import NamedTuple

import numpy as np

from pybullet_hydro.core.arrays import Floats, Ints
from pybullet_hydro.geometry.polygons import unit_vectors
from pybullet_hydro.geometry.solid import Solid
from pybullet_hydro.geometry.topology import (
    Edges,
    Mask,
    compact,
    components,
    edges_of,
    flipped,
    groups,
    patches,
    signed_volumes,
)

_SAME_ANGLE = 1e-4  # [rad] Faces closer than this about an edge lie on each other, to single precision.
_ANY_DIRECTION = np.array(
    [0.3713, -0.5871, 0.7193]
)  # Angles count from here, where no face is likely to lie.


class Shells(NamedTuple):
    """Faces sorted into closed shells, wound outward, and the rest."""

    faces: Ints
    shell: Ints  # Per face.
    rest: Ints
    turned: bool = False  # Some of the shells' faces were wound inward.

    def solids(self, vertices: Floats) -> list[Solid]:
        return [compact(vertices, self.faces[group]) for group in groups(self.shell)]


def plain_shells(vertices: Floats, faces: Ints, rounding: float) -> Shells:
    """Find the shells whose own faces meet two to an edge. One thinner than `rounding` is no shell."""
    edges = edges_of(faces)
    patch, flip = patches(faces, edges.pairs)
    volumes, areas = signed_volumes(vertices, flipped(faces, flip), patch)
    closed = np.abs(volumes) > 0.1 * rounding * areas
    closed[patch[np.flatnonzero(edges.sharing == 1) // 3]] = False
    # A patch is closed if it runs along each of its edges as often one way as the other.
    asked = np.flatnonzero(closed[patch].repeat(3))
    places, place = np.unique(edges.edge[asked] * len(closed) + patch[asked // 3], return_inverse=True)
    ways = np.where((edges.tails < edges.heads)[asked] != flip[asked // 3], 1.0, -1.0)
    closed[places[np.bincount(place, ways, len(places)) != 0.0] % len(closed)] = False
    keep, inward = closed[patch], flip != (volumes[patch] < 0.0)
    return Shells(flipped(faces, inward)[keep], patch[keep], faces[~keep], bool(inward[keep].any()))


def outer_shells(vertices: Floats, faces: Ints, rounding: float) -> Shells:
    """Find the skins around rooms whose walls meet three or more to an edge, as at a bulkhead.

    Each face has two sides. Going round an edge, a side meets the next face's facing side, as a coat of paint
    would; a coat around a positive volume is an outer skin. The rest are the faces that close no room.
    """
    count, edges = len(faces), edges_of(faces)
    ring, _, forward = _around_edges(vertices, faces, edges)
    after = _next_in_ring(edges.edge[ring])
    # Side f is the one that face f's normal points to, and side f + count the other.
    ahead, behind = ring // 3 + count * ~forward, ring // 3 + count * forward
    coat = components(2 * count, ahead, behind[after])
    walls = np.tile(coat[:count] != coat[count:], 2)
    sides, coat_of_wall = np.vstack([faces, faces[:, ::-1]])[walls], coat[walls]
    volumes, areas = signed_volumes(vertices, sides, coat_of_wall)
    outer = (volumes > 0.1 * rounding * areas)[coat_of_wall]
    return Shells(sides[outer], coat_of_wall[outer], faces[~walls[:count]])


def sheets(vertices: Floats, faces: Ints) -> tuple[Ints, Ints]:
    """Return the faces, wound alike within each sheet, and their sheets. At a fork one runs straight on."""
    edges = edges_of(faces)
    ring, angles, _ = _around_edges(vertices, faces, edges)
    forks = np.flatnonzero(edges.sharing[ring] > 2)
    ring, angles, edge = ring[forks], angles[forks], edges.edge[ring[forks]]
    reaches = range(1, min(int(edges.sharing.max(initial=0)), 8))
    firsts = [np.flatnonzero(edge[:-reach] == edge[reach:]) for reach in reaches]
    first = np.concatenate([forks[:0], *firsts])
    second = np.concatenate([forks[:0], *(at + reach for at, reach in zip(firsts, reaches, strict=True))])
    order = np.argsort(np.cos(angles[first] - angles[second]), kind="stable")
    straightest = order[np.unique(edge[first[order]], return_index=True)[1]]
    through = np.column_stack([ring[first[straightest]], ring[second[straightest]]])
    sheet, flip = patches(faces, np.vstack([edges.pairs, through]))
    return flipped(faces, flip), sheet


def _around_edges(vertices: Floats, faces: Ints, edges: Edges) -> tuple[Ints, Floats, Mask]:
    """Return the half-edges in turn about each edge, their angles, and whether each normal points onward."""
    forward = edges.tails < edges.heads
    forks = np.flatnonzero(edges.sharing > 2)
    low = np.minimum(edges.tails, edges.heads)[forks]
    axis = unit_vectors(vertices[np.maximum(edges.tails, edges.heads)[forks]] - vertices[low])
    wing = vertices[faces[:, [2, 0, 1]].ravel()[forks]] - vertices[low]
    zero = np.cross(axis, _ANY_DIRECTION)
    angles = np.zeros(len(forward))
    angles[forks] = np.arctan2((wing * np.cross(axis, zero)).sum(axis=1), (wing * zero).sum(axis=1))
    ring = np.lexsort((angles, edges.edge))
    # Faces that lie on each other must stack alike at all their edges, so each patch is taken to be lifted
    # along its own normal, by a hair times its number.
    patch, flip = patches(faces, edges.pairs)
    lift = np.where(forward != flip.repeat(3), 1, -1) * (patch.repeat(3) + 1)
    apart = (np.diff(edges.edge[ring], prepend=-1) != 0) | (np.diff(angles[ring], prepend=0.0) > _SAME_ANGLE)
    ring = ring[np.lexsort((lift[ring], np.cumsum(apart)))]
    return ring, angles[ring], forward[ring]


def _next_in_ring(edge: Ints) -> Ints:
    """For a sorted list of edge numbers, return the next place with the same number, going round."""
    starts = np.flatnonzero(np.diff(edge, prepend=-1))
    after = np.arange(1, len(edge) + 1)
    after[np.append(starts, len(edge))[1:] - 1] = starts
    return after
