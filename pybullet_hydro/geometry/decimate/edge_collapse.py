"""Decimation by edge collapse, in rounds of many edges at once.

Edges are priced by Garland and Heckbert's quadrics (1997), and the merged vertex keeps the volume around it,
as in Lindstrom and Turk (1998). manifold3d's own simplifier is not used for this: its time grows much faster
than the mesh on saddle-shaped surfaces, and it cannot keep a seam on a mirror plane.
"""

import numpy as np

from pybullet_hydro.core.arrays import Floats, Ints
from pybullet_hydro.geometry.polygons import unit_vectors
from pybullet_hydro.geometry.solid import Solid
from pybullet_hydro.geometry.topology import Mask, compact, edges_of, sum_by

# A quadric is kept as the upper triangle of its symmetric 4 x 4 matrix.
_ROWS, _COLUMNS = np.triu_indices(4)
_SHARE_OF_EDGES = (0.4, 0.12)  # The cheapest, tried in a round: far from the target, and near it.
_VOLUME_WEIGHT = 10.0  # Keeping the volume, beside keeping to the planes.
_PULL_TO_MIDDLE = 1e-3  # Of a quadric's trace; it settles the directions that the planes leave free.
_SHORT_EDGES_FIRST = 1e-7  # Breaks the ties on flat ground.
_LEAST_ALIGNMENT = 0.5  # A collapse may turn a face by up to 60 degrees.
_SLIVER, _NO_AREA = 1e-3, 1e-8  # A face's area over the sum of its squared sides.
_BATCH = 2**15  # Edges priced at a time.


def collapse(mesh: Solid, limit: int, planes: Ints) -> Solid:
    """Return the mesh in `limit` faces, or as few as its parts and handles allow. It is of about unit size.

    It is closed but for seams on coordinate planes. Bit k of `planes` holds a vertex at zero on axis k.
    """
    state = _State(mesh, planes)
    random = np.random.default_rng(0)
    refused, count_then = np.empty(0, np.int64), len(mesh.faces)
    while len(state.faces) > limit:
        ends, costs, targets = state.price(refused)
        if len(ends):
            share = _SHARE_OF_EDGES[len(state.faces) < 3 * limit]
            wanted = (len(state.faces) - limit + 1) // 2
            tried = min(max(int(share * 1.5 * len(state.faces)), 1), max(4 * wanted, 8), len(ends))
            cheap = random.permutation(np.argpartition(costs, tried - 1)[:tried])
            chosen = cheap[_matching(ends[cheap], len(state.vertices))]
            chosen = chosen[np.argsort(costs[chosen])[:wanted]]
            failed = ends[chosen[~state.merge(ends[chosen], targets[chosen])]]
            refused = np.append(refused, failed @ (len(state.vertices), 1))
        elif len(state.faces) == count_then:
            break
        if not len(ends) or len(state.faces) < 0.85 * count_then:  # Things have moved: ask them all again.
            refused, count_then = refused[:0], len(state.faces)
    return compact(state.vertices, state.faces)


class _State:
    def __init__(self, mesh: Solid, planes: Ints) -> None:
        self.vertices, self.faces, self.planes = mesh.vertices.copy(), mesh.faces, planes.copy()
        cones = self._cones()
        self.quadrics = self._gather(_squares(cones, cones[:, 4]))

    def _cones(self) -> Floats:
        """Per face: its area vector A and -A . corner, which give a cone's volume; then its area."""
        areas = Solid(self.vertices, self.faces).area_vectors
        offsets = np.einsum("ij,ij->i", areas, self.vertices[self.faces[:, 0]])
        return np.column_stack([areas, -offsets, np.linalg.norm(areas, axis=1)])

    def _gather(self, per_face: Floats) -> Floats:
        a, b, c = (sum_by(corner, per_face, len(self.vertices)) for corner in self.faces.T)
        return a + b + c

    def price(self, refused: Ints) -> tuple[Ints, Floats, Floats]:
        """Return the edges that may collapse, what each costs, and where its ends would meet."""
        edges, cones = edges_of(self.faces), self._cones()
        around, beside = (
            self._gather(cones),
            sum_by(edges.edge, cones.repeat(3, axis=0), edges.edge.max() + 1),
        )
        once = np.flatnonzero((edges.tails < edges.heads) | (edges.sharing == 1))
        ends = np.sort(np.column_stack([edges.tails[once], edges.heads[once]]), axis=1)
        first, second = self.planes[ends.T]
        free = (first | second) == np.maximum(first, second)  # Else the ends lie on different planes.
        free &= (first & second == 0) | (edges.sharing[once] == 1)
        free &= ~np.isin(ends @ (len(self.vertices), 1), refused)
        ends, edge = ends[free], edges.edge[once[free]]
        costs, targets = np.empty(len(ends)), np.empty((len(ends), 3))
        for start in range(0, len(ends), _BATCH):
            batch = slice(start, start + _BATCH)
            a, b = ends[batch].T
            star = around[a] + around[b] - beside[edge[batch]]
            quadrics = self.quadrics[a] + self.quadrics[b] + _VOLUME_WEIGHT * _squares(star, star[:, 4])
            middles = 0.5 * (self.vertices[a] + self.vertices[b])
            targets[batch], costs[batch] = _minimise(quadrics, middles, self.planes[a] | self.planes[b])
            costs[batch] += _SHORT_EDGES_FIRST * ((self.vertices[a] - self.vertices[b]) ** 2).sum(axis=1) ** 2
        return ends, costs, targets

    def merge(self, ends: Ints, targets: Floats) -> Mask:
        """Collapse edges that share no vertex, but none that spoils the surface. Return which stand."""
        stands, (a, b) = np.ones(len(ends), bool), ends.T
        merged, vertices, planes = np.arange(len(self.vertices)), self.vertices.copy(), self.planes.copy()
        merged[b], vertices[a], planes[a] = a, targets, planes[a] | planes[b]
        changed = stands.copy()
        while changed.any():
            touched = np.zeros(len(vertices), bool)
            touched[ends[changed]] = True
            old = self.faces[touched[self.faces].any(axis=1)]
            new = merged[old]
            alive = _has_three_corners(new)
            old, new = old[alive], new[alive]
            blamed = np.zeros(len(vertices), bool)
            blamed[new[_is_bent(self.vertices[old], vertices[new])]] = True
            blamed[_pinched_vertices(new, planes)] = True
            changed = stands & blamed[a]
            stands &= ~changed
            back = ends[changed]
            merged[back], vertices[back], planes[back] = back, self.vertices[back], self.planes[back]
        self.quadrics[a[stands]] += self.quadrics[b[stands]]
        faces = merged[self.faces]
        self.vertices, self.faces, self.planes = vertices, faces[_has_three_corners(faces)], planes
        return stands


def _squares(planes: Floats, areas: Floats) -> Floats:
    """Return the quadrics that give area times squared distance."""
    return planes[:, _ROWS] * planes[:, _COLUMNS] / np.maximum(areas, 1e-100)[:, None]


def _minimise(quadrics: Floats, start: Floats, planes: Ints) -> tuple[Floats, Floats]:
    """Return where each quadric is least, near `start` and on the given planes, and its value there."""
    xx, xy, xz, x1, yy, yz, y1, zz, z1, constant = np.ascontiguousarray(quadrics.T)
    free = np.array([planes >> axis & 1 == 0 for axis in range(3)], np.float64)
    point, linear = start.T * free, np.array([x1, y1, z1])
    matrix = np.array([[xx, xy, xz], [xy, yy, yz], [xz, yz, zz]])
    trace = np.maximum(xx + yy + zz, 1e-100)
    damped = matrix * (free[:, None] * free / trace) + _PULL_TO_MIDDLE * np.eye(3)[:, :, None]
    adjugate = np.array([np.cross(damped[i - 2], damped[i - 1], axis=0) for i in range(3)])
    inverse = adjugate / ((adjugate[0] * damped[0]).sum(axis=0) * trace)
    for _ in range(3):  # Repeating the damped step lands exactly on a sharp corner.
        point -= (inverse * (((matrix * point).sum(axis=1) + linear) * free)).sum(axis=1)
    value = (((matrix * point).sum(axis=1) + 2.0 * linear) * point).sum(axis=0) + constant
    return point.T, np.maximum(value, 0.0)


def _matching(ends: Ints, vertex_count: int) -> Ints:
    """Return edges that share no vertex; the earlier in the list win."""
    waiting, chosen, taken = np.arange(len(ends)), [], np.zeros(vertex_count, bool)
    for _ in range(3):
        earliest = np.full(vertex_count, len(ends))
        np.minimum.at(earliest, ends[waiting].ravel(), waiting.repeat(2))
        chosen.append(waiting[(earliest[ends[waiting]] == waiting[:, None]).all(axis=1)])
        taken[ends[chosen[-1]]] = True
        waiting = waiting[~taken[ends[waiting]].any(axis=1)]
    return np.concatenate(chosen)


def _has_three_corners(faces: Ints) -> Mask:
    a, b, c = faces.T
    return (a != b) & (b != c) & (c != a)


def _is_bent(before: Floats, after: Floats) -> Mask:
    """Return which triangles turn too far, or become slivers."""
    (old_normal, old_fullness), (new_normal, new_fullness) = (
        _normal_and_fullness(before),
        _normal_and_fullness(after),
    )
    turned = np.einsum("ij,ij->i", old_normal, new_normal) < _LEAST_ALIGNMENT
    return (old_fullness > _NO_AREA) & (turned | (new_fullness < np.minimum(_SLIVER, 0.5 * old_fullness)))


def _normal_and_fullness(corners: Floats) -> tuple[Floats, Floats]:
    sides = corners - corners[:, [2, 0, 1]]
    areas = 0.5 * np.cross(sides[:, 0], sides[:, 1])
    normals = unit_vectors(areas)
    squares = np.maximum(np.einsum("ijk,ijk->i", sides, sides), 1e-100)
    return normals, np.einsum("ij,ij->i", areas, normals) / squares


def _pinched_vertices(faces: Ints, planes: Ints) -> Ints:
    """Return the vertices where the surface, with its mirror images, would lose its two faces an edge."""
    edges = edges_of(faces)
    pinched = edges.sharing > np.where(planes[edges.tails] & planes[edges.heads], 1, 2)
    apexes, pairs = faces[:, [2, 0, 1]].ravel(), edges.pairs
    pinched[pairs[apexes[pairs[:, 0]] == apexes[pairs[:, 1]]]] = True  # Two faces back to back.
    flattened = faces[np.bitwise_and.reduce(planes[faces], axis=1) != 0]
    return np.concatenate([edges.tails[pinched], edges.heads[pinched], flattened.ravel()])
