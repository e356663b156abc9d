"""The passes of a repair, in order. Each takes only the faces that those before it could not close."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from pybullet_hydro.core.arrays import Floats, Ints
from pybullet_hydro.geometry.booleans import contains, filled_union
from pybullet_hydro.geometry.polygons import unit_vectors
from pybullet_hydro.geometry.repair.caps import Capped, cap_sheets
from pybullet_hydro.geometry.repair.enclosures import seams
from pybullet_hydro.geometry.repair.grid import (
    Grid,
    escaping_rays,
    grid_around,
    surface_around,
    times_enclosed,
)
from pybullet_hydro.geometry.repair.shells import outer_shells, plain_shells
from pybullet_hydro.geometry.repair.weld import (
    close_cracks,
    closed_runs,
    distinct,
    split_t_junctions,
    weld_equal,
    without_slivers,
)
from pybullet_hydro.geometry.solid import Solid
from pybullet_hydro.geometry.topology import Mask, compact, edges_of, join, surface_area

_AGREEMENT = 0.03  # Of the volume. The grid blurs a shape by about this much, so less is no cause to take it.
_HOLLOW = 0.25  # Of the volume. Closed parts are believed unless they wall in a room this large.
_ROOM = 0.05  # Of the bounding box. It must be this large too, or any nook among thin plates would do.
_TRIFLE = 0.05  # Of the area. With less than this in caps and loose faces, a mesh was only patched.
_HELD_WITHOUT_CAPS = 0.7  # Of the volume. Faces that hide this much by themselves need no doubtful caps.
_COARSE_GRID, _FINE_GRID = 40, 128  # Points a side: to look for trouble, and to rebuild.


@dataclass
class Repair:
    """A mesh's closed parts, and the record of how they were found."""

    solid: Solid | None = None
    closed: list[Solid] = field(default_factory=list)
    capped: list[Capped] = field(default_factory=list)
    changes: list[str] = field(default_factory=list)
    sheet_area: float = 0.0  # [m^2] Of faces that were left out though water reaches both their sides.
    united: bool = False  # Parts overlapped or touched.
    rebuilt: bool = False  # The solid comes from the grid.


def repair(mesh: Solid, rounding: float) -> Repair:
    """Close any triangles into a solid, if they enclose anything. `rounding` is the noise in their places."""
    result = Repair()
    vertices, rest = mesh.vertices, mesh.faces
    if len(vertices) < 3 * len(rest):  # Else no two faces share a vertex yet, as in an STL file.
        rest = _take_plain_shells(result, vertices, rest, rounding)
    if len(rest):
        rest = _take_closed_runs(result, vertices, weld_equal(vertices, rest), rounding)
    if len(rest):
        welded = distinct(rest)
        if len(welded) < len(rest):
            result.changes.append(f"dropped {len(rest) - len(welded):,} repeated or collapsed triangles")
        rest = _take_plain_shells(result, vertices, welded, rounding)
    if len(rest):
        sealed = close_cracks(vertices, rest, rounding)
        sealed = split_t_junctions(vertices, without_slivers(vertices, sealed))
        if not np.array_equal(sealed, rest):
            result.changes.append("closed cracks and dropped triangles of no area")
        rest = _take_plain_shells(result, vertices, sealed, rounding)
    if len(rest):
        _close_the_rest(result, mesh, rest, rounding)
    else:
        result.solid = _unite(result, mesh)
        if result.united:
            _check_on_grid(result, mesh, believed=True)
    return result


def _close_the_rest(result: Repair, mesh: Solid, rest: Ints, rounding: float) -> None:
    forks = edges_of(rest).sharing.max() > 2
    loose = _take_rooms(result, mesh.vertices, rest, rounding) if forks else rest
    if len(loose):
        result.capped = cap_sheets(mesh.vertices, loose, rounding, sum(part.volume for part in result.closed))
    if holes := sum(len(part.holes) for part in result.capped):
        result.changes.append(f"capped {holes:,} hole{'s' * (holes > 1)}")
    cap_area, area = sum(part.cap_area for part in result.capped), surface_area(mesh)
    sheets = Solid(mesh.vertices, loose)
    left_out = surface_area(sheets) + cap_area - sum(surface_area(part.solid) for part in result.capped)
    if left_out > 1e-6 * area:
        result.changes.append("left out sheets that enclose nothing")
    result.solid = _unite(result, None)
    # Parts that only lost a few triangles are believed as far as whole ones are.
    only_patched = not forks and cap_area + left_out <= _TRIFLE * area
    if not only_patched or result.united:
        _check_on_grid(result, mesh, believed=only_patched or not len(loose))
    if result.solid is not None and not result.rebuilt and left_out > _TRIFLE * area:
        result.sheet_area = _area_in_the_open(sheets, result.solid, 10.0 * rounding)


def _area_in_the_open(sheets: Solid, solid: Solid, step: float) -> float:
    stride = 1 + len(sheets.faces) // 5000
    some = Solid(sheets.vertices, sheets.faces[::stride])
    centres, aside = some.triangles.mean(axis=1), step * unit_vectors(some.area_vectors)
    backed = contains(solid, np.vstack([centres + aside, centres - aside])).reshape(2, -1).any(axis=0)
    return stride * surface_area(Solid(some.vertices, some.faces[~backed]))


def _take_plain_shells(result: Repair, vertices: Floats, faces: Ints, rounding: float) -> Ints:
    if not len(faces):
        return faces
    shells = plain_shells(vertices, faces, rounding)
    result.closed += shells.solids(vertices)
    note = "turned triangles to face outward"
    if note not in result.changes and shells.turned:
        result.changes.append(note)
    return shells.rest


def _take_closed_runs(result: Repair, vertices: Floats, faces: Ints, rounding: float) -> Ints:
    run = closed_runs(faces)
    if run[-1] == 0:
        return faces
    # Each run gets its own copy of the vertices that it uses.
    copies, apart = np.unique(run[:, None] * len(vertices) + faces, return_inverse=True)
    originals = copies % len(vertices)
    return originals[_take_plain_shells(result, vertices[originals], apart.reshape(-1, 3), rounding)]


def _take_rooms(result: Repair, vertices: Floats, faces: Ints, rounding: float) -> Ints:
    shells = outer_shells(vertices, faces, rounding)
    result.closed += shells.solids(vertices)
    if len(faces) > len(shells.faces) + len(shells.rest):
        result.changes.append("dropped inner walls")
    return shells.rest


def _unite(result: Repair, mesh: Solid | None) -> Solid | None:
    """Return the parts as one solid. If they are all of `mesh`, and apart, that keeps its order."""
    parts = result.closed + [part.solid for part in result.capped]
    if not parts:
        return None
    together = join(parts)
    two_to_an_edge = (edges_of(together.faces).sharing == 2).all()
    if two_to_an_edge and len(parts) == 1:
        return together
    if joints := seams(parts):
        result.changes.append("sealed the clearances between parts that enclose a space")
        result.united = True
        return filled_union(parts + joints)
    united = filled_union(parts)
    if united is None:
        return None
    if min(united.volume / together.volume, surface_area(united) / surface_area(together)) < 1.0 - 1e-10:
        result.changes.append("united its parts, dropping buried faces and sealed cavities")
        result.united = True
        return united
    if mesh is not None and not result.changes and len(mesh.vertices) == len(together.vertices):
        return compact(mesh.vertices, mesh.faces)
    return together if two_to_an_edge else united


def _check_on_grid(result: Repair, mesh: Solid, *, believed: bool) -> None:
    """Take the grid's solid if the exact one misses space that the faces hide; far more, if `believed`."""
    exact = result.solid
    folded = sum(part.solid.volume for part in result.capped if part.is_folded)
    doubtful = exact is None or folded > _AGREEMENT * exact.volume
    if not doubtful and _sample(mesh, exact, _COARSE_GRID).mismatch(believed) <= 0.5:
        return
    sample = None
    if exact is not None and doubtful:
        sure = filled_union(result.closed + [part.solid for part in result.capped if not part.is_folded])
        sample = _sample(mesh, sure, _FINE_GRID)
    if sample is None or (exact is not None and sample.volume < _HELD_WITHOUT_CAPS * exact.volume):
        sample = _sample(mesh, exact, _FINE_GRID)
    if not doubtful and sample.mismatch(believed) <= 1.0:
        return
    rebuilt = surface_around(sample.grid, sample.inside)
    if rebuilt is not None and (solid := filled_union([rebuilt])) is not None:
        share = 0.0 if exact is None else exact.volume / solid.volume
        result.solid, result.rebuilt = solid, True
        result.changes.append(
            f"rebuilt it on a grid around the space that it hides; its parts alone held {share:.0%} of that"
        )


class _Sample(NamedTuple):
    grid: Grid
    inside: Mask
    wrong: int  # Points of `inside` that the exact solid surely misses, or holds more than once.

    def mismatch(self, believed: bool) -> float:
        """Return the wrong points as a multiple of those that may be."""
        count = int(np.count_nonzero(self.inside))
        allowed = max(_HOLLOW * count, _ROOM * self.inside.size) if believed else _AGREEMENT * count
        return self.wrong / max(allowed, 1.0)

    @property
    def volume(self) -> float:
        return float(np.count_nonzero(self.inside) * np.linalg.det(self.grid.steps))


def _sample(mesh: Solid, exact: Solid | None, size: int) -> _Sample:
    """Both are sampled at the same points, so thin walls, which a grid sees badly, cause no mismatch."""
    grid = grid_around(mesh, size)
    escapes = escaping_rays(grid, mesh if exact is None else join([mesh, exact]))
    enclosed = np.zeros(escapes.shape, np.int16) if exact is None else times_enclosed(grid, exact)
    # One ray may find a crack, so its point counts as inside; but it is no proof against the exact solid.
    inside = (enclosed != 0) | (escapes <= 1)
    wrong = enclosed != ((enclosed != 0) | (escapes == 0))
    return _Sample(grid, inside, int(np.count_nonzero(wrong)))
