"""Triangles that span closed loops of vertices."""

import heapq
import itertools
import math
from collections.abc import Sequence

import numpy as np

from pybullet_hydro.core.arrays import Floats, Ints


def unit_vectors(vectors: Floats) -> Floats:
    """Return the rows at unit length; zero stays zero."""
    return vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), np.finfo(float).tiny)


def loop_area(points: Floats) -> Floats:
    """Return the area vector of any surface that spans the loop, by the right-hand rule."""
    spokes = points - points[0]
    return 0.5 * np.cross(spokes[:-1], spokes[1:]).sum(axis=0)


def span(loops: Sequence[Ints], vertices: Floats, normal: Floats) -> Ints:
    """Triangulate an outline and the holes in it as seen along `normal`, keeping their direction."""
    import manifold3d

    normal = unit_vectors(normal) if normal.any() else np.array([0.0, 0.0, 1.0])
    across = unit_vectors(np.cross(normal, np.eye(3)[np.argmin(np.abs(normal))]))
    plane = np.column_stack([across, np.cross(normal, across)])
    flat = [(vertices[loop] - vertices[loops[0][0]]) @ plane for loop in loops]
    return np.concatenate(loops)[np.asarray(manifold3d.triangulate(flat, allow_convex=False), np.int64)]


def zip_up(loop: Ints, vertices: Floats) -> Ints:
    """Triangulate a loop by always taking the shortest cut, which closes a crack however it winds."""
    points, size = vertices[loop].tolist(), len(loop)
    before, after = [(i - 1) % size for i in range(size)], [(i + 1) % size for i in range(size)]

    def cut(corner: int) -> tuple[float, int, int, int]:
        return math.dist(points[before[corner]], points[after[corner]]), before[corner], corner, after[corner]

    cuts = sorted(cut(corner) for corner in range(size))
    triangles: list[tuple[int, int, int]] = []
    while len(triangles) < size - 2:
        _, left, corner, right = heapq.heappop(cuts)
        if after[left] == corner and after[corner] == right:
            triangles.append((left, corner, right))
            after[left], before[right], after[corner] = right, left, -1
            heapq.heappush(cuts, cut(left))
            heapq.heappush(cuts, cut(right))
    return loop[np.array(triangles)]


def span_smoothly(loop: Ints, vertices: Floats, neighbours: Floats) -> Ints:
    """Triangulate a short loop with the fewest creases, after Liepa's "Filling holes in meshes" (2003).

    `neighbours[i]` is the unit normal of the face beyond the edge from corner i to the next. A crease costs
    the root of its angle, so one sharp edge beats several blunt ones and a box gets its corner back.
    """
    size, points = len(loop), vertices[loop]
    triples = list(itertools.combinations(range(size), 3))
    a, b, c = points[np.array(triples).T]
    normals = dict(zip(triples, unit_vectors(np.cross(b - a, c - a)).tolist(), strict=True))
    beyond = neighbours.tolist()
    # For the stretch from corner i to corner k: its cost, the normal along the chord, and its triangles.
    best: dict[tuple[int, int], tuple[float, list[float], list[tuple[int, int, int]]]]
    best = {(i, i + 1): (0.0, beyond[i], []) for i in range(size - 1)}
    for reach in range(2, size):
        for i in range(size - reach):
            k, options = i + reach, []
            for j in range(i + 1, k):
                normal, left, right = normals[i, j, k], best[i, j], best[j, k]
                sides = [left[1], right[1]] + [beyond[-1]] * (reach == size - 1)
                creases = sum(math.sqrt(math.dist(normal, side)) for side in sides)
                creases += 0.0 if any(normal) else 2.0 * size  # A triangle of no area is the last resort.
                options.append((left[0] + right[0] + creases, normal, [*left[2], *right[2], (i, j, k)]))
            best[i, k] = min(options)
    return loop[np.array(best[0, size - 1][2])]
