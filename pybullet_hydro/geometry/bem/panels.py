"""Lay panels on a solid: of even size where the flow is smooth, and narrow along its sharp edges."""

import numpy as np

from pybullet_hydro.core.arrays import Floats, Ints
from pybullet_hydro.geometry.solid import Solid
from pybullet_hydro.geometry.subdivide import TIE, Edges, best_within, edges_of, split_edges

_EVEN_PANELS = 200  # An even mesh of about this many resolves the smooth part of the flow to 1%.
_EVEN_BUDGET = 500  # Faces that evening out may add; the solve's cost goes as the square of the count.
_EDGE_BUDGET = 700  # And that narrowing toward sharp edges may add.
_MOST_PANELS = 3000  # But for a larger mesh, as given.
_FINEST_PAIRS = 400  # A pair of faces with under this part of the whole area has too little flow to gain.
_GRADING = 0.25  # Near the best ratio of neighbouring strips for a square-root singularity.
_SHARP = np.cos(np.radians(50.0))  # Gentler corners slow the convergence little.
_FLAT = 1e-5  # Radians, well above the rounding of single-precision files.
_MOST_ROUNDS = 24


def lay_panels(solid: Solid) -> Solid:
    """Return the same surface, remeshed for the panel method."""
    size = float(np.sqrt(4.0 * np.linalg.norm(solid.area_vectors, axis=1).sum() / _EVEN_PANELS))
    return _narrowed(_evened(solid, size))


def _evened(solid: Solid, size: float) -> Solid:
    """Halve long edges, creases first; flipping in between keeps slivers from multiplying."""
    most = len(solid.faces) + _EVEN_BUDGET
    for _ in range(_MOST_ROUNDS):
        solid, edges, flat = flipped(solid)
        lengths = np.where(flat, edges.lengths / 1.5, edges.lengths)  # A square's diagonal can wait.
        limit = max(size, 0.5 * lengths.max())
        chosen = best_within(lengths, limit, np.full(len(lengths), 2.0), most - len(solid.faces))
        if not len(chosen):
            break
        solid = Solid(*split_edges(solid.vertices, solid.faces, edges, chosen)[:2])
    return solid


def _narrowed(solid: Solid) -> Solid:
    """Cut the edges that lead away from sharp ones, close to them, since the flow is singular there."""
    given = len(solid.faces)
    for _ in range(4):
        edges, areas = edges_of(solid.vertices, solid.faces), np.linalg.norm(solid.area_vectors, axis=1)
        sharp = _sharp_edges(solid, edges)
        on_sharp = np.isin(edges.ends, edges.ends[sharp])
        scores = np.where(on_sharp.any(axis=1) & ~sharp, edges.summed(areas), 0.0)
        limit, costs = areas.sum() / max(given, _FINEST_PAIRS), np.full(len(scores), 2.0)
        chosen = best_within(scores, limit, costs, given + _EDGE_BUDGET - len(solid.faces))
        if (
            not len(chosen) and len(solid.faces) == given
        ):  # Equal edges, too many for the budget: take them once.
            chosen = best_within(scores, max(limit, 0.99 * scores.max()), costs, _MOST_PANELS - given)
        if not len(chosen):
            break
        first, last = on_sharp[chosen].T
        shares = np.where(first & last, 0.5, np.where(first, _GRADING, 1.0 - _GRADING))
        solid = Solid(*split_edges(solid.vertices, solid.faces, edges, chosen, shares=shares)[:2])
    return solid


def _normals(solid: Solid) -> Floats:
    vectors = solid.area_vectors
    return vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-14)


def _sides(edges: Edges) -> tuple[Ints, Ints, np.ndarray]:
    """Return two sides of each edge, as 3 * face + corner, and whether the edge has just those two."""
    counts = np.bincount(edges.of_faces.ravel())
    order, stops = np.argsort(edges.of_faces.ravel(), kind="stable"), np.cumsum(counts)
    return order[stops - counts], order[stops - 1], counts == 2


def _sharp_edges(solid: Solid, edges: Edges) -> np.ndarray:
    left, right, _ = _sides(edges)
    normals, centers = _normals(solid), solid.triangles.mean(axis=1)
    left, right = left // 3, right // 3
    convex = np.einsum("ij,ij->i", normals[left], centers[right] - centers[left]) < 1e-9
    return convex & (np.einsum("ij,ij->i", normals[left], normals[right]) < _SHARP)


def flipped(solid: Solid) -> tuple[Solid, Edges, np.ndarray]:
    """Flip edges within flat regions toward a Delaunay mesh. Also return its edges, and which are flat."""
    for rounds_left in range(8, -1, -1):
        edges, normals = edges_of(solid.vertices, solid.faces), _normals(solid)
        left, right, paired = _sides(edges)
        flat = paired & (np.linalg.norm(normals[left // 3] - normals[right // 3], axis=1) < _FLAT)
        sides = edges.lengths[edges.of_faces]
        after, before = sides[:, [1, 2, 0]], sides[:, [2, 0, 1]]
        facing = ((after**2 + before**2 - sides**2) / np.maximum(2.0 * after * before, 1e-300)).ravel()
        # The two angles that face an edge add up to over 180 degrees when their cosines sum below zero.
        wanted = np.flatnonzero(flat & (facing[left] + facing[right] < -TIE))
        if not len(wanted) or not rounds_left:
            break
        rank = np.zeros(len(flat))
        rank[wanted[np.argsort(edges.lengths[wanted].round(7), kind="stable")]] = 1 + np.arange(len(wanted))
        best = rank[edges.of_faces].max(axis=1)
        wanted = wanted[
            (best[left[wanted] // 3] == rank[wanted]) & (best[right[wanted] // 3] == rank[wanted])
        ]
        solid = Solid(solid.vertices, _flip(solid.faces, left[wanted], right[wanted]))
    return solid, edges, flat


def _flip(faces: Ints, left: Ints, right: Ints) -> Ints:
    (one, k), (other, m) = np.divmod(left, 3), np.divmod(right, 3)
    a, b, c, d = faces[one, k], faces[one, (k + 1) % 3], faces[one, (k + 2) % 3], faces[other, (m + 2) % 3]
    faces = faces.copy()
    faces[one], faces[other] = np.column_stack([c, a, d]), np.column_stack([d, b, c])
    return faces
