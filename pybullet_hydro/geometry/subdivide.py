"""Split large triangles by longest-edge bisection, without changing the surface."""

from dataclasses import dataclass, replace

import numpy as np

from pybullet_hydro.core.arrays import Floats, Ints
from pybullet_hydro.geometry.solid import Solid

# Lengths this close count as equal, so that rounding in a file does not break a shape's symmetry.
TIE = 1e-6
# One round splits the edges down to this share of the longest: about the longest that it can create.
_ROUND = 0.7
_UNSPLIT = -1
_ORDERS = np.array([[0, 1, 2], [1, 2, 0], [2, 0, 1]])


@dataclass(frozen=True)
class Edges:
    """The distinct edges of a mesh."""

    ends: Ints  # (e, 2) vertices.
    lengths: Floats
    of_faces: Ints  # (m, 3); a face's edge k runs from its corner k to the next.

    def summed(self, per_face: Floats) -> Floats:
        """Return, for each edge, the sum of a value over the faces that meet there."""
        return np.bincount(self.of_faces.ravel(), np.repeat(per_face, 3), len(self.ends)).astype(np.float64)


def edges_of(vertices: Floats, faces: Ints) -> Edges:
    following, count = faces[:, [1, 2, 0]], len(vertices)
    codes = np.minimum(faces, following) * count + np.maximum(faces, following)
    distinct, of_faces = np.unique(codes.ravel(), return_inverse=True)
    ends = np.column_stack(np.divmod(distinct, count))
    lengths = np.linalg.norm(vertices[ends[:, 1]] - vertices[ends[:, 0]], axis=1)
    return Edges(ends, lengths, of_faces.reshape(-1, 3))


def subdivide(solid: Solid, max_edge: float, max_triangles: int) -> tuple[Solid, Ints]:
    """Return the same surface with no edge over `max_edge`, and the face that each new face lies in.

    Splitting stops short of `max_triangles`, having taken the longest edges first. Edges of equal
    length are split all together or not at all, which keeps a symmetric shape's patches symmetric.
    """
    vertices, faces, parents = solid.vertices, solid.faces, np.arange(len(solid.faces))
    while len(faces) < max_triangles:
        edges = edges_of(vertices, faces)
        limit = max(max_edge * (1.0 + TIE), _ROUND * edges.lengths.max())
        if edges.lengths.max() <= limit:
            break
        chosen = best_within(edges.lengths, limit, _faces_gained(edges), max_triangles - len(faces))
        if not len(chosen):
            break
        vertices, faces, within = split_edges(vertices, faces, edges, chosen, symmetric=True)
        parents = parents[within]
    return (solid if faces is solid.faces else replace(solid, vertices=vertices, faces=faces)), parents


def best_within(scores: Floats, limit: float, costs: Floats, budget: float) -> Ints:
    """Return the indices of the highest scores over `limit` that the budget pays for, parting no tie."""
    order = np.argsort(-scores, kind="stable")
    ranked = scores[order]
    stops = np.flatnonzero(np.append(ranked[1:] < ranked[:-1] * (1.0 - TIE), True))
    starts = np.append(0, stops[:-1] + 1)
    taken = stops[(ranked[starts] > limit) & (np.cumsum(costs[order])[stops] <= budget)]
    return order[: taken[-1] + 1 if len(taken) else 0]


def split_edges(
    vertices: Floats,
    faces: Ints,
    edges: Edges,
    chosen: Ints,
    *,
    shares: Floats | float = 0.5,
    symmetric: bool = False,
) -> tuple[Floats, Ints, Ints]:
    """Return vertices, faces and each face's parent, with the chosen edges cut at `shares` of their length.

    With `symmetric`, an isosceles face that is cut on both legs keeps its mirror line.
    """
    first, last = vertices[edges.ends[chosen]].swapaxes(0, 1)
    cut_of_edge = np.full(len(edges.ends), _UNSPLIT)
    cut_of_edge[chosen] = len(vertices) + np.arange(len(chosen))
    vertices = np.concatenate([vertices, first + np.reshape(shares, (-1, 1)) * (last - first)])
    cuts = cut_of_edge[edges.of_faces]
    lengths = np.where(cuts == _UNSPLIT, -1.0, edges.lengths[edges.of_faces])

    tied = (_longest_sides(lengths).sum(axis=1) > 1) & symmetric
    plain, even = np.flatnonzero(~tied), np.flatnonzero(tied)
    halves, half_parents = _bisect(faces[plain], cuts[plain], lengths[plain])
    pieces, piece_parents = halves[:0], half_parents[:0]
    if len(even):
        vertices, pieces, piece_parents = _split_isosceles(vertices, faces[even], cuts[even], lengths[even])
    parents = np.concatenate([plain[half_parents], even[piece_parents]])
    order = np.argsort(parents, kind="stable")  # Neighbours stay near each other in memory.
    return vertices, np.concatenate([halves, pieces])[order], parents[order]


def _longest_sides(lengths: Floats) -> np.ndarray:
    return lengths >= lengths.max(axis=1, keepdims=True) * (1.0 - TIE)


def _faces_gained(edges: Edges) -> Floats:
    """Return at most how many faces the splitting of each edge adds."""
    longest = _longest_sides(edges.lengths[edges.of_faces])
    legs = longest & (longest.sum(axis=1, keepdims=True) == 2)
    return np.bincount(edges.of_faces.ravel(), 1.0 + legs.ravel(), len(edges.ends)).astype(np.float64)


def _rolled(rows: np.ndarray, first: Ints) -> np.ndarray:
    """Return the columns of `rows`, each row turned to start at its `first`."""
    return rows[np.arange(len(rows)), _ORDERS.take(first, axis=1)]


def _bisect(faces: Ints, cuts: Ints, lengths: Floats) -> tuple[Ints, Ints]:
    """Halve each face across its longest cut edge, then the halves across the cut edges that they inherit."""
    whole = (cuts == _UNSPLIT).all(axis=1)
    kept, split = np.flatnonzero(whole), np.flatnonzero(~whole)
    longest = lengths[split].argmax(axis=1)
    (a, b, c), (ab, bc, ca) = _rolled(faces[split], longest), _rolled(cuts[split], longest)
    pieces, parents = [faces[kept]], [kept]
    for start, end, cut in ((c, a, ca), (b, c, bc)):
        again = cut != _UNSPLIT
        pieces.append(np.column_stack([start, np.where(again, cut, end), ab]))
        pieces.append(np.column_stack([cut, end, ab])[again])
        parents += [split, split[again]]
    return np.concatenate(pieces), np.concatenate(parents)


def _split_isosceles(vertices: Floats, faces: Ints, cuts: Ints, lengths: Floats) -> tuple[Floats, Ints, Ints]:
    """Cut off the apex; the rest becomes three faces if the base is cut too, else a fan of four."""
    base = lengths.argmin(axis=1)
    (a, b, c), (ab, bc, ca) = _rolled(faces, base), _rolled(cuts, base)
    fan = ab == _UNSPLIT
    hub = np.where(fan, len(vertices) + np.cumsum(fan) - 1, ab)
    vertices = np.concatenate([vertices, vertices[np.stack([a, b, bc, ca])[:, fan]].mean(axis=0)])
    pieces = [np.column_stack(each) for each in ((ca, bc, c), (b, bc, hub), (bc, ca, hub), (ca, a, hub))]
    pieces.append(np.column_stack([a, b, hub])[fan])
    return vertices, np.concatenate(pieces), np.append(np.tile(np.arange(len(faces)), 4), np.flatnonzero(fan))
