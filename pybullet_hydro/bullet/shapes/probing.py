"""Measures a collider that PyBullet will not describe, with closest-point queries.

A plane touches each convex part at its exact extreme point and ignores concave meshes. A small, far
sphere finds one corner of each triangle of a concave mesh. Neither needs a body, so the world is unchanged.
Directions and points are in the link's COM frame.
"""

import functools
import sys
from collections.abc import Sequence

import numpy as np
import pybullet as p
from numpy.typing import NDArray

from pybullet_hydro.bullet.api.quiet import quietly
from pybullet_hydro.bullet.shapes.link_poses import Joint, world_placements
from pybullet_hydro.core.arrays import Floats
from pybullet_hydro.geometry.transform import Transform, quaternion_of

# One message holds 47,661 points (on macOS, an eighth). Asked for more, PyBullet reads past the end of its
# array, so no query may come near that.
MAX_TRIANGLES = 4_500 if sys.platform == "darwin" else 36_000

_FAR = 1e5  # [m] Far enough that a triangle's nearest point is a corner, and still good to 1e-10 m.
_REACH = 10.0 * _FAR
_POINT_ON_BODY = 6
_CORNER_ROUNDS = 8  # Of 32 directions each: enough for corners as blunt as 178 degrees.
_SAME_CORNER = 1e-7  # [m]


@functools.cache
def directions(count: int) -> Floats:
    """Return evenly spread unit vectors in opposite pairs, none along an axis or a diagonal."""
    index = np.arange(count // 2) + 0.5
    height, turn = index / len(index), np.pi * (1.0 + np.sqrt(5.0)) * index
    half = np.column_stack([np.sqrt(1.0 - height**2)[:, None] * np.c_[np.cos(turn), np.sin(turn)], height])
    return np.vstack([half, -half])


class Prober:
    """Probes the links of one body. Leaving the `with` block frees the probe shapes and their ids."""

    def __init__(self, client: int, body: int, joints: Sequence[Joint] = ()) -> None:
        self.client, self.body, self._joints = client, body, joints
        self._shapes: dict[int, int] = {}

    def __enter__(self) -> "Prober":
        return self

    def __exit__(self, *_: object) -> None:
        for shape in reversed(self._shapes.values()):  # Ids are reused last freed first.
            quietly(p.removeCollisionShape, shape, self.client)

    def is_precise(self, link: int) -> bool:
        """Whether the link's pose is finite, and near enough to the origin for probes to be exact."""
        world = self._world[link]
        return bool(np.abs(world.offset).max() < _FAR and np.isfinite(world.rotation).all())

    def extremes(self, link: int, count: int) -> Floats:
        """Return each convex part's farthest points, (parts, count, 3), along `directions(count)`."""
        if not self._touch(link, p.GEOM_PLANE):
            return np.empty((0, count, 3))
        world = self._world[link]
        x, y, z, w = quaternion_of(world.rotation)
        turns = _planes_facing(count) @ np.array(
            [[w, z, -y, -x], [-z, w, x, -y], [y, -x, w, -z], [x, y, z, w]]
        )
        origin = world.offset.tolist()
        rows = [
            self._touch(link, p.GEOM_PLANE, collisionShapePositionA=origin, collisionShapeOrientationA=turn)
            for turn in turns.tolist()
        ]
        return world.inverse().points(_stack(rows)).swapaxes(0, 1)

    def is_too_detailed(self, link: int) -> bool:
        """Whether the link has over `MAX_TRIANGLES`, counted in growing steps so that no query overflows."""
        low, high = np.array(p.getAABB(self.body, link, self.client))
        size = float(np.linalg.norm(high - low))
        place = (0.5 * (low + high) + (_FAR + 0.5 * size) * directions(32)[5]).tolist()
        depth, count = 0.0, 0
        while depth < 1.0 and (depth < 0.5 or count > MAX_TRIANGLES / 32):
            depth += 1 / 16 if count < MAX_TRIANGLES / 4 else 1 / 64
            count = len(self._touch(link, p.GEOM_SPHERE, _FAR + depth * size, collisionShapePositionA=place))
            if count > MAX_TRIANGLES:
                return True
        return False

    def touches(self, link: int, points: Floats, tolerance: float) -> bool:
        """Whether the link's surface passes through these points. A few may miss, on zero-area triangles."""
        misses = 0
        for point in self._world[link].points(points):
            found = self._touch(link, p.GEOM_SPHERE, tolerance, collisionShapePositionA=point.tolist())
            misses += not found or np.linalg.norm(found - point, axis=1).min() > tolerance
        return misses <= 0.1 * len(points)

    def corners(self, link: int, along: Floats) -> Floats:
        """Return the farthest point of each triangle and part along each direction: (n, len(along), 3)."""
        world = self._world[link]
        places = world.points(_FAR * along).tolist()
        rows = [np.array(self._touch(link, p.GEOM_SPHERE, collisionShapePositionA=at)) for at in places]
        return world.inverse().points(_stack(rows)).swapaxes(0, 1)

    def triangles(self, link: int) -> Floats:
        """Return the triangles of the link's concave meshes, (n, 3, 3) in the COM frame, wound at random."""
        spread = directions(32 * _CORNER_ROUNDS).reshape(32, _CORNER_ROUNDS, 3)
        found = self.corners(link, directions(32))
        if not len(found):
            return np.empty((0, 3, 3))
        best, whole = _widest_triangles(found)
        # A convex part has more than three extreme points; a triangle's nearest point is seldom on an edge.
        gaps = np.linalg.norm(found[:, :, None] - best[:, None], axis=3).min(axis=2)
        is_triangle = (gaps < _SAME_CORNER).mean(axis=1) > 0.9
        for round_ in range(_CORNER_ROUNDS):
            if whole[is_triangle].all():
                break
            more = self.corners(link, spread[:, round_])
            best, whole = _widest_triangles(np.concatenate([best, more], axis=1))
        return best[is_triangle & whole]

    @functools.cached_property
    def _world(self) -> dict[int, Transform]:
        return world_placements(self.client, self.body, self._joints)

    def _touch(
        self, link: int, kind: int, reach: float = _REACH, **pose: Sequence[float]
    ) -> list[tuple[float, ...]]:
        if kind not in self._shapes:
            self._shapes[kind] = p.createCollisionShape(kind, radius=1e-3, physicsClientId=self.client)
        contacts = p.getClosestPoints(
            -1,
            self.body,
            reach,
            linkIndexB=link,
            collisionShapeA=self._shapes[kind],
            physicsClientId=self.client,
            **pose,
        )
        return [contact[_POINT_ON_BODY] for contact in contacts]


def _stack(rows: Sequence[Floats | list[tuple[float, ...]]]) -> Floats:
    """Rows of unequal length come from a collider with NaNs in it, of which nothing can be learnt."""
    if len({len(row) for row in rows}) > 1:
        return np.full((len(rows), 1, 3), np.nan)
    return np.array(rows, np.float64).reshape(len(rows), -1, 3)


@functools.cache
def _planes_facing(count: int) -> Floats:
    """Return the quaternions that turn a plane's normal, z, against each direction."""
    x, y, z = -directions(count).T
    turns = np.column_stack([-y, x, np.zeros(count), 1.0 + z])
    return turns / np.linalg.norm(turns, axis=1, keepdims=True)


def _widest_triangles(points: Floats) -> tuple[Floats, NDArray[np.bool_]]:
    """Return the three points of each row that span most, and whether they are three distinct ones."""
    rows = np.arange(len(points))
    a = points[rows, np.linalg.norm(points - points[:, :1], axis=2).argmax(axis=1)]
    b = points[rows, np.linalg.norm(points - a[:, None], axis=2).argmax(axis=1)]
    areas = np.linalg.norm(np.cross(points - a[:, None], (b - a)[:, None]), axis=2)
    whole = areas.max(axis=1) > _SAME_CORNER * np.linalg.norm(b - a, axis=1)
    return np.stack([a, b, points[rows, areas.argmax(axis=1)]], axis=1), whole
