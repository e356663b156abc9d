"""Finds the thin, flat parts of a solid: its fins, keels, wings, sails and blades.

A ray from each face into the solid gives the thickness there, and the surface midway between the two sides.
A fin is a connected set of faces that is several times as wide as it is thick.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from pybullet_hydro.core.arrays import Floats, Ints
from pybullet_hydro.core.errors import MeshError
from pybullet_hydro.geometry.booleans import contains
from pybullet_hydro.geometry.manifolds import to_manifold
from pybullet_hydro.geometry.solid import Solid
from pybullet_hydro.geometry.subdivide import edges_of
from pybullet_hydro.geometry.topology import components, groups

_SLAB, _PLATE = 3.0, 5.0  # Width over thickness: up to the first a part is a body, and from the second a fin.
_OPPOSITE = math.cos(math.radians(45.0))  # Two sides that meet at a wider angle form a nose, and no edge.
_CREASE = math.cos(math.radians(35.0))  # A sharper bend parts two fins.
# A fin whose normals spread more than this (RMS), as a duct's do, is cut in two.
_CURVED = math.radians(17.0)
# These are over the root of a fin's area. A gap at its root leaks nothing up to the first, as the hull's
# boundary layer fills it, and freely from the second. A wall reaches so far to either side.
_GAPS, _WALL = (0.02, 0.05), 0.1
_SQUARE = 0.2  # The cosine to a fin's normal, under which a face beyond its rim cuts it off square.
# A fin that fills less of its equivalent rectangle is cut in two, as is a keel that runs on into a stem.
_COMPACT = 0.55
_THINNER = 0.7  # A part that is too thick is searched again, below this share of its greatest thickness.
_LEAST = 1e-3  # Of the solid's area. A smaller fin lies within the hull's boundary layer.
_STEP = 1e-7  # Of the solid's size: a ray starts so far inside its face.


class Fin(NamedTuple):
    faces: Ints  # Of both its sides.
    share: float  # From 0 for a thick slab to 1 for a plate.
    area: float  # Of one side of its middle surface, as are the next two.
    center: Floats
    normal: Floats
    thickness: float  # The greatest.
    corners: Floats  # Its faces, moved to the middle surface: (n, 3, 3).
    rim: Floats  # The middles of the edges of its outline, once for each side.
    outward: Floats  # For each of those, the outward direction in its plane, times half the edge's length.
    sealed: Floats  # For each, 1 where the solid goes on beyond the edge, as at a root, and 0 if it is free.
    walled: Floats  # For each, how far it is sealed or stands close before a wall, which mirrors the flow.
    bluntness: Floats  # For each, the thickness where it is cut off square, else 0.


def find_fins(solid: Solid, walls: Sequence[Solid] = ()) -> list[Fin]:
    """Return the fins, the largest first. `walls` are the solids to which it is jointed."""
    try:
        search = _Search(solid)
    except MeshError:  # Its surface touches itself, so no ray can be cast.
        return []
    pieces = search.pieces(np.flatnonzero(search.thickness < math.inf), 1.0)
    owners = np.full(len(solid.faces), -1)
    for index, piece in enumerate(pieces):
        owners[piece.faces] = index
    return sorted((search.outlined(piece, owners, walls) for piece in pieces), key=lambda fin: -fin.area)


class _Piece(NamedTuple):
    faces: Ints
    share: float
    area: float
    center: Floats
    normal: Floats


class _Search:
    def __init__(self, solid: Solid) -> None:
        self.solid, self.manifold = solid, to_manifold(solid, numbered=True)
        self.corners, vectors = solid.triangles, solid.area_vectors
        self.areas = np.linalg.norm(vectors, axis=1)
        self.normals = vectors / (self.areas[:, None] + 1e-300)
        self.least = _LEAST * self.areas.sum()
        extents = np.sort(np.ptp(solid.vertices, axis=0))
        # The solid is in its principal axes, so no flat part of it is much wider than this.
        self._measure(math.hypot(extents[0], extents[1]) / _SLAB, _STEP * extents[2])
        if (self.thickness < math.inf).any():
            self._link()

    def _measure(self, reach: float, step: float) -> None:
        """Set each face's thickness or infinity, the face behind it, and its piece of the middle surface."""
        centers, count = self.corners.mean(axis=1), len(self.areas)
        starts, ends = centers - step * self.normals, centers - reach * self.normals
        depths, self.behind = np.full(count, math.inf), np.arange(count)
        for face, hits in enumerate(map(self.manifold.ray_cast, starts.tolist(), ends.tolist())):
            if hits:
                depths[face], self.behind[face] = step + hits[0].distance * (reach - step), hits[0].face_id
        far_normals = self.normals[self.behind]
        is_thin = (self.normals * far_normals).sum(axis=1) < -_OPPOSITE
        self.thickness, depths = np.where(is_thin, depths, math.inf), np.where(is_thin, depths, 0.0)
        self.middle_normals = self.normals - far_normals
        self.middle_normals /= np.linalg.norm(self.middle_normals, axis=1, keepdims=True) + 1e-300
        self.middles = centers - 0.5 * depths[:, None] * self.middle_normals
        offsets = self.corners - centers[:, None]
        offsets -= (offsets @ self.middle_normals[:, :, None]) * self.middle_normals[:, None]
        self.offsets = offsets
        self.plan_areas = 0.5 * self.areas * (self.normals * self.middle_normals).sum(axis=1)

    def _link(self) -> None:
        """Set each face's three neighbours, and the pairs of faces that may belong to one fin."""
        edges = edges_of(self.solid.vertices, self.solid.faces)
        faces = np.arange(len(self.areas))
        self.neighbours = (edges.summed(faces.astype(np.float64))[edges.of_faces] - faces[:, None]).astype(
            np.int64
        )
        self.neighbours = self.neighbours.clip(0, len(faces) - 1)  # Where more than two meet at an edge.
        thin = np.flatnonzero(self.thickness < math.inf)
        first, second = (
            np.repeat(thin, 4),
            np.column_stack([self.neighbours[thin], self.behind[thin]]).ravel(),
        )
        is_smooth = np.abs((self.middle_normals[first] * self.middle_normals[second]).sum(axis=1)) > _CREASE
        self.pairs = np.array([first[is_smooth], second[is_smooth]])

    def pieces(self, faces: Ints, widening: float) -> list[_Piece]:
        """Return the fins among these faces. A piece of a curved one counts as `widening` times as wide."""
        if not len(faces) or self.areas[faces].sum() < self.least:
            return []
        is_among = np.zeros(len(self.areas), bool)
        is_among[faces] = True
        labels = components(len(is_among), *self.pairs[:, is_among[self.pairs].all(axis=0)])[faces]
        is_large = np.bincount(labels, self.areas[faces])[labels] >= self.least
        faces, labels = faces[is_large], labels[is_large]
        return [piece for group in groups(labels) for piece in self._best(faces[group], widening)]

    def _best(self, faces: Ints, widening: float) -> list[_Piece]:
        """Return a connected set as one fin, or the fins within it if those make more lift."""
        areas, thickness, normals = self.plan_areas[faces], self.thickness[faces], self.middle_normals[faces]
        weights = areas / areas.sum()
        center, offsets = weights @ self.middles[faces], self.offsets[faces].reshape(-1, 3)
        arms = self.middles[faces] - center
        spread = (arms.T * weights) @ arms + (offsets.T * np.repeat(weights, 3)) @ offsets / 12.0
        variances, axes = np.linalg.eigh(spread)
        _, width, length = np.sqrt(12.0 * np.maximum(variances, 0.0))
        is_straggling, mean = (
            areas.sum() < _COMPACT * width * length,
            0.5 * (weights @ thickness + thickness.max()),
        )
        is_stubby = 0.5 * _SLAB < width / mean < _PLATE and length > _SLAB * mean
        if is_stubby and self._stands_on_hull(center, 0.5 * width * axes[:, 1], thickness.max() * axes[:, 0]):
            width = min(2.0 * width, length)  # With its mirror image.
        else:
            width *= widening
        if width <= _SLAB * thickness.min():
            return []
        if is_straggling and 0 < (side := arms @ axes[:, 2] > 0.0).sum() < len(faces):
            return self.pieces(faces[side], widening) + self.pieces(faces[~side], widening)
        slenderness = width / mean
        values, vectors = np.linalg.eigh((normals.T * weights) @ normals)
        is_curved = values[2] < math.cos(_CURVED) ** 2
        if is_curved and slenderness > _PLATE:
            side = (normals @ vectors[:, 1]) * (normals @ vectors[:, 2]) > 0.0
            if 0 < side.sum() < len(side):
                return self.pieces(faces[side], 2.0) + self.pieces(faces[~side], 2.0)
        share = 0.0 if is_curved else float(eased(slenderness, _SLAB, _PLATE))
        own = [_Piece(faces, share, areas.sum(), center, vectors[:, 2])] if share > 0.0 else []
        if share == 1.0:
            return own
        inner = self.pieces(faces[thickness < _THINNER * thickness.max()], widening)
        return max(own, inner, key=lambda pieces: sum(each.share**2 * each.area for each in pieces))

    def _stands_on_hull(self, center: Floats, half_span: Floats, thickness: Floats) -> bool:
        """Return whether the solid is twice as thick as a piece, just beyond one end of its span."""
        reach = half_span * (1.0 + np.linalg.norm(thickness) / np.linalg.norm(half_span))
        points = center + np.array([[1, 1], [1, -1], [-1, 1], [-1, -1]]) @ np.array([reach, thickness])
        return bool((np.reshape(self.manifold.winding_number(points), (2, 2)) != 0).all(axis=1).sum() == 1)

    def _walled(self, rim: Floats, away: Floats, piece: _Piece, walls: Sequence[Solid]) -> Floats:
        """Return how far each edge stands close before something broad, of this solid or of another."""
        size = math.sqrt(piece.area)
        reach = max(_WALL * size, self.thickness[piece.faces].max())
        behind = rim + (_GAPS[1] * size + reach) * away
        points = np.vstack(
            [
                *(rim + gap * size * away for gap in _GAPS),
                behind + reach * piece.normal,
                behind - reach * piece.normal,
            ]
        )
        is_in = np.array(self.manifold.winding_number(points)) != 0
        for wall in walls:
            is_in |= contains(wall, points)
        near, far, left, right = is_in.reshape(4, -1)
        return 0.5 * (left & right) * near + 0.5 * (left & right) * far

    def outlined(self, piece: _Piece, owners: Ints, walls: Sequence[Solid]) -> Fin:
        """Return the piece with its outline. `owners` tells the piece of each face, or -1."""
        faces, normal, thickness = piece.faces, piece.normal, float(self.thickness[piece.faces].max())
        corners, beyond = self.middles[faces, None] + self.offsets[faces], self.neighbours[faces]
        sides = np.sign(self.normals[faces] @ normal)
        is_folded = self.normals[beyond] @ normal * sides[:, None] < 0.0  # The two sides meet at the edge.
        face, edge = np.nonzero((owners[beyond] != owners[faces[0]]) | is_folded)
        start, end = corners[face, edge], corners[face, (edge + 1) % 3]
        rim, outward = 0.5 * (start + end), 0.5 * sides[face, None] * np.cross(end - start, normal)

        # A nose or a rounded tip ends within about a thickness. A root runs on.
        away = outward / (np.linalg.norm(outward, axis=1, keepdims=True) + 1e-300)
        starts = rim + 0.1 * (self.middles[faces[face]] - rim)
        ends = rim + max(1.5 * thickness, 0.1 * math.sqrt(piece.area)) * away
        stays = np.array([not hits for hits in map(self.manifold.ray_cast, starts.tolist(), ends.tolist())])
        is_inside = np.array(self.manifold.winding_number(ends)) != 0 if len(ends) else stays
        is_shared = (owners[beyond[face, edge]] >= 0) & ~is_folded[face, edge]
        sealed = ((stays & is_inside) | is_shared).astype(np.float64)
        is_square = np.abs(self.normals[beyond[face, edge]] @ normal) < _SQUARE
        bluntness = is_square * (1.0 - sealed) * self.thickness[faces[face]]
        walled = np.maximum(sealed, self._walled(rim, away, piece, walls)) if len(rim) else sealed
        return Fin(faces, *piece[1:], thickness, corners, rim, outward, sealed, walled, bluntness)


def eased(values: Floats | float, low: float, high: float) -> Floats:
    """Return 0 up to `low` and 1 from `high` on, with no corner between."""
    share = np.clip((np.asarray(values) - low) / (high - low), 0.0, 1.0)
    return share * share * (3.0 - 2.0 * share)
