"""Links that overlap: shared volume counts once, and faces buried in a neighbour meet no flow."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

import numpy as np
import pybullet as p

from pybullet_hydro.bullet.shapes.link_poses import Joint, rest_placements
from pybullet_hydro.bullet.shapes.link_solids import shared
from pybullet_hydro.core.arrays import Floats
from pybullet_hydro.geometry.booleans import contains, difference, union
from pybullet_hydro.geometry.chains import Assembly
from pybullet_hydro.geometry.collision_shapes import Source
from pybullet_hydro.geometry.decimate.reduce import reduce
from pybullet_hydro.geometry.link_shape import LinkShape
from pybullet_hydro.geometry.repair.enclosures import fillings
from pybullet_hydro.geometry.sampling import face_samples
from pybullet_hydro.geometry.solid import Solid
from pybullet_hydro.geometry.subdivide import subdivide
from pybullet_hydro.geometry.transform import IDENTITY, Transform

# Faces closer than this fraction of the smaller solid's diagonal count as touching. Hardly any flow passes
# such a gap, and a right angle written as 1.57 leaves a gap about half as wide.
_FLUSH = 2e-3
_TOUCHING = 1e-7  # A second, smaller gap, for a neighbour so thin that `_FLUSH` would step through it.
_SLIVER = 1e-6  # Of a link's volume: what single-precision files leave of a link that is wholly buried.
_SAMPLES = 3000  # Points on the faces near a neighbour. The buried area is good to about 1% of their area.
_LARGE_FACE = 0.02  # Of the link's area: a partly buried face over this would misplace the drag.
# Of a link's volume, the least in larger links for it to be stowed: on a slide, and on a hinge. The end of
# a hinged link that is buried less deeply, as at an elbow, stays buried as it turns.
_SLID_IN, _TURNED_IN = 0.01, 1.0 / 3.0
# Links of a chain, none twice as large as the next, share their round ends and may lie deeper in each other.
_FELLOW, _FOLDED = 2.0, 2.0 / 3.0
_PIECES_ACROSS = 6
_SPLIT_TRIANGLES = 400


def resolve_overlaps(
    solids: Mapping[int, Solid],
    joints: Sequence[Joint],
    *,
    sources: Mapping[int, tuple[Source, ...]],
    kept_whole: Collection[int],
    max_triangles: int | None,
) -> dict[int, LinkShape]:
    """Return the shapes of a body's links; those in `kept_whole` are never reduced.

    A link that lies wholly inside its rigid group is left out.
    """
    rest = rest_placements(joints)
    shapes, groups, rigid_groups = {}, [], _rigid_groups(solids, joints)
    solids = {k: solid for members in rigid_groups for k, solid in _with_rooms(members, solids, rest).items()}
    unions = [shared(union(_relative(rest, ks[0], k).solid(solids[k]) for k in ks)) for ks in rigid_groups]
    ranks = {
        k: (whole.rounded_volume, -ks[0]) for ks, whole in zip(rigid_groups, unions, strict=True) for k in ks
    }
    for members, group in zip(rigid_groups, unions, strict=True):
        placed = {link: _relative(rest, members[0], link) for link in members}
        groups.append(rest[members[0]].solid(group))
        # An open boat keeps all of its volume, since a cut would lose track of its rim.
        order = sorted(members, key=lambda link: solids[link].opening is None)
        for rank, link in enumerate(order):
            others = _neighbours(link, solids, rest)
            earlier = [others[other] for other in order[:rank] if other in others]
            if solids[link].opening is None:
                solid = difference(solids[link], earlier)
            else:
                solid = _with_cargo(solids[link], [others[other] for other in members if other in others])
            if solid is None or solid.volume < _SLIVER * solids[link].volume:
                continue
            solid = solid if link in kept_whole else reduce(solid, max_triangles)
            larger = {k: each for k, each in others.items() if ranks[k] > ranks[link]}
            if _is_stowed(solid, larger, [k for k in larger if _slides(joints, link, k)]):
                others = {k: each for k, each in others.items() if k not in larger}
            solid, exposed = _expose(solid, list(others.values()), max_triangles)
            rotation, offset = placed[link].inverse()
            shapes[link] = LinkShape(
                solid, exposed, group if len(members) > 1 else solid, rotation, offset, sources[link]
            )
    if len(groups) > 1:
        whole = Assembly.of(groups, IDENTITY)
        for link, shape in shapes.items():
            shapes[link] = replace(shape, assembly=replace(whole, placement=rest[link]))
    return dict(sorted(shapes.items()))


def _with_rooms(
    members: list[int], solids: Mapping[int, Solid], rest: Mapping[int, Transform]
) -> dict[int, Solid]:
    """Return a rigid group's solids. The space that they enclose together goes to its largest wall."""
    own = {link: solids[link] for link in members}
    closed = [link for link in members if solids[link].opening is None]
    placed = {link: _relative(rest, closed[0], link).solid(solids[link]) for link in closed}
    for filling in fillings(list(placed.values())):
        walls = [link for link in closed if difference(filling, [placed[link]]) is not filling]
        link = max(walls or closed, key=lambda each: solids[each].volume)
        own[link] = union([own[link], _relative(rest, link, closed[0]).solid(filling)])
    return own


def _with_cargo(boat: Solid, fixed: list[Solid]) -> Solid:
    """Return an open boat that, once swamped, also floats on what is fixed inside it."""
    closed = [each for each in fixed if each.opening is None]
    if boat.opening is None or not closed:
        return boat
    cargo = union(closed)
    volume, moment = cargo.volume, cargo.volume * cargo.centroid
    if (outside := difference(cargo, [boat])) is not None:
        volume, moment = volume - outside.volume, moment - outside.volume * outside.centroid
    material, center = boat.opening.swamped_volume, boat.opening.swamped_centroid
    if volume <= _SLIVER * boat.volume:
        return boat
    center = (material * center + moment) / (material + volume)
    volume = min(material + volume, boat.volume)
    return replace(boat, opening=replace(boat.opening, swamped_volume=volume, swamped_centroid=center))


def _is_stowed(solid: Solid, larger: Mapping[int, Solid], sliding: list[int]) -> bool:
    """Return whether a link lies in larger ones but may come out. Each step then finds what is covered."""

    def is_covered(others: list[Solid], share: float) -> bool:
        left = difference(solid, others)
        return left is None or left.volume < (1.0 - share) * solid.volume

    is_chain = all(other.volume < _FELLOW * solid.volume for other in larger.values())
    return is_covered([larger[k] for k in sliding], _SLID_IN) or is_covered(
        list(larger.values()), _FOLDED if is_chain else _TURNED_IN
    )


def _slides(joints: Sequence[Joint], first: int, second: int) -> bool:
    """Return whether a sliding joint lies between two links."""
    while first != second:
        first, second = max(first, second), min(first, second)
        if joints[first].kind in (p.JOINT_PRISMATIC, p.JOINT_PLANAR):
            return True
        first = joints[first].parent
    return False


def _rigid_groups(links: Collection[int], joints: Sequence[Joint]) -> list[list[int]]:
    roots = {-1: -1}
    for link, joint in enumerate(joints):
        roots[link] = roots[joint.parent] if joint.kind == p.JOINT_FIXED else link
    groups: dict[int, list[int]] = {}
    for link in sorted(links):
        groups.setdefault(roots[link], []).append(link)
    return list(groups.values())


def _relative(rest: Mapping[int, Transform], outer: int, inner: int) -> Transform:
    return IDENTITY if outer == inner else rest[outer].inverse().after(rest[inner])


def _neighbours(link: int, solids: Mapping[int, Solid], rest: Mapping[int, Transform]) -> dict[int, Solid]:
    """Return the other links' solids that come near this one at rest, in its COM frame."""
    low, high = _bounds(solids[link], _FLUSH * _diagonal(solids[link]))
    near = {}
    for other in solids.keys() - {link}:
        placement = _relative(rest, link, other)
        points = placement.points(solids[other].vertices)
        if (points.min(axis=0) <= high).all() and (points.max(axis=0) >= low).all():
            near[other] = placement.solid(solids[other])
    return near


def _expose(solid: Solid, neighbours: list[Solid], max_triangles: int | None) -> tuple[Solid, Floats]:
    """Return the solid, split if large faces are partly buried, and the exposed share of each face."""
    exposed = _exposed_shares(solid, neighbours)
    areas = np.linalg.norm(solid.area_vectors, axis=1)
    if (np.minimum(exposed, 1.0 - exposed)[areas > _LARGE_FACE * areas.sum()] > 0.05).any():
        limit = min(_SPLIT_TRIANGLES, max_triangles or _SPLIT_TRIANGLES)
        solid = subdivide(solid, _diagonal(solid) / _PIECES_ACROSS, limit)[0]
        exposed = _exposed_shares(solid, neighbours)
    exposed.flags.writeable = False
    return shared(solid), exposed


def _exposed_shares(solid: Solid, neighbours: list[Solid]) -> Floats:
    exposed = np.ones(len(solid.faces))
    if not neighbours:
        return exposed
    gaps = [_FLUSH * min(_diagonal(solid), _diagonal(other)) for other in neighbours]
    triangles, vectors = solid.triangles, solid.area_vectors
    areas = np.linalg.norm(vectors, axis=1)
    lows, highs = triangles.min(axis=1), triangles.max(axis=1)
    near = np.zeros(len(areas), bool)
    for other, gap in zip(neighbours, gaps, strict=True):
        low, high = _bounds(other, gap)
        near |= (lows <= high).all(axis=1) & (highs >= low).all(axis=1) & (areas > 0.0)
    faces = np.flatnonzero(near)
    if not len(faces):
        return exposed
    points, within = face_samples(triangles[faces], _SAMPLES)
    owners = faces[within]
    normals = vectors[owners] / areas[owners, None]
    free = np.ones(len(points), bool)
    for other, gap in zip(neighbours, gaps, strict=True):
        for step in (gap, gap * _TOUCHING / _FLUSH):
            free[free] = ~contains(other, points[free] + step * normals[free])
    exposed[faces] = np.bincount(within, free) / np.bincount(within)
    return exposed


def _bounds(solid: Solid, margin: float) -> tuple[Floats, Floats]:
    return solid.vertices.min(axis=0) - margin, solid.vertices.max(axis=0) + margin


def _diagonal(solid: Solid) -> float:
    return float(np.linalg.norm(np.ptp(solid.vertices, axis=0)))
