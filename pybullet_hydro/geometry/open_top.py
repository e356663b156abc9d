"""Open boats: the hull filled to its rim, the rim itself, and what is left to float on when swamped."""

from typing import TYPE_CHECKING

import numpy as np

from pybullet_hydro.core.arrays import Floats
from pybullet_hydro.geometry.booleans import contains, convex_hull, filled_union
from pybullet_hydro.geometry.manifolds import from_manifold, to_manifold
from pybullet_hydro.geometry.polygons import loop_area, unit_vectors
from pybullet_hydro.geometry.repair.pipeline import Repair
from pybullet_hydro.geometry.solid import Opening, Solid
from pybullet_hydro.geometry.topology import edges_of, sum_by

if TYPE_CHECKING:
    from manifold3d import Manifold

_SMALLEST_MOUTH = 0.01  # Of the hull's outline from above. Anything less is a fitting, or a lost triangle.
_MOST_WELLS = 8
_PUDDLE = 0.1  # Of the largest well. Shipping less than this does not swamp a boat.
_HAIR = 1e-6  # Of the hull's size: well above rounding, and well below anything that matters.
_RIM_SPACING = 1.0 / 16.0  # Of the hull's size, so that a wave cannot pass unseen between two points.
_MOST_RIM_POINTS = 256
_SKIN = 0.03  # Of the way to its centroid: the thickness with which a bare skin collides.
_OVERHEAD = 0.5  # A face of a well whose normal rises more than this is its mouth, or a deck over it.


def fill_to_rim(solid: Solid, repaired: Repair) -> Solid:
    """Return the solid with its wells filled and an `Opening`; or as it is, if nothing opens upward."""
    extents = np.ptp(solid.vertices, axis=0)
    size, smallest = float(extents.max()), _SMALLEST_MOUTH * extents[0] * extents[1]

    # A bare skin was closed by a cap, and is no material itself.
    rims, material, wells = [], list(repaired.closed), []
    for part in repaired.capped:
        mouths = [hole for hole in part.holes if _is_open_to_the_sky(hole, solid, smallest)]
        rims += [_spaced(hole, _RIM_SPACING * size) for hole in mouths]
        if mouths:
            wells.append(part.solid.vertices + _SKIN * (part.solid.centroid - part.solid.vertices))
        else:
            material.append(part.solid)
    walls = filled_union(material) if rims else solid

    middle = solid.centroid
    unit = solid.transformed(np.eye(3) / size, -middle / size)
    lids = []
    for lid, rim, water in _wells(unit, smallest / size**2):
        lids.append(lid.transformed(np.eye(3) * size, middle))
        rims.append(rim * size + middle)
        wells.append(water * size + middle)
    if not rims:
        return solid
    filled = (filled_union([solid, *lids]) if lids else None) or solid
    left = (0.0, filled.centroid) if walls is None else (walls.volume, walls.centroid)
    opening = Opening(_thinned(np.vstack(rims)), *left, convex_hull(np.vstack(wells)).vertices)
    return Solid(filled.vertices, filled.faces, opening)


def around_well(outside: Solid, well: Solid) -> list[Solid]:
    """Return convex pieces that make up a convex solid, less a convex well and all that lies over it."""
    rest, pieces = to_manifold(outside), []
    vectors, corners = well.area_vectors, well.triangles[:, 0]
    for face in np.argsort(-np.linalg.norm(vectors, axis=1), kind="stable"):  # The floor stays in one piece.
        normal = unit_vectors(vectors[face, None])[0]
        if normal.any() and normal[2] < _OVERHEAD:
            piece, inside = rest.split_by_plane(normal.tolist(), float(normal @ corners[face]))
            if piece.volume() > _HAIR * outside.volume:
                rest = inside
                pieces.append(from_manifold(piece))
    return pieces


def _is_open_to_the_sky(hole: Floats, solid: Solid, smallest: float) -> bool:
    area = loop_area(hole)
    if area[2] < max(smallest, 0.5 * float(np.linalg.norm(area))):
        return False
    above = np.append(hole[:, :2].mean(axis=0), hole[:, 2].max() + 0.05 * np.sqrt(area[2]))
    return not contains(solid, above)[0]


def _wells(solid: Solid, smallest: float) -> list[tuple[Solid, Floats, Floats]]:
    """Return a lid, a rim and the water's vertices for each hollow, filled to where it would spill."""
    import manifold3d

    whole, wells = to_manifold(solid), []
    for floor, spill in _basins(solid)[:_MOST_WELLS]:
        level = spill[2] - _HAIR
        tank = manifold3d.Manifold.cube((4.0, 4.0, 2.0)).translate((-2.0, -2.0, level - 2.0))
        for water in (tank - whole).decompose():
            low, high = np.reshape(water.bounding_box(), (2, 3))
            if abs(low[2] - floor[2]) > _HAIR or (floor < low - _HAIR).any() or (floor > high + _HAIR).any():
                continue
            outlines = [
                line for line in water.slice(level - _HAIR).to_polygons() if _plan_area(line) > smallest
            ]
            if outlines:
                wells.append((from_manifold(water), outlines, spill))
    least = _PUDDLE * max((water.volume for water, _, _ in wells), default=0.0)
    return [
        (*_seal(whole, outlines, spill), water.vertices)
        for water, outlines, spill in wells
        if water.volume > least
    ]


def _seal(whole: "Manifold", outlines: list[Floats], spill: Floats) -> tuple[Solid, Floats]:
    import manifold3d

    # The lid reaches a little into the walls, which seals the well off as a cavity.
    plan = manifold3d.CrossSection(outlines).offset(10.0 * _HAIR, manifold3d.JoinType.Miter)
    lid = plan.extrude(4.0 * _HAIR).translate((0.0, 0.0, spill[2] - 4.0 * _HAIR))
    return from_manifold(lid), np.vstack(
        [spill, *(_crest(whole, line, spill[2] - _HAIR) for line in outlines)]
    )


def _basins(solid: Solid) -> list[tuple[Floats, Floats]]:
    """Return the lowest point and the spill point of each hollow, the deepest first.

    Water rises over the surface from every low point at once. Where a hollow's pool meets one that began
    lower on the underside, it has reached the sea.
    """
    heights, edges = solid.vertices[:, 2], edges_of(solid.faces)
    order = np.argsort(heights, kind="stable")
    rank = np.argsort(order)
    lower, upper = rank[edges.tails], rank[edges.heads]
    links = np.column_stack([lower, upper])[lower < upper]
    is_floor = (_vertex_normals(solid)[order, 2] > 0.0).tolist()
    pool = list(range(len(order)))  # By rank; following it leads to the lowest vertex of the pool.

    def bottom(vertex: int) -> int:
        while pool[vertex] != vertex:
            pool[vertex] = pool[pool[vertex]]
            vertex = pool[vertex]
        return vertex

    basins = []
    for below, here in links[np.argsort(links[:, 1], kind="stable")].tolist():
        older, younger = sorted((bottom(below), bottom(here)))
        if is_floor[younger] and not is_floor[older] and younger != here:
            basins.append((solid.vertices[order[younger]], solid.vertices[order[here]]))
        pool[younger] = older
    deep = [basin for basin in basins if basin[1][2] - basin[0][2] > 10.0 * _HAIR]
    return sorted(deep, key=lambda basin: basin[0][2] - basin[1][2])


def _vertex_normals(solid: Solid) -> Floats:
    """Weighted by angle, which tells inside from outside at any corner (Baerentzen and Aanaes, 2005)."""
    corners = solid.triangles
    onward, back = (unit_vectors(corners[:, turn] - corners) for turn in ([1, 2, 0], [2, 0, 1]))
    angles = np.arccos(np.clip((onward * back).sum(axis=2), -1.0, 1.0))
    weighted = angles[:, :, None] * unit_vectors(solid.area_vectors)[:, None]
    return sum_by(solid.faces.ravel(), weighted.reshape(-1, 3), len(solid.vertices))


def _crest(whole: "Manifold", outline: Floats, level: float) -> Floats:
    """Return points along the top of the wall around a well; a boat with sheer is higher at its ends."""
    line = _thinned(_spaced(np.column_stack([outline, np.full(len(outline), level)]), _RIM_SPACING))
    tangents = sum(unit_vectors(turn * (np.roll(line, -turn, axis=0) - line)) for turn in (1, -1))
    for point, outward in zip(line, unit_vectors(np.cross(tangents, (0.0, 0.0, 1.0))), strict=True):
        start = point.copy()
        for reach in np.geomspace(20.0 * _HAIR, 0.1, 24):
            foot = start + reach * outward
            hits = whole.ray_cast(foot, (foot[0], foot[1], 2.0))
            top = next((hit.position for hit in hits if hit.normal[2] > 0.0), None)
            if top is None or top[2] < point[2] + 0.1 * _HAIR:
                break
            point[:] = top
    return line


def _plan_area(outline: Floats) -> float:
    return float(loop_area(np.column_stack([outline, np.zeros(len(outline))]))[2])


def _spaced(loop: Floats, spacing: float) -> Floats:
    """Return the loop with points added, so that none is further than `spacing` from the next."""
    ends = np.roll(loop, -1, axis=0)
    counts = np.ceil(np.linalg.norm(ends - loop, axis=1) / spacing).astype(int)
    return np.vstack([np.linspace(*edge, endpoint=False) for edge in zip(loop, ends, counts, strict=True)])


def _thinned(points: Floats) -> Floats:
    """Return a bounded number of the points, in order: the lowest of each stretch."""
    stretches = np.array_split(points, min(len(points), _MOST_RIM_POINTS))
    return np.array([stretch[np.argmin(stretch[:, 2])] for stretch in stretches])
