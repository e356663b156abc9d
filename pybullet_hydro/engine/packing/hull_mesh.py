"""A hull made ready for the kernels. Equal hulls share one."""

import functools
import math
from dataclasses import dataclass
from typing import Any
from weakref import WeakValueDictionary

import numpy as np

from pybullet_hydro.core.arrays import Floats
from pybullet_hydro.core.cache.memory import Memo, digest
from pybullet_hydro.core.compiler.records import Table, table
from pybullet_hydro.core.matrices import padded, twist_transform
from pybullet_hydro.core.simd.lanes import LANES
from pybullet_hydro.engine.tables.overlaps import VoxelBlock
from pybullet_hydro.forces.creeping import Creeping, creeping
from pybullet_hydro.forces.form.members import MemberTable, member_table
from pybullet_hydro.forces.lift.table import lift_table
from pybullet_hydro.forces.roll.table import roll_table
from pybullet_hydro.forces.wave_resistance.flow.nodes import Flows
from pybullet_hydro.forces.wave_resistance.table import wave_table
from pybullet_hydro.geometry.bem.added_mass import added_mass, link_added_mass
from pybullet_hydro.geometry.chains import Assembly, Continuation, free_ends, outside_slots, own_slice
from pybullet_hydro.geometry.collision_shapes import Source, placed_sources
from pybullet_hydro.geometry.interior.distance_grid import DistanceGrid, distance_grid
from pybullet_hydro.geometry.interior.voxels import Voxels, voxels_of
from pybullet_hydro.geometry.principal import principal_axes
from pybullet_hydro.geometry.solid import Solid, crossed
from pybullet_hydro.geometry.subdivide import subdivide
from pybullet_hydro.geometry.transform import Transform
from pybullet_hydro.wetting.blocks import face_blocks, in_blocks, point_blocks
from pybullet_hydro.wetting.layout import Face

# Drag takes one velocity for each triangle, so none may span more than this share of the surface's area,
_COARSEST = 1.0 / 40.0
_DRAG_TRIANGLES = 512  # as far as this many more allow.
# Waves take one pressure and its gradient, which is right to half a percent with ten to a wavelength.
_PER_WAVELENGTH = 10.0
_WAVE_TRIANGLES = 4096
# A disc on the surface has the added mass (4 / 3) rho a^3, the most for its area.
_DISC = 4.0 / 3.0 / math.pi**1.5

# A mesh lives while a body uses it. The most recent, some 50 MB, are also kept for the next episode.
_TABLES = 700  # The memory of a mesh's tables, in triangles.
_recent: Memo["HullMesh"] = Memo(lambda mesh: _TABLES + LANES * len(mesh.faces), most=150_000)
_member_tables: Memo[MemberTable] = Memo(lambda table: LANES * len(table.faces), most=150_000)
_creepings: Memo[Creeping] = Memo(lambda _: 0, most=150_000)


@dataclass(frozen=True, eq=False)
class HullSurface:
    """A surface that the water meets, in the COM frame of the link that carries it."""

    solid: Solid
    exposed: Floats  # The share of each face that is not buried in a neighbour.
    hull: Solid  # The whole hull of which it is part, which decides its axes and its added mass.
    surroundings: Solid  # All that is fixed together with it.
    sources: tuple[Source, ...]
    joined: int = 1  # How many hulls that lie apart it holds. Each is split as it would be alone.
    assembly: Assembly | None = None  # Its jointed body.

    @functools.cached_property
    def axes(self) -> Floats:
        return principal_axes(self.hull)

    @functools.cached_property
    def area(self) -> float:
        return _area(self.solid)

    @functools.cached_property
    def continuation(self) -> Continuation:
        if self.assembly is None:
            return Continuation(*np.zeros((3, 2, 3)))
        return self.assembly.continuation(self.hull, self.axes)

    @functools.cached_property
    def distances(self) -> DistanceGrid:
        return distance_grid(self.own_hull)

    @functools.cached_property
    def voxel_blocks(self) -> Table[VoxelBlock]:
        return _voxel_blocks(voxels_of(self.in_own_frame(self.solid), self.exposed))

    @functools.cached_property
    def _meshes(self) -> WeakValueDictionary[tuple[float, int], "HullMesh"]:
        return WeakValueDictionary()

    @functools.cached_property
    def own_hull(self) -> Solid:
        return self.in_own_frame(self.hull)

    def in_own_frame(self, solid: Solid) -> Solid:
        return solid.transformed(self.axes.T, -self.axes.T @ self.hull.centroid)

    def mesh(self, feature_length: float, *, refine: bool) -> "HullMesh":
        """Return its mesh, subdivided for waves of this length [m] and, with `refine`, for drag."""
        edge = math.sqrt(_COARSEST * self._hull_area / self.joined) if refine else math.inf
        more = _DRAG_TRIANGLES * self.joined
        if (finest := feature_length / _PER_WAVELENGTH) < edge and finest < self._longest_edge:
            edge, more = _rounded_down(finest), _WAVE_TRIANGLES
        mesh = self._meshes[edge, more] = self._meshes.get((edge, more)) or HullMesh(self, edge, more)
        return kept_for_a_while(mesh)

    @functools.cached_property
    def _hull_area(self) -> float:
        return _area(self.hull)

    @functools.cached_property
    def _longest_edge(self) -> float:
        corners = self.solid.triangles
        return float(np.linalg.norm(corners - np.roll(corners, 1, axis=1), axis=2).max())


class HullMesh:
    """A `HullSurface` as blocks of triangles in its principal axes, and the properties of its shape."""

    def __init__(self, surface: HullSurface, edge: float, more_triangles: int) -> None:
        self._surface, self._split = surface, (edge, more_triangles)
        self.solid, self.exposed = self._refined(surface.solid, surface.exposed)
        if (faced := surface.continuation.faced).any():
            corners = surface.own_hull.vertices
            ends = np.array([corners.min(axis=0), corners.max(axis=0)])
            self.exposed = outside_slots(self.solid, self.exposed, ends, faced)
        self.faces: Table[Face] = face_blocks(self.solid, self.exposed)
        opening = self.solid.opening
        vertices, rim = (
            point_blocks(self.solid.vertices),
            point_blocks(opening.rim if opening else np.zeros(0)),
        )
        self.points: list[Table] = [vertices, rim]
        self.opening = opening
        self.fields = self._shape_fields() | {
            "faces": len(self.faces),
            "points": len(vertices),
            "rim_points": len(rim),
        }

    @functools.cached_property
    def surroundings(self) -> Solid:
        return self._surface.in_own_frame(self._surface.surroundings)

    @functools.cached_property
    def sources(self) -> tuple[Source, ...]:
        surface = self._surface
        return placed_sources(Transform(surface.axes, surface.hull.centroid).inverse(), surface.sources)

    def _refined(self, solid: Solid, exposed: Floats) -> tuple[Solid, Floats]:
        edge, more = self._split
        parents = np.arange(len(solid.faces))
        if edge < math.inf:
            solid, parents = subdivide(solid, edge, len(solid.faces) + more)
        return self._surface.in_own_frame(solid), exposed[parents]

    def _shape_fields(self) -> dict[str, Any]:
        hull = self._surface.own_hull
        areas, centers = self.faces["area"], self.faces["center"]
        spread = self.faces["spread"].sum(axis=(0, 2)) / areas.sum()
        second = np.einsum("bl,bil->i", areas, centers**2) / areas.sum() + spread[:3]
        return {
            "volume": self._surface.solid.volume,
            "centroid": self._surface.axes.T @ (self._surface.solid.centroid - self._surface.hull.centroid),
            "area": self.faces["exposed"].sum(),
            "radius": np.linalg.norm(self.solid.vertices, axis=1).max() * (1.0 + 1e-9),
            "diameter": (6.0 / math.pi * self._surface.hull.volume) ** (1.0 / 3.0),
            "ends": (hull.vertices.min(axis=0), hull.vertices.max(axis=0)),
            "free_ends": self._free_ends,
            "gyration": second.sum() - second,
            "patch_reach": np.sqrt(2.0 * self.faces["spread"][:, :3].sum(axis=1) / (areas + 1e-300)).max(),
        }

    @functools.cached_property
    def wave_table(self) -> Floats:
        surface = self._surface
        is_alone = len(surface.surroundings.faces) == len(surface.hull.faces)
        return wave_table(
            surface.own_hull,
            None if is_alone else surface.in_own_frame(surface.surroundings),
        )

    @functools.cached_property
    def flows(self) -> Flows:
        surface = self._surface
        is_alone = len(surface.surroundings.faces) == len(surface.hull.faces)
        return Flows(surface.own_hull, None if is_alone else self.surroundings)

    @functools.cached_property
    def roll_table(self) -> Floats:
        return roll_table(self._surface.own_hull)

    @functools.cached_property
    def lift_table(self) -> Floats:
        surface = self._surface
        walls = surface.assembly.walls(surface.surroundings) if surface.assembly else []
        walls = [surface.in_own_frame(each) for each in walls]
        return lift_table(surface.own_hull, self.faces, self._chain_stretch, self._free_ends, walls)

    @functools.cached_property
    def _free_ends(self) -> Floats:
        surface = self._surface
        # Each link of a rigid group must find the same, so there the hull's flats alone decide.
        exposed = surface.exposed if surface.hull is surface.solid else np.ones(len(surface.hull.faces))
        return free_ends(surface.own_hull, exposed, surface.continuation.lengths)

    @functools.cached_property
    def _chain_stretch(self) -> Floats:
        """As `stretch`, but only through ends that close the way to the water."""
        added = (self._surface.continuation.lengths * (1.0 - self._free_ends)).sum(axis=0)
        return (1.0 + added / np.ptp(self.fields["ends"], axis=0)).round(
            3
        )  # So that equal links share a solve.

    @functools.cached_property
    def stretch(self) -> Floats:
        added = self._surface.continuation.lengths.sum(axis=0) / np.ptp(self.fields["ends"], axis=0)
        return 1.0 + added.round(4)

    @functools.cached_property
    def member_table(self) -> MemberTable:
        hull, key = self._in_chain
        return _member_tables.get(key, lambda: member_table(hull, self.faces, self.stretch))

    @functools.cached_property
    def creeping(self) -> Creeping:
        hull, key = self._in_chain
        return _creepings.get(key, lambda: creeping(hull, self.stretch, self.fields["area"]))

    @functools.cached_property
    def _in_chain(self) -> tuple[Solid, bytes]:
        """The whole hull in its own frame, and a key that the like links of a chain share."""
        hull = self._surface.own_hull
        return hull, digest(hull.key, self.solid.key, self.exposed.tobytes(), self.stretch.tobytes())

    @functools.cached_property
    def mass_fields(self) -> dict[str, Any]:
        """The map X for which X^T G X is the deep added mass, G being the whole hull's sum of S N N^T."""
        surface = self._surface
        to_link = twist_transform(surface.axes.T, np.zeros(3))
        is_link = self._chain_stretch.max() > 1.0
        if is_link:
            hull = surface.own_hull
            link = own_slice(hull, surface.continuation.overlaps * (1.0 - self._free_ends))
            stretch = self._chain_stretch * np.ptp(hull.vertices, axis=0) / np.ptp(link.vertices, axis=0)
            stretch = np.where(self._chain_stretch > 1.0, stretch.round(3), 1.0)
            deep = link_added_mass(link, stretch, self._free_ends)
        else:
            deep = to_link.T @ added_mass(surface.hull) @ to_link
        whole = (
            self.solid
            if surface.hull is surface.solid
            else self._refined(surface.hull, np.ones(len(surface.hull.faces)))[0]
        )
        wetted = _normal_inertia(self.solid, self.exposed)
        is_bare = whole is self.solid and (self.exposed == 1.0).all()
        shape = wetted if is_bare else _normal_inertia(whole, np.ones(len(whole.faces)))
        if is_link and surface.hull is surface.solid:  # The buried ends must not take a share.
            shape = 1e-3 * shape + 0.999 * wetted
        # A trace of each motion keeps G definite where a motion pushes no water, as a ball's spin.
        shape = shape + 1e-9 * _area(whole) * np.diag(np.append(np.ones(3), self.fields["gyration"]))
        root = np.linalg.cholesky(shape)
        inverse = np.linalg.inv(root)
        values, vectors = np.linalg.eigh(inverse @ deep @ inverse.T)
        mass_map = inverse.T @ (vectors * np.sqrt(np.maximum(values, 0.0))) @ vectors.T @ root.T
        own = (mass_map.T @ wetted @ mass_map)[:3, :3]
        cap = np.trace(own) / max(self.fields["area"], 1e-100) ** 1.5  # A cup holds more than a disc.
        return {
            "mass_map": padded(mass_map),
            "mass_cap": max(_DISC, cap * (1.0 + 1e-9)),
            "deep_mass": own.diagonal().max(),
        }


def kept_for_a_while(mesh: HullMesh) -> HullMesh:
    return _recent.get(mesh, lambda: mesh)


def _voxel_blocks(voxels: Voxels) -> Table[VoxelBlock]:
    order, used = in_blocks(voxels.centers)
    centers, sides = (each[order].reshape(-1, LANES, 3) for each in (voxels.centers, voxels.sides))
    blocks = table(len(centers), VoxelBlock)
    blocks["center"], blocks["sides"] = centers.swapaxes(1, 2), sides.swapaxes(1, 2)
    blocks["volume"], blocks["area"] = (
        (k[order] * used).reshape(-1, LANES) for k in (voxels.volumes, voxels.areas)
    )
    blocks["middle"] = middles = 0.5 * (centers.min(axis=1) + centers.max(axis=1))
    blocks["radius"] = (np.linalg.norm(centers - middles[:, None], axis=2) + 0.5 * sides.max(axis=2)).max(
        axis=1
    )
    return blocks


def _area(solid: Solid) -> float:
    return float(np.linalg.norm(solid.area_vectors, axis=1).sum())


def _rounded_down(length: float) -> float:
    """Return a power of sqrt(2), so that similar sea states share their meshes."""
    return 2.0 ** (math.floor(2.0 * math.log2(length)) / 2.0)


def _normal_inertia(solid: Solid, exposed: Floats) -> Floats:
    vectors = solid.area_vectors
    areas = np.linalg.norm(vectors, axis=1)
    motions = np.hstack([vectors, crossed(solid.triangles.mean(axis=1), vectors)])
    return (motions.T * (exposed / np.where(areas > 0.0, areas, 1.0))) @ motions
