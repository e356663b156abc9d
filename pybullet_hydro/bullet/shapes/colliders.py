"""What PyBullet will safely tell about a link's collider, asked as cheaply as possible."""

import math
from collections.abc import Sequence
from functools import cached_property

import numpy as np
import pybullet as p

from pybullet_hydro.bullet.api import origins
from pybullet_hydro.bullet.api.quiet import quietly
from pybullet_hydro.bullet.shapes.mesh_files import locate, stamp
from pybullet_hydro.bullet.shapes.primitives import PRIMITIVES, Part, recognise
from pybullet_hydro.bullet.shapes.probing import Prober, directions
from pybullet_hydro.core.arrays import Floats
from pybullet_hydro.core.cache.memory import Memo, Plain, digest
from pybullet_hydro.geometry.scaling import unscaled

BODY_TYPE = 10  # In getDynamicsInfo.
RIGID_BODY, MULTIBODY, SOFT_BODY = 1, 2, 3
UNBOUNDED = (p.GEOM_PLANE, p.GEOM_HEIGHTFIELD)
FEW_DIRECTIONS = 32  # The fewest that are sure to find all eight corners of a box, however it is turned.
_OUTLINE_DIRECTIONS = 6  # Enough to tell a primitive from any other that is not contrived to match it.
_MANY_DIRECTIONS = 512

_recognised: Memo[tuple[Part | None, ...]] = Memo(len)


def read_visuals(client: int, body: int) -> dict[int, tuple[Part, ...]]:
    """Return each link's visual shapes, in the link frame. A link with none shows its collision shapes."""
    try:
        entries = p.getVisualShapeData(body, 0, client)
    except p.error:  # A server with no renderer.
        entries = ()
    visuals: dict[int, list[Part]] = {}
    for entry in entries:
        visuals.setdefault(entry[1], []).append(Part(*entry[2:7]))
    return {link: tuple(parts) for link, parts in visuals.items()}


class Collider:
    """One link's collider, in its COM frame. Each question is put to PyBullet once, when first needed."""

    def __init__(
        self, prober: Prober, link: int, visuals: Sequence[Part], scale: float | None = None
    ) -> None:
        """With the `scale` at which its body was loaded, all lengths are given as they are in the file."""
        self._prober, self._client, self._body, self._link = prober, prober.client, prober.body, link
        self._scale, self._unit = scale, scale or 1.0
        self.visuals = tuple(part.unscaled(scale) for part in visuals)
        dynamics = p.getDynamicsInfo(self._body, link, self._client)
        self.is_rigid_body = dynamics[BODY_TYPE] == RIGID_BODY
        # Garbage for a rigid body.
        self.stated_frame = None if self.is_rigid_body else (unscaled(dynamics[3], scale), dynamics[4])

    @cached_property
    def key(self) -> bytes:
        """A cache key that is equal for links with the same shape."""
        listed = self.listed or ()
        if listed and len(listed) == len(self.primitives) and len(self.visuals) <= len(listed):
            return digest(_plain(listed))
        parts = (*listed, *self.visuals, *(self.made_from or ()))
        stamps = [stamp(locate(part)) for part in parts if part.names_file]
        return digest(
            _plain(listed),
            _plain(self.primitives),
            _plain(self.visuals),
            None if self.made_from is None else _plain(self.made_from),
            stamps,
            self.stated_frame,
            (self.vertices if self._scale is None else self.vertices.round(9) + 0.0).tobytes(),
            self._concave_signature(),
            self.is_from_file,
        )

    @cached_property
    def key_of_files(self) -> bytes | None:
        """For a URDF's link that is all convex hulls of named files: `key`, but for the hulls' vertices."""
        if self._scale is None or not (self.listed and all(part.names_file for part in self.listed)):
            return None
        stamps = [stamp(locate(part)) for part in (*self.listed, *self.visuals) if part.names_file]
        return (
            digest(_plain(self.listed), _plain(self.visuals), stamps, self.stated_frame)
            if self._vertices
            else None
        )

    @cached_property
    def is_from_file(self) -> bool:
        # createMultiBody gives only one name, which PyBullet files under the link or under the body.
        return set(p.getBodyInfo(self._body, self._client)) != {b"link0", b""}

    @cached_property
    def made_from(self) -> tuple[Part, ...] | None:
        """The files given to `createCollisionShape`, in the link frame; None if that call was not heard."""
        meshes = None if self.is_from_file else origins.link_meshes(self._client, self._body, self._link)
        return None if meshes is None else tuple(Part(p.GEOM_MESH, *mesh) for mesh in meshes)

    @cached_property
    def is_unbounded(self) -> bool:
        """Whether this is a plane or a heightfield, which hold no volume."""
        parts = self.listed or self.visuals
        return bool(parts) and all(part.kind in UNBOUNDED for part in parts)

    @cached_property
    def listed(self) -> tuple[Part, ...] | None:
        """PyBullet's own list of parts, or None where asking for it would fail or kill the process."""
        if self.is_rigid_body or self._may_hold_two_spheres():
            return None
        entries = quietly(p.getCollisionShapeData, self._body, self._link, self._client)
        return tuple(Part(*entry[2:7]).unscaled(self._scale) for entry in entries)

    @cached_property
    def primitives(self) -> tuple[Part, ...]:
        if self.listed is not None:
            return tuple(part for part in self.listed if part.kind in PRIMITIVES)
        return tuple(part for part in self._probed if part is not None)

    @cached_property
    def vertices(self) -> Floats:
        """The vertices of all its convex hulls, run together."""
        return np.array(self._vertices, np.float64).reshape(-1, 3) / self._unit

    @cached_property
    def hulls(self) -> list[Floats]:
        """The vertices of each convex hull."""
        if not self._vertices:
            return []
        if len(self._probed) <= 1:
            return [self.vertices]
        # A concave mesh takes up an index too.
        children = map(self._mesh_data, range(max(len(self._probed), len(self.listed or ()))))
        hulls = [np.array(child) / self._unit for child in children if child]
        if sum(map(len, hulls)) == len(self.vertices) or not np.isfinite(self.vertices).all():
            return hulls
        return hulls + self._hulls_besides(hulls)

    @cached_property
    def triangle_count(self) -> int | None:
        """How many triangles its concave meshes have; None if too many to probe."""
        if self.is_unbounded:
            return 0
        if self._prober.is_too_detailed(self._link):
            return None
        return max(0, len(self._corners) - len(self._probed))

    @cached_property
    def part_count(self) -> int:
        return len(self._probed if self.listed is None else self.listed)

    def triangles(self) -> Floats:
        return self._prober.triangles(self._link) / self._unit

    def touches(self, points: Floats, tolerance: float) -> bool:
        return self._prober.touches(self._link, self._unit * points, self._unit * tolerance)

    @cached_property
    def _corners(self) -> Floats:
        opposite = directions(FEW_DIRECTIONS)[[5, 21]]
        return self._prober.corners(self._link, opposite) / self._unit

    def _extremes(self, count: int) -> Floats:
        return self._prober.extremes(self._link, count) / self._unit

    def _may_hold_two_spheres(self) -> bool:
        """PyBullet builds an MJCF `fromto` capsule as two spheres, and crashes when asked to list those."""
        # An MJCF link's visuals, if the renderer has kept any, are of the same kinds as its colliders.
        kinds = {part.kind for part in self.visuals}
        if kinds and (p.GEOM_CAPSULE not in kinds or (p.GEOM_MESH not in kinds and self._mesh_data())):
            return False
        if not self._prober.is_precise(self._link):
            return True
        found = {p.GEOM_MESH if part is None else part.kind for part in self._probed}
        return bool(found & {p.GEOM_CAPSULE, p.GEOM_SPHERE}) or (
            p.GEOM_MESH in found and not self._mesh_data()
        )

    @cached_property
    def _probed(self) -> tuple[Part | None, ...]:
        """The primitive that each convex part is, or None for a hull."""
        along = directions(FEW_DIRECTIONS)
        return _recognised.get(
            (self._extremes(_OUTLINE_DIRECTIONS).round(11) + 0.0).tobytes(),
            lambda: tuple(recognise(points, along) for points in self._extremes(len(along))),
        )

    @cached_property
    def _vertices(self) -> tuple[tuple[float, ...], ...]:
        if self.listed is not None and not any(part.kind == p.GEOM_MESH for part in self.listed):
            return ()
        return self._mesh_data()

    def _mesh_data(self, index: int = -1) -> tuple[tuple[float, ...], ...]:
        return quietly(
            p.getMeshData, self._body, self._link, collisionShapeIndex=index, physicsClientId=self._client
        )[1]

    def _hulls_besides(self, known: list[Floats]) -> list[Floats]:
        """Probe for the hulls of a nested compound, which PyBullet's index does not reach."""
        along = directions(_MANY_DIRECTIONS)
        extremes = self._extremes(_MANY_DIRECTIONS)[[part is None for part in self._probed]]
        reaches = (extremes * along).sum(axis=2)
        margin = np.median(reaches.max(axis=0) - (self.vertices @ along.T).max(axis=0))
        taken = np.array([(hull @ along.T).max(axis=0) + margin for hull in known]).reshape(-1, len(along))
        return [
            np.unique((points - margin * along).round(9), axis=0)
            for points, reach in zip(extremes, reaches, strict=True)
            if not (np.abs(taken - reach) < 1e-9).all(axis=1).any()
        ]

    def _concave_signature(self) -> tuple[float, ...]:
        """Return numbers that tell apart concave meshes which have no file name."""
        if self.listed is not None:
            unnamed = sum(part.kind == p.GEOM_MESH and not part.names_file for part in self.listed)
            if unnamed == 0 or (self._vertices and (len(self.listed) == 1 or self.is_from_file)):
                return ()
        if self.triangle_count == 0:
            return ()
        if self.triangle_count is None:
            return (math.inf,)
        weights = np.cos(np.arange(self._corners.size)).reshape(self._corners.shape)
        return self.triangle_count, *((weights * self._corners).sum(axis=0).round(6) + 0.0).ravel().tolist()


def _plain(parts: Sequence[Part]) -> list[tuple[Plain, ...]]:
    return [tuple(part) for part in parts]
