"""Joining triangles that meet in space but share no vertices."""

import numpy as np
from numpy.typing import NDArray

from pybullet_hydro.core.arrays import Floats, Ints
from pybullet_hydro.geometry.solid import Solid
from pybullet_hydro.geometry.topology import components, edges_of, groups

# A crack is closed when it is narrow beside both the whole mesh and the edges that meet there.
_CRACK_OF_MESH = 5e-4
_CRACK_OF_EDGE = 0.05
_NEIGHBOURS = 8


def weld_equal(vertices: Floats, faces: Ints) -> Ints:
    """Return the faces, with vertices at the very same place made one."""
    order = np.lexsort(vertices.T)
    fresh = np.append(True, (np.diff(vertices[order], axis=0) != 0.0).any(axis=1))
    first = np.empty_like(order)
    first[order] = order[fresh][np.cumsum(fresh) - 1]
    return first[faces]


def closed_runs(faces: Ints) -> Ints:
    """Number the stretches of the list that close up by themselves.

    A file with no shared vertices still lists part after part, which tells apart those that share edges.
    """
    tails, heads = (ends.astype(np.uint64) for ends in (faces, faces[:, [1, 2, 0]]))
    # An edge and its reverse cancel, so the running sum returns to zero wherever no edge is left open.
    unmatched = np.cumsum((_scrambled(tails, heads) - _scrambled(heads, tails)).sum(axis=1))
    return np.append(0, np.cumsum(unmatched[:-1] == 0))


def _scrambled(first: NDArray[np.uint64], second: NDArray[np.uint64]) -> NDArray[np.uint64]:
    mixed = ((first << np.uint64(32)) + second) * np.uint64(0x9E3779B97F4A7C15)
    mixed = (mixed ^ (mixed >> np.uint64(31))) * np.uint64(0xBF58476D1CE4E5B9)
    return mixed ^ (mixed >> np.uint64(29))


def distinct(faces: Ints) -> Ints:
    """Return the faces without repeats, in either winding, and without those that use a vertex twice."""
    corners = np.sort(faces, axis=1)
    order = np.lexsort(corners.T)
    fresh = (np.diff(corners[order], axis=0, prepend=-1) != 0).any(axis=1)
    return faces[np.sort(order[fresh & (np.diff(corners[order], axis=1) != 0).all(axis=1)])]


def without_slivers(vertices: Floats, faces: Ints) -> Ints:
    """Return the faces that have an area, and so a normal."""
    corners = vertices[faces]
    longest_squared = ((corners - corners[:, [1, 2, 0]]) ** 2).sum(axis=2).max(axis=1)
    return faces[np.linalg.norm(Solid(vertices, faces).area_vectors, axis=1) > 1e-9 * longest_squared]


def close_cracks(vertices: Floats, faces: Ints, rounding: float) -> Ints:
    """Return the faces with nearby ends of open edges made one. Those within `rounding` always are."""
    from scipy.spatial import KDTree

    edges = edges_of(faces)
    tails, heads = edges.tails[edges.sharing == 1], edges.heads[edges.sharing == 1]
    if not len(tails):
        return faces
    lengths = np.linalg.norm(vertices[tails] - vertices[heads], axis=1)
    reach = np.full(len(vertices), _CRACK_OF_MESH * _diagonal(vertices))
    np.minimum.at(reach, np.append(tails, heads), _CRACK_OF_EDGE * np.append(lengths, lengths))
    ends = np.unique(np.append(tails, heads))
    points, reach = vertices[ends], np.maximum(reach[ends], rounding)
    gaps, near = KDTree(points).query(points, _NEIGHBOURS, distance_upper_bound=reach.max())
    first, column = np.nonzero(gaps <= np.minimum(reach[:, None], np.append(reach, 0.0)[near]))
    cluster = components(len(ends), first, near[first, column])
    target = np.arange(len(vertices))
    target[ends] = ends[np.unique(cluster, return_index=True)[1]][cluster]
    return distinct(target[faces])


def split_t_junctions(vertices: Floats, faces: Ints) -> Ints:
    """Return the faces, split wherever an open edge runs past the end of another."""
    for _ in range(3):  # A round splits one edge of each face.
        half_edges, guests = _vertices_on_open_edges(vertices, faces)
        if not len(half_edges):
            break
        pieces: dict[int, Ints] = {}
        for group in groups(half_edges):
            face, corner = divmod(int(half_edges[group[0]]), 3)
            tail, head, apex = np.roll(faces[face], -corner)
            chain = np.concatenate([[tail], guests[group], [head]])
            pieces[face] = np.column_stack([chain[:-1], chain[1:], np.full(len(chain) - 1, apex)])
        faces = distinct(np.vstack([np.delete(faces, list(pieces), axis=0), *pieces.values()]))
    return faces


def _vertices_on_open_edges(vertices: Floats, faces: Ints) -> tuple[Ints, Ints]:
    """Return pairs of an open half-edge and a vertex that lies on it, from its tail to its head."""
    from scipy.spatial import KDTree

    edges = edges_of(faces)
    open_edges = np.flatnonzero(edges.sharing == 1)
    if not len(open_edges):
        return open_edges, open_edges
    ends = np.unique(np.append(edges.tails[open_edges], edges.heads[open_edges]))
    starts = vertices[edges.tails[open_edges]]
    runs = vertices[edges.heads[open_edges]] - starts
    lengths = np.linalg.norm(runs, axis=1)
    tree, middles = KDTree(vertices[ends]), starts + 0.5 * runs
    # Long edges in a crowd would make the search quadratic; past a linear budget they are left as they are.
    counts = tree.query_ball_point(middles, 0.499 * lengths, return_length=True)
    asked = np.argsort(counts)
    asked = asked[(np.cumsum(counts[asked]) <= 200_000 + len(faces)) & (counts[asked] > 0)]
    if not len(asked):
        return asked, asked
    which = np.repeat(asked, counts[asked])
    guests = ends[np.concatenate(tree.query_ball_point(middles[asked], 0.499 * lengths[asked])).astype(int)]
    offsets = vertices[guests] - starts[which]
    along = np.einsum("ij,ij->i", offsets, runs[which]) / lengths[which] ** 2
    aside = np.linalg.norm(offsets - along[:, None] * runs[which], axis=1)
    room = _CRACK_OF_EDGE * lengths[which] * np.minimum(along, 1.0 - along)
    on_edge = aside < np.minimum(_CRACK_OF_MESH * _diagonal(vertices), room)
    on_edge &= (faces[open_edges[which] // 3] != guests[:, None]).all(axis=1)
    order = np.flatnonzero(on_edge)[np.argsort(along[on_edge])]
    return open_edges[which[order]], guests[order]


def _diagonal(vertices: Floats) -> float:
    return float(np.linalg.norm(np.ptp(vertices, axis=0)))
