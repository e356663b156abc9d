"""A hull that is another at a new scale. Each of its numbers is the other's, times a power of the scale."""

import functools
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any
from weakref import WeakValueDictionary

import numpy as np

from pybullet_hydro.core.arrays import Floats
from pybullet_hydro.core.compiler.records import Table, concatenated
from pybullet_hydro.core.simd.lanes import LANES
from pybullet_hydro.engine.packing.hull_mesh import HullMesh, HullSurface, kept_for_a_while
from pybullet_hydro.engine.tables.overlaps import VoxelBlock
from pybullet_hydro.forces.creeping import Creeping
from pybullet_hydro.forces.form import members
from pybullet_hydro.forces.lift import layout as lift
from pybullet_hydro.forces.wave_resistance.flow.nodes import Flows
from pybullet_hydro.geometry.chains import Assembly
from pybullet_hydro.geometry.interior.distance_grid import DistanceGrid
from pybullet_hydro.geometry.primitives import box
from pybullet_hydro.geometry.scaling import Scaling
from pybullet_hydro.geometry.solid import Solid
from pybullet_hydro.wetting.blocks import face_blocks

# The power of length in each field. One that is not listed raises, so none can be forgotten.
_POWERS: dict[str, float] = {
    **dict.fromkeys(
        ("free_ends", "faces", "points", "rim_points", "mass_cap", "has_plates", "bar_shares"), 0
    ),
    **dict.fromkeys(("centroid", "radius", "diameter", "ends", "patch_reach"), 1),
    **dict.fromkeys(("narrowest_bar", "clear_depth", "least_stroke", "bar_widths"), 1),
    **dict.fromkeys(("area", "gyration"), 2),
    **dict.fromkeys(("volume", "deep_mass"), 3),
}
_VOXEL_POWERS = {"center": 1, "sides": 1, "middle": 1, "radius": 1, "area": 2, "volume": 3}
_MEMBER_POWERS = {members.WIDTH: 1.0, members.EDGE: 1.0 / 3.0, members.PER_RING: -1.0}
_IS_TURN = np.arange(LANES) >= 3  # Among the six motions.


@dataclass(frozen=True, eq=False, kw_only=True)
class ScaledSurface(HullSurface):
    original: HullSurface
    factor: float

    @classmethod
    def of(cls, original: HullSurface, scaling: Scaling, assembly: Assembly | None = None) -> "ScaledSurface":
        """`assembly` is already scaled."""
        return cls(
            scaling.solid(original.solid),
            original.exposed,
            scaling.solid(original.hull),
            scaling.solid(original.surroundings),
            scaling.sources(original.sources),
            original.joined,
            assembly,
            original=original,
            factor=scaling.factor,
        )

    @functools.cached_property
    def axes(self) -> Floats:
        return self.original.axes

    @functools.cached_property
    def area(self) -> float:
        return self.factor**2 * self.original.area

    @functools.cached_property
    def distances(self) -> DistanceGrid:
        low, high, nodes = self.original.distances
        return DistanceGrid(
            self.factor * low, self.factor * high, nodes * np.array([1, 1, 1, self.factor], "f")
        )

    @functools.cached_property
    def voxel_blocks(self) -> Table[VoxelBlock]:
        return _scaled_rows(self.original.voxel_blocks, _VOXEL_POWERS, self.factor)

    @functools.cached_property
    def _by_original(self) -> WeakValueDictionary[HullMesh, HullMesh]:
        return WeakValueDictionary()

    def mesh(self, feature_length: float, *, refine: bool) -> HullMesh:
        original = self.original.mesh(feature_length / self.factor, refine=refine)
        mesh = self._by_original[original] = self._by_original.get(original) or ScaledMesh(self, original)
        return kept_for_a_while(mesh)


class ScaledMesh(HullMesh):
    """What it does not override is made afresh from its own triangles."""

    def __init__(self, surface: ScaledSurface, original: HullMesh) -> None:
        self._original, self._factor = original, surface.factor
        self._surface, self._split = surface, (surface.factor * original._split[0], original._split[1])
        scaling = Scaling(surface.factor)
        self.solid, self.exposed = scaling.solid(original.solid), original.exposed
        self.faces = _scaled_rows(original.faces, _face_powers(), surface.factor)
        self.points = [_scaled_rows(each, {"position": 1}, surface.factor) for each in original.points]
        self.opening = original.opening and surface.in_own_frame(surface.solid).opening
        self.fields = self._scaled_fields(original.fields)

    @functools.cached_property
    def wave_table(self) -> Floats:
        return self._original.wave_table

    @functools.cached_property
    def flows(self) -> Flows:
        return self._original.flows

    @functools.cached_property
    def roll_table(self) -> Floats:
        return self._original.roll_table

    @functools.cached_property
    def stretch(self) -> Floats:
        return self._original.stretch

    @functools.cached_property
    def lift_table(self) -> Floats:
        return self._original.lift_table * self._factor ** _lift_powers(self._original.lift_table)

    @functools.cached_property
    def member_table(self) -> members.MemberTable:
        faces, fields = self._original.member_table
        powers = np.array([_MEMBER_POWERS.get(row, 0.0) for row in range(members.ROWS)])
        return members.MemberTable(faces * self._factor ** powers[:, None], self._scaled_fields(fields))

    @functools.cached_property
    def creeping(self) -> Creeping:
        resistance, reach, width = self._original.creeping
        powers = np.where(_IS_TURN[:6], 1.0, -1.0)
        return Creeping(resistance * self._factor**powers, reach, self._factor * width)

    @functools.cached_property
    def mass_fields(self) -> dict[str, Any]:
        fields = dict(self._original.mass_fields)
        mass_map = fields.pop("mass_map")
        powers = 0.5 + _IS_TURN - _IS_TURN[: len(mass_map), None]
        return self._scaled_fields(fields) | {"mass_map": mass_map * self._factor**powers}

    def _scaled_fields(self, fields: Mapping[str, Any]) -> dict[str, Any]:
        return {
            name: np.multiply(value, self._factor ** _POWERS[name]) if _POWERS[name] else value
            for name, value in fields.items()
        }


def _scaled_rows(rows: Table[Any], powers: Mapping[str, Floats | int], factor: float) -> Table[Any]:
    scaled = concatenated([rows])
    for name, power in powers.items():
        scaled[name] *= factor**power
    return scaled


@functools.cache
def _face_powers() -> dict[str, Floats]:
    """Return the power of length in each number of a `Face`: how it grows when any solid is doubled."""
    random, cube = np.random.default_rng(0), box((1.0, 1.0, 1.0))
    points, exposed = cube.vertices + 0.2 * random.random(cube.vertices.shape), np.ones(len(cube.faces))
    small, large = (face_blocks(Solid(size * points, cube.faces), exposed) for size in (1.0, 2.0))
    powers = {}
    for name in small.dtype.names or ():
        before, after = (np.abs(each[name]).sum(axis=0) + 1e-300 for each in (small, large))
        if (before != after).any():
            powers[name] = np.log2(after / before).round()
    return powers


def _lift_powers(table: Floats) -> Floats:
    powers = np.zeros((len(table) // LANES, LANES))
    powers[lift.END_ROWS : lift.FIRST_FIN, :6] = 2, 2, 2, 1, 1, 1
    for first in table[1 : 1 + int(table[0])].astype(int).tolist():
        fin = powers[first:]
        fin[: lift.FACE_ROWS], fin[lift.FACE_ROWS :] = 0, -2
        fin[lift.CENTER, :3], fin[lift.CENTER, [lift.AREA, lift.CHAIN_AREA]] = 1, 2
        fin[lift.NORMAL, [lift.THICKNESS, lift.FIRST_REACH, lift.SECOND_REACH]] = 1
        fin[lift.EDGE_POINTS : lift.EDGE_STRENGTHS], fin[lift.EDGE_STRENGTHS : lift.CAMBER] = 1, 2
        fin[lift.SECOND_AXIS, lift.UPWASH_VECTOR : lift.UPWASH_PAIR], fin[lift.CAMBER] = 1, -1
        fin[lift.HEADING_ROWS : lift.FACE_ROWS, [lift.SPAN, lift.TRAILING, lift.SPREAD]] = 1
    return powers.ravel()
