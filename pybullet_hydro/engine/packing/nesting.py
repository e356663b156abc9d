"""Finds which of a body's hulls can come to lie in which others, as its joints move."""

import math
from collections.abc import Sequence

import numpy as np

from pybullet_hydro.core.arrays import Floats
from pybullet_hydro.core.cache.memory import Memo, digest
from pybullet_hydro.engine.packing.hull_groups import PartPlan
from pybullet_hydro.engine.packing.scaled_hulls import ScaledSurface
from pybullet_hydro.engine.packing.tree import Tree
from pybullet_hydro.geometry.booleans import difference
from pybullet_hydro.geometry.scaling import unscaled
from pybullet_hydro.geometry.solid import Solid

_POSES = 256  # Of the joints, at random within their limits.
_SLIGHT = 5e-3  # Of a hull's volume: an overlap at rest that is only the rounding of a joint's place.
# A turning hull is stowed only in one this many times its volume. Between like links the overlap on the
# inside of a bend is made up for by the gap on the outside, so a bending chain keeps its volume.
_ROOMY = 2.0
_NEAR_END = 1.6  # Standard deviations from a hull's centroid. A box ends at 1.73.

_found: Memo[list[list[int]]] = Memo(len)


def outer_hulls(tree: Tree, plans: Sequence[PartPlan], stepped: int) -> list[list[int]]:
    """Return, for each part, the larger ones among the first `stepped` in which it may lie."""
    if not any(tree.groups) or not any(plan.overlaps for plan in plans):
        return [[] for _ in plans]
    # The answer is the same at any scale.
    surfaces = [each.surface for each in plans]
    scaled = [each for each in surfaces if isinstance(each, ScaledSurface)]
    scale = scaled[0].factor if len(scaled) == len(surfaces) else 1.0
    if scale != 1.0 and all(each.factor == scale for each in scaled):
        surfaces = [each.original for each in scaled]
    frames = [frame for link in tree.links for frame in (link.rest, link.inertial)]
    limits = [unscaled(k.limits, scale if any(a.slides for a in k.axes) else 1.0) for k in tree.links]
    key = digest(
        np.array([frame.rotation for frame in frames]).tobytes(),
        unscaled(np.ravel([frame.offset for frame in frames]).tolist(), scale),
        repr([(link.parent, link.axes) for link in tree.links]),
        [each if each[0] < each[1] else None for each in limits],
        [(plan.link, plan.overlaps, each.hull.key) for plan, each in zip(plans, surfaces, strict=True)],
        stepped,
    )
    return _found.get(key, lambda: _search(tree, plans, stepped))


def _search(tree: Tree, plans: Sequence[PartPlan], stepped: int) -> list[list[int]]:
    hulls = [tree.links[plan.link].rest.solid(plan.surface.hull) for plan in plans]
    ranks = [(hull.rounded_volume, -tree.groups[k.link]) for hull, k in zip(hulls, plans, strict=True)]
    moves = _moves(tree, float(np.linalg.norm(np.ptp(np.vstack([each.vertices for each in hulls]), axis=0))))
    backs: Floats = np.linalg.inv(moves).astype(np.float64)
    # Links of one hull that have settings of their own are several parts, which cover a space only once.
    distinct = {
        (ranks[k], (hulls[k].centroid.round(9) + 0.0).tobytes()): k
        for k in range(stepped)
        if plans[k].overlaps
    }
    sliders = [{-1}]
    for index, link in enumerate(tree.links[1:], start=1):
        sliders.append(sliders[link.parent] | ({index} if any(k.slides for k in link.axes) else set()))

    def may_lie_in(inner: int, outer: int) -> bool:
        own, other = plans[inner].link, plans[outer].link
        if (
            not plans[inner].overlaps
            or tree.groups[own] == tree.groups[other]
            or ranks[inner] >= ranks[outer]
        ):
            return False
        hull, slides = hulls[inner], sliders[own] != sliders[other]
        if slides or hulls[outer].volume >= _ROOMY * hull.volume:
            variances, axes = np.linalg.eigh(hull.covariance)
            ends = _NEAR_END * slides * (axes * np.sqrt(np.abs(variances))).T
            points = hull.centroid + np.vstack([np.zeros(3), ends, -ends])
            box = tree.links[other].rest.rotation @ plans[outer].surface.axes
            if _enters_box(points, backs[other] @ moves[own], hulls[outer], box):
                return True
        left = difference(hull, [hulls[outer]])
        return left is None or left.volume < (1.0 - _SLIGHT) * hull.volume

    return [[k for k in distinct.values() if may_lie_in(inner, k)] for inner in range(len(plans))]


def _enters_box(points: Floats, moves: Floats, solid: Solid, axes: Floats) -> bool:
    """Return whether any of the moves takes any point into the solid's bounding box on these axes."""
    moved, corners = (
        (points @ moves[:, :3, :3].swapaxes(1, 2) + moves[:, None, :3, 3]) @ axes,
        solid.vertices @ axes,
    )
    return bool(((moved > corners.min(axis=0)) & (moved < corners.max(axis=0))).all(axis=2).any())


def _moves(tree: Tree, size: float) -> list[Floats]:
    """Return each link's moves from rest, in the base's frame, as 4 x 4 matrices. The first is none."""
    from scipy.spatial.transform import Rotation

    random, still = np.random.default_rng(0), np.tile(np.eye(4), (_POSES, 1, 1))
    moves = [still]
    for link in tree.links[1:]:
        move, pivot = moves[link.parent], link.rest.after(link.inertial.inverse()).offset
        for axis in link.axes:
            reach = size if axis.slides else math.pi
            limits = link.limits if link.limits[0] < link.limits[1] else (-reach, reach)
            low, high = np.clip(limits, -reach, reach).tolist()
            positions = np.append(0.0, random.uniform(low, high, _POSES - 1))
            travel, step = np.outer(positions, link.rest.rotation @ axis.direction), still.copy()
            if not axis.slides:
                step[:, :3, :3] = Rotation.from_rotvec(travel).as_matrix()
            step[:, :3, 3] = travel if axis.slides else pivot - step[:, :3, :3] @ pivot
            move = move @ step
        moves.append(move)
    return moves
