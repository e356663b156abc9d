"""Lays panels on the wet part of a hull, and a lid on its waterplane."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from pybullet_hydro.core.arrays import Floats
from pybullet_hydro.geometry.bem.panels import flipped
from pybullet_hydro.geometry.decimate.edge_collapse import collapse
from pybullet_hydro.geometry.manifolds import from_manifold, to_manifold
from pybullet_hydro.geometry.mirrors import mirror_normals
from pybullet_hydro.geometry.solid import Solid
from pybullet_hydro.geometry.subdivide import best_within, edges_of, split_edges
from pybullet_hydro.geometry.topology import compact, components

PANELS = 360, 440, 560  # With no, one and two planes of symmetry: each costs about the same to solve.
_SHAPE_SHARE = 0.6  # The fraction of the panels spent on the shape; the rest refine it to resolve the flow.
_LID_PANELS = 120
_LEVEL = 0.02  # A plane of symmetry may lean this far [rad].
_MOST_ROUNDS = 40


@dataclass(frozen=True, eq=False)
class Panels:
    """Triangles in level axes, with z = 0 at the surface."""

    corners: Floats  # (n, 3, 3)

    @cached_property
    def centers(self) -> Floats:
        return self.corners.mean(axis=1)

    @cached_property
    def area_vectors(self) -> Floats:
        a, b, c = self.corners.swapaxes(0, 1)
        return 0.5 * np.cross(b - a, c - a)

    @cached_property
    def areas(self) -> Floats:
        return np.linalg.norm(self.area_vectors, axis=1)

    @cached_property
    def normals(self) -> Floats:
        return self.area_vectors / self.areas[:, None]

    @cached_property
    def motions(self) -> Floats:
        """The speed along each normal for each of the six unit motions, (n, 6)."""
        return np.hstack([self.normals, np.cross(self.centers, self.normals)])


def wet_part(solid: Solid) -> Solid:
    """Return what lies below z = 0, closed by its waterplane."""
    return from_manifold(to_manifold(solid).trim_by_plane((0.0, 0.0, -1.0), 0.0))


def level_frame(wet: Solid) -> tuple[Floats, Floats, list[int]]:
    """Return level axes as columns, their origin on the surface, and the axes across which `wet` mirrors."""
    normals = [each[:2] for each in mirror_normals(wet) if abs(each[2]) < _LEVEL]
    spread = wet.covariance[:2, :2]
    across = min(normals, key=lambda n: n @ spread @ n) if normals else np.linalg.eigh(spread)[1][:, 0]
    x, y = across / np.linalg.norm(across)
    axes = np.array([[y, x, 0.0], [-x, y, 0.0], [0.0, 0.0, 1.0]])
    mirrors = [k for k in range(2) if any(abs(n @ axes[:2, 1 - k]) < _LEVEL for n in normals)]
    return axes, wet.centroid * (1.0, 1.0, 0.0), mirrors


def lay_panels(wet: Solid, mirrors: list[int]) -> tuple[Floats, Floats]:
    """Return the corners of the hull's triangles and the lid's rectangles, on the positive side of `mirrors`.

    `wet` is of about unit size.
    """
    whole = to_manifold(wet)
    for axis in mirrors:
        whole = whole.trim_by_plane(np.eye(3)[axis], 0.0)
    part = from_manifold(whole)
    on_plane = (np.abs(part.vertices) < 1e-9) & np.isin(range(3), [*mirrors, 2])
    planes = on_plane @ (1, 2, 4)
    shared = np.bitwise_and.reduce(planes[part.faces], axis=1)
    vertices = part.vertices * ~on_plane
    waterplane = Panels(vertices[part.faces[shared & 4 != 0]])
    count = PANELS[len(mirrors)] >> len(mirrors)
    surface = _without_wells(Solid(vertices, part.faces[shared == 0]))
    surface = collapse(surface, min(int(_SHAPE_SHARE * count), len(surface.faces)), planes)
    width = float(np.sqrt(waterplane.areas.sum() * 2 ** len(mirrors)))
    hull = Panels(_refined(compact(surface.vertices, surface.faces), count, width).triangles)
    keep = (hull.areas > 1e-6 * hull.areas.mean()) & (hull.centers[:, 2] < -1e-9)
    return hull.corners[keep], _lid(waterplane, _LID_PANELS >> len(mirrors))


def mirrored(corners: Floats, mirrors: list[int]) -> Floats:
    """Return the panels followed by their images. Bit k of an image's number is for `mirrors[k]`."""
    for axis in mirrors:
        corners = np.concatenate([corners, corners[:, ::-1] * (1.0 - 2.0 * np.eye(3)[axis])])
    return corners


def _without_wells(surface: Solid) -> Solid:
    """Drop hollows, such as a cockpit, that reach below the surface but are shut off from the sea."""
    labels = components(len(surface.vertices), surface.faces[:, :2].ravel(), surface.faces[:, 1:].ravel())[
        surface.faces[:, 0]
    ]
    volumes = np.bincount(labels, surface.area_vectors[:, 2] * surface.triangles[..., 2].mean(axis=1))
    return Solid(surface.vertices, surface.faces[volumes[labels] > 0.0])


def _refined(surface: Solid, count: int, width: float) -> Solid:
    """Halve long edges, sooner near the surface: short waves do not reach the foot of a spar."""
    for _ in range(_MOST_ROUNDS):
        surface, edges, flat = flipped(surface)
        depths = -surface.vertices[edges.ends, 2].max(axis=1)
        scores = edges.lengths / np.where(flat, 1.2, 1.0) / np.sqrt(1.0 + 3.0 * depths / width)
        scores *= 1.0 + 1e-3 * np.random.default_rng(0).random(len(scores))  # Ties would stall the loop.
        chosen = best_within(
            scores, 0.7 * scores.max(), np.full(len(scores), 2.0), count - len(surface.faces)
        )
        if not len(chosen):
            break
        surface = Solid(
            *split_edges(surface.vertices, surface.faces, edges_of(surface.vertices, surface.faces), chosen)[
                :2
            ]
        )
    return surface


def _lid(waterplane: Panels, count: int) -> Floats:
    """Return the cells of a grid that lie within the waterplane, facing down. Slim hulls need long cells."""
    side = np.sqrt(waterplane.areas.sum() / count)
    triangles = waterplane.corners[waterplane.areas > 1e-9 * side**2, :, :2]
    grids = [_cells_within(triangles, side * np.array([ratio, 1.0 / ratio])) for ratio in (1.0, 1.4, 2.0)]
    covered = [np.ptp(cells, axis=1).prod(axis=1).sum() * 0.9**k for k, cells in enumerate(grids)]
    return np.pad(grids[np.argmax(covered)], ((0, 0), (0, 0), (0, 1)))


def _cells_within(triangles: Floats, sides: Floats) -> Floats:
    low, high = triangles.min(axis=(0, 1)), triangles.max(axis=(0, 1))
    cells = np.maximum(np.round((high - low) / sides), 2).astype(int)
    step = (high - low) / cells
    centers = low + step * (np.indices(cells).reshape(2, -1).T + 0.5)
    around = 0.5 * step * np.array([(-1.0, -1.0), (-1.0, 1.0), (1.0, 1.0), (1.0, -1.0)])
    edges = np.roll(triangles, -1, axis=1) - triangles
    for corner in (np.zeros(2), *(0.999 * around)):
        arms = (centers + corner)[:, None, None] - triangles
        turns = edges[..., 0] * arms[..., 1] - edges[..., 1] * arms[..., 0]
        centers = centers[(turns >= -1e-12).all(axis=2).any(axis=1)]
    return centers[:, None] + around
