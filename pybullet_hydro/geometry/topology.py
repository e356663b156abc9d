"""How faces hang together. Half-edge `3 f + i` runs from corner i of face f to the next corner."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pybullet_hydro.core.arrays import Floats, Ints
from pybullet_hydro.geometry.solid import Solid

Mask = NDArray[np.bool_]


class Edges(NamedTuple):
    """The half-edges of a set of faces. All but `order` are indexed by half-edge."""

    tails: Ints
    heads: Ints
    edge: Ints  # The same for all half-edges between the same two vertices.
    sharing: Ints  # How many half-edges lie on this one's edge.
    order: Ints  # The half-edges, edge by edge.

    @property
    def pairs(self) -> Ints:
        """The half-edges, (n, 2), of the edges that have exactly two faces."""
        return self.order[self.sharing[self.order] == 2].reshape(-1, 2)


def edges_of(faces: Ints) -> Edges:
    tails, heads = faces.ravel(), faces[:, [1, 2, 0]].ravel()
    keys = np.minimum(tails, heads) * (faces.max(initial=0) + 1) + np.maximum(tails, heads)
    order = np.argsort(keys)
    edge = np.empty_like(order)
    edge[order] = np.cumsum(np.diff(keys[order], prepend=-1) != 0) - 1
    return Edges(tails, heads, edge, np.bincount(edge)[edge], order)


def components(count: int, first: Ints, second: Ints) -> Ints:
    """Label `count` nodes from zero, alike wherever links from `first` to `second` connect them."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    links = coo_array((np.ones(len(first), bool), (first, second)), shape=(count, count))
    return connected_components(links, directed=False)[1].astype(np.int64)


def patches(faces: Ints, pairs: Ints) -> tuple[Ints, Mask]:
    """Join faces across `pairs` of half-edges. Return each one's patch, and which to flip to agree."""
    count, tails = len(faces), faces.ravel()
    first, second = (pairs // 3).T
    clash = count * (tails[pairs[:, 0]] == tails[pairs[:, 1]])
    # Node f is face f as it is, and node f + count the same face flipped.
    side = components(
        2 * count, np.append(first, first + count), np.append(second + clash, second + count - clash)
    ).reshape(2, count)
    return np.unique(side.min(axis=0), return_inverse=True)[1], side[0] > side[1]


def flipped(faces: Ints, which: Mask) -> Ints:
    return np.where(which[:, None], faces[:, ::-1], faces)


def groups(labels: Ints) -> Iterator[Ints]:
    """Yield the indices that share each label."""
    if len(labels):
        order = np.argsort(labels, kind="stable")
        yield from np.split(order, np.flatnonzero(np.diff(labels[order])) + 1)


def compact(vertices: Floats, faces: Ints) -> Solid:
    """Return the faces with only the vertices that they use, in their old order."""
    used, index = np.unique(faces, return_inverse=True)
    return Solid(vertices[used], index.reshape(-1, 3))


def join(solids: list[Solid]) -> Solid:
    """Return the solids side by side in one mesh, with no regard to overlaps."""
    starts = np.cumsum([0] + [len(solid.vertices) for solid in solids])
    faces = [solid.faces + start for solid, start in zip(solids, starts, strict=False)]
    return Solid(np.vstack([solid.vertices for solid in solids]), np.vstack(faces))


def signed_volumes(vertices: Floats, faces: Ints, labels: Ints) -> tuple[Floats, Floats]:
    """Return the volume and the area of each labelled set of faces."""
    origins = np.zeros((labels.max(initial=-1) + 1, 3))
    origins[labels] = vertices[faces[:, 0]]
    areas = Solid(vertices, faces).area_vectors
    cones = np.einsum("ij,ij->i", vertices[faces[:, 0]] - origins[labels], areas) / 3.0
    volumes, surfaces = sum_by(
        labels, np.column_stack([cones, np.linalg.norm(areas, axis=1)]), len(origins)
    ).T
    return volumes, surfaces


def sum_by(labels: Ints, rows: Floats, count: int) -> Floats:
    """Return the sum of the rows that have each label, (count, columns)."""
    return np.column_stack([np.bincount(labels, column, count) for column in rows.T])


def surface_area(mesh: Solid) -> float:
    return float(np.linalg.norm(mesh.area_vectors, axis=1).sum())
