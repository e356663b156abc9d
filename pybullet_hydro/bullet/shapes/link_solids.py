"""From one link's collider to one solid: its primitives, its mesh files and its other hulls."""

import itertools
import os
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
import pybullet as p

from pybullet_hydro.bullet.shapes.axes import primitive_source, unnamed_mesh_axes
from pybullet_hydro.bullet.shapes.colliders import FEW_DIRECTIONS, Collider
from pybullet_hydro.bullet.shapes.inertial_frames import collider_frame
from pybullet_hydro.bullet.shapes.mesh_files import (
    MeshFile,
    are_vertices,
    hull_vertices_of,
    is_text_stl,
    spot_checks,
)
from pybullet_hydro.bullet.shapes.primitives import Part, cylinder_behind, primitive_solid
from pybullet_hydro.bullet.shapes.probing import MAX_TRIANGLES, directions
from pybullet_hydro.core.arrays import Floats
from pybullet_hydro.core.cache.memory import Memo
from pybullet_hydro.core.errors import MeshError
from pybullet_hydro.geometry.booleans import convex_hull
from pybullet_hydro.geometry.collision_shapes import Source
from pybullet_hydro.geometry.decimate.reduce import reduce
from pybullet_hydro.geometry.prepare import prepare
from pybullet_hydro.geometry.repair.enclosures import assembled
from pybullet_hydro.geometry.solid import Solid

_NO_VOLUME = "its collider is flat, empty or not finite"
_ROUNDED = 3e-4  # Of a hull's width. PyBullet moves its vertices by up to 1e-4 of its box along each axis.
_HOLLOWED = 0.8  # A visual with less than this share of its collider's volume is more than rounded off.


@dataclass(frozen=True, eq=False)
class LinkSolid:
    """A link's own solid in its COM frame, if it has one, and what the user should know about it."""

    solid: Solid | None
    problems: tuple[str, ...] = ()
    sources: tuple[Source, ...] = ()


_solids: Memo[LinkSolid] = Memo(lambda found: len(found.solid.faces) if found.solid else 0)
_by_content: Memo[Solid] = Memo(lambda solid: len(solid.faces))
_by_files: Memo[tuple[LinkSolid, Floats]] = Memo(
    lambda known: len(known[0].solid.faces) if known[0].solid else 0
)


def link_solid(collider: Collider, max_triangles: int | None) -> LinkSolid:
    def exactly() -> LinkSolid:
        return _solids.get((collider.key, max_triangles), lambda: _Assembly(collider, max_triangles).build())

    if collider.key_of_files is None:
        return exactly()
    # PyBullet rounds a hull otherwise at each scale. The solid is the file's while the hulls reach as far.
    reach = (directions(FEW_DIRECTIONS) @ collider.vertices.T).max(axis=1)
    found, known = _by_files.get((collider.key_of_files, max_triangles), lambda: (exactly(), reach))
    width = (known + np.roll(known, len(known) // 2)).max()
    return found if not found.problems and np.abs(reach - known).max() <= _ROUNDED * width else exactly()


def shared(solid: Solid) -> Solid:
    """Return the first solid seen with this content, so that equal shapes are one object."""
    return _by_content.get(solid.key, lambda: solid)


@dataclass
class _Assembly:
    collider: Collider
    max_triangles: int | None
    pieces: list[Source] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)

    def build(self) -> LinkSolid:
        for part in self.collider.primitives:
            self._add_primitive(part)
        listed = self.collider.listed
        if listed is None or any(part.kind == p.GEOM_MESH for part in listed):
            self._add_meshes()
        for file in self._dropped_files():
            self._add_file(file)
        if self.pieces:  # A flat or empty part beside real ones takes nothing away from them.
            self.problems = [problem for problem in self.problems if problem != _NO_VOLUME]
        solids = [piece.solid for piece in self.pieces]
        solid = shared(reduce(assembled(solids), self.max_triangles)) if solids else None
        return LinkSolid(solid, tuple(dict.fromkeys(self.problems)), tuple(self.pieces))

    def _add_primitive(self, part: Part) -> None:
        solid = primitive_solid(part)
        if solid is None:
            self.problems.append(_NO_VOLUME)
        else:
            self.pieces.append(primitive_source(self.collider, part, solid))

    def _add_meshes(self) -> None:
        """Add each mesh from its file where possible, and otherwise from PyBullet's collision geometry."""
        named = [MeshFile.of(part) for part in self.collider.listed or () if part.names_file]
        known = named or self._placed(self.collider.made_from or ())
        unused = self._add_hulls(known or self._shown_files())
        if self.collider.made_from is None and not self.collider.is_from_file and len(self.collider.vertices):
            self._doubt_convex_hulls(unused)
        if (unused or not named) and self.collider.triangle_count != 0:
            unused = self._add_concave(unused)
        for file in unused if known else ():
            state = (
                "is unreadable, or not the mesh that PyBullet holds"
                if os.path.exists(file.path)
                else "is gone"
            )
            self.problems.append(
                f'"{file.path}" {state}' + (", so its collider stands in" if self.pieces else "")
            )

    def _add_hulls(self, files: list[MeshFile]) -> list[MeshFile]:
        """Add the convex hulls, or the files that they were made of; return the other files."""
        vertices = self.collider.vertices
        if not len(vertices):
            return files
        explained, unused = np.zeros(len(vertices), bool), []
        for file in files:
            held = hull_vertices_of(file, vertices)
            if not held.any():
                unused.append(file)
            elif self._add_file(file):
                explained |= held
        for index, hull in enumerate(() if explained.all() else self.collider.hulls):
            if not (explained.any() and are_vertices(hull, vertices[explained]).all()):
                self._add_hull(hull, index)
        return unused

    def _add_file(self, file: MeshFile) -> bool:
        try:
            self.pieces.append(Source(file.solid(self.max_triangles), file.axes))
        except MeshError as error:
            self.problems.append(str(error).rstrip("."))
            return False
        return True

    def _add_hull(self, vertices: Floats, index: int) -> None:
        if cylinder := self._cylinder(vertices):
            return self._add_primitive(cylinder)
        try:
            self.pieces.append(Source(convex_hull(vertices), unnamed_mesh_axes(self.collider, index)))
        except MeshError:
            self.problems.append(_NO_VOLUME)

    def _cylinder(self, vertices: Floats) -> Part | None:
        return cylinder_behind(vertices) if self.collider.is_from_file else None

    def _add_concave(self, files: list[MeshFile]) -> list[MeshFile]:
        """Add the concave meshes, from their files if those agree; return the other files."""
        held = [self._is_held(file) for file in files]
        count = sum(len(file.triangles()) for file in itertools.compress(files, held))
        if count >= (self.collider.triangle_count or MAX_TRIANGLES):
            for file in itertools.compress(files, held):
                self._add_file(file)
            return [file for file, is_held in zip(files, held, strict=True) if not is_held]
        if self.collider.triangle_count is None:
            self.problems.append(
                f"its concave mesh has over {MAX_TRIANGLES:,} triangles, and no file to read"
            )
            return files
        vertices = self.collider.triangles().reshape(-1, 3).round(8) + 0.0
        faces = np.arange(len(vertices)).reshape(-1, 3)
        try:
            solid = prepare(vertices, faces, name="concave mesh", max_triangles=self.max_triangles)[0]
            self.pieces.append(Source(solid, unnamed_mesh_axes(self.collider)))
        except MeshError as error:
            self.problems.append(str(error).rstrip("."))
        return files

    def _is_held(self, file: MeshFile) -> bool:
        try:
            return self.collider.touches(*spot_checks(file))
        except MeshError:
            return False

    def _shown_files(self) -> list[MeshFile]:
        """Return the visuals' files, which may be those behind meshes that PyBullet lists without a name."""
        parts = [part for part in self.collider.visuals if part.names_file]
        hulls = self.collider.hulls if parts and self.collider.is_from_file else []
        if not parts or (hulls and all(map(cylinder_behind, hulls))):
            return []
        return self._placed(parts)

    def _placed(self, parts: Sequence[Part]) -> list[MeshFile]:
        """Return the files of parts that are given in the link frame."""
        return [MeshFile.of(part, collider_frame(self.collider).inverse()).searched_for() for part in parts]

    def _doubt_convex_hulls(self, shown: list[MeshFile]) -> None:
        """Note where convex hulls of unknown origin hold far more than the meshes that are shown for them."""
        if not (shown and self.pieces):
            return
        try:
            volume = sum(file.solid(self.max_triangles).volume for file in shown)
        except MeshError:
            volume = 0.0
        if volume < _HOLLOWED * sum(piece.solid.volume for piece in self.pieces):
            self.problems.append(
                "it floats by its convex collider, which may hold far more than the mesh that it was made "
                "of. PyBullet does not keep that file's name, so call attach before createCollisionShape"
            )

    def _dropped_files(self) -> list[MeshFile]:
        """Return the link's visual ASCII STL files that PyBullet seems to have dropped from its collider."""
        dropped = [part for part in self.collider.visuals if is_text_stl(part)]
        if not dropped:
            return []
        if self.pieces and len(self.collider.visuals) - len(dropped) != self.collider.part_count:
            return []
        return [MeshFile.of(part, collider_frame(self.collider).inverse()) for part in dropped]
