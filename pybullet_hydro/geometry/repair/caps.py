"""Closing the holes in open sheets."""

from typing import NamedTuple

import numpy as np

from pybullet_hydro.core.arrays import Floats, Ints
from pybullet_hydro.geometry.polygons import loop_area, span, span_smoothly, unit_vectors, zip_up
from pybullet_hydro.geometry.repair.shells import sheets
from pybullet_hydro.geometry.solid import Solid
from pybullet_hydro.geometry.topology import compact, edges_of, groups, signed_volumes, sum_by, surface_area

_SHORT_LOOP = 12  # Corners; up to here a hole is taken for a few lost faces, and their creases are sought.
_FLAT = 0.9999  # A sheet whose area vectors add up to this share of its area is a plane.
_SHALLOW = 0.8  # With holes above this share of its area, a sheet is a sail or a panel more than a vessel.
_FOLDED = 1.8  # Cap area over the area seen through the hole; three sides of a box give the root of 3.
_MOST_SHEETS = 2000  # The largest; more than this is a heap of scraps, which the grid deals with.


class Capped(NamedTuple):
    """A sheet made into a solid."""

    solid: Solid
    holes: list[Floats]  # The corners of each, anticlockwise seen from outside.
    cap_area: float

    @property
    def is_folded(self) -> bool:
        """Whether its holes wind about so that no cap is evident, and are large enough for that to matter."""
        spanned = sum(float(np.linalg.norm(loop_area(hole))) for hole in self.holes)
        return self.cap_area > _FOLDED * spanned and self.cap_area > 0.1 * surface_area(self.solid)


def cap_sheets(vertices: Floats, faces: Ints, rounding: float, closed_volume: float) -> list[Capped]:
    """Return the solids that the open faces make once their holes are capped.

    A shallow sheet counts only if it rivals all else, `closed_volume` included: then it is a raft's bottom.
    """
    faces, sheet = sheets(vertices, faces)
    areas = signed_volumes(vertices, faces, sheet)[1]
    facing = np.linalg.norm(sum_by(sheet, Solid(vertices, faces).area_vectors, len(areas)), axis=1)
    curved = np.flatnonzero(facing < _FLAT * areas)
    wanted = np.isin(sheet, curved[np.argsort(-areas[curved])[:_MOST_SHEETS]])
    faces, sheet = faces[wanted], sheet[wanted]
    deep: list[Capped] = []
    shallow: list[Capped] = []
    for group in groups(sheet):
        capped, area = _cap(compact(vertices, faces[group])), areas[sheet[group[0]]]
        if capped.solid.volume > rounding * area:
            (shallow if capped.cap_area > _SHALLOW * area else deep).append(capped)
    rival = max(
        [closed_volume + sum(part.solid.volume for part in deep)] + [part.solid.volume for part in shallow]
    )
    return deep + [part for part in shallow if part.solid.volume > 0.5 * rival]


def _cap(sheet: Solid) -> Capped:
    vertices, edges = sheet.vertices, edges_of(sheet.faces)
    ways = np.where(edges.tails < edges.heads, 1.0, -1.0)
    surplus = np.bincount(edges.edge, ways)
    rim = np.flatnonzero(surplus[edges.edge] * ways > 0.0)
    rim = rim[np.unique(edges.edge[rim], return_index=True)[1]]
    rim = rim.repeat(np.abs(surplus[edges.edge[rim]]).astype(int))
    # A cap runs along each open edge the other way.
    loops = [rim[loop] for loop in _loops(edges.heads[rim].tolist(), edges.tails[rim].tolist())]
    normals = unit_vectors(sheet.area_vectors)
    caps = [np.empty((0, 3), np.int64)]
    for outline, *islands in _nest([edges.heads[loop] for loop in loops], vertices):
        corners = edges.heads[loops[outline]]
        inner = [edges.heads[loops[island]] for island in islands]
        caps.append(_lid(corners, inner, vertices, normals[loops[outline] // 3]))
    lids = np.vstack(caps)
    solid = Solid(vertices, np.vstack([sheet.faces, lids]))
    step = 1 if solid.volume > 0.0 else -1
    return Capped(
        Solid(vertices, solid.faces[:, ::step]),
        [vertices[edges.heads[loop[::step]]] for loop in loops],
        surface_area(Solid(vertices, lids)),
    )


def _lid(corners: Ints, islands: list[Ints], vertices: Floats, neighbours: Floats) -> Ints:
    if len(corners) == 3 and not islands:
        return corners[None]
    is_plain = bool(islands) or _is_flat(vertices[corners])
    if len(corners) <= _SHORT_LOOP and not is_plain:
        return span_smoothly(corners, vertices, neighbours)
    lids = [span([corners, *islands], vertices, loop_area(vertices[corners]))]
    if not is_plain:
        lids.append(zip_up(corners, vertices))
    return min(lids, key=lambda lid: surface_area(Solid(vertices, lid)))


def _loops(starts: list[int], ends: list[int]) -> list[list[int]]:
    """Return the directed edges as loops that visit no vertex twice, so holes that touch stay apart."""
    leaving: dict[int, list[int]] = {}
    for edge, start in enumerate(starts):
        leaving.setdefault(start, []).append(edge)
    loops = []
    for vertex in list(leaving):
        path: list[int] = []
        place = {}
        while leaving[vertex]:
            place[vertex] = len(path)
            path.append(leaving[vertex].pop())
            vertex = ends[path[-1]]
            if vertex in place:
                loops.append(path[place[vertex] :])
                del path[place[vertex] :]
                for edge in loops[-1]:
                    del place[starts[edge]]
    return loops


def _nest(loops: list[Ints], vertices: Floats) -> list[list[int]]:
    """Group each outline with the loops that wind the other way inside it, as a deck has round a moonpool."""
    polygons = [index for index, loop in enumerate(loops) if len(loop) > 3]
    areas = {index: loop_area(vertices[loops[index]]) for index in polygons}
    largest = sorted(polygons, key=lambda index: -float(areas[index] @ areas[index]))[:16]
    nests = {index: [index] for index in range(len(loops))}
    for rank, outer in enumerate(largest):
        points = vertices[loops[outer]]
        margin = 1e-3 * np.ptp(points, axis=0).max()
        low, high = points.min(axis=0) - margin, points.max(axis=0) + margin
        normal = unit_vectors(areas[outer])
        warp = np.ptp(points @ normal) + margin
        for inner in largest[rank + 1 :]:
            others = vertices[loops[inner]]
            if (
                outer in nests
                and inner in nests
                and normal @ unit_vectors(areas[inner]) < -0.95
                and ((others >= low) & (others <= high)).all()
                and np.abs((others - points[0]) @ normal).max() <= warp
            ):
                nests[outer] += nests.pop(inner)
    return list(nests.values())


def _is_flat(points: Floats) -> bool:
    normal = unit_vectors(loop_area(points))
    return bool(normal.any() and np.ptp(points @ normal) < 1e-6 * np.ptp(points, axis=0).max())
