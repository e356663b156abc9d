"""The simple solids that vehicles are built of, and their paint. Each is a `trimesh.Trimesh`."""

import itertools
import math
from collections.abc import Iterable

import numpy as np
import trimesh
from numpy.typing import ArrayLike
from trimesh import Trimesh

from pybullet_hydro.core.arrays import Floats
from pybullet_hydro.vehicles.lofting import mirrored_loft, sheet

Color = tuple[int, int, int]
WHITE, CREAM, SILVER, GRAY = (250, 250, 247), (240, 230, 205), (200, 205, 212), (125, 132, 140)
BLACK, GLASS, NAVY, BLUE = (42, 44, 50), (45, 75, 100), (28, 52, 105), (30, 135, 225)
RED, OXIDE, ORANGE, YELLOW = (220, 45, 40), (150, 50, 42), (255, 115, 25), (255, 208, 30)
TEAK, BRONZE = (200, 150, 95), (205, 160, 70)


def paint(color: Color, *meshes: Trimesh) -> Trimesh:
    """Return the meshes as one, in one colour."""
    mesh = join(meshes)
    mesh.visual.face_colors = np.tile((*color, 255), (len(mesh.faces), 1))
    return mesh


def repaint(mesh: Trimesh, color: Color, faces: ArrayLike) -> None:
    colors = mesh.visual.face_colors.copy()
    colors[faces] = (*color, 255)
    mesh.visual.face_colors = colors


def banded(mesh: Trimesh, bands: Iterable[tuple[float, Color]], top: Color) -> Trimesh:
    """Return the mesh painted in level bands, each up to its z, and cut so that their edges are straight."""
    parts = []
    for z, color in bands:
        parts.append(paint(color, _beyond(mesh, z, -1.0)))
        mesh = _beyond(mesh, z, 1.0)
    return join([*parts, paint(top, mesh)])


def join(meshes: Iterable[Trimesh]) -> Trimesh:
    """Return the meshes as one, with their colours if all have some."""
    parts = list(meshes)
    starts = np.cumsum([0, *(len(part.vertices) for part in parts)])
    is_painted = all(part.visual.kind == "face" for part in parts)
    return trimesh.Trimesh(
        np.vstack([part.vertices for part in parts]),
        np.vstack([part.faces + start for part, start in zip(parts, starts, strict=False)]),
        face_colors=np.vstack([part.visual.face_colors for part in parts]) if is_painted else None,
        process=False,
    )


def both_sides(*meshes: Trimesh) -> Trimesh:
    """Return the meshes together with their mirror images in y = 0."""
    port = join(meshes)
    starboard = port.copy()
    starboard.vertices, starboard.faces = port.vertices * (1.0, -1.0, 1.0), port.faces[:, ::-1]
    return join([port, starboard])


def moved(mesh: Trimesh, offset: ArrayLike) -> Trimesh:
    mesh.vertices = mesh.vertices + offset
    return mesh


def block(center: ArrayLike, size: ArrayLike) -> Trimesh:
    return moved(trimesh.creation.box(size), center)


def casing(center: ArrayLike, size: ArrayLike, *, taper: float = 1.0) -> Trimesh:
    """Return a box with rounded upright corners and a bevelled top, which is `taper` times as large."""
    turn = np.linspace(0.0, 2.0 * np.pi, 20, endpoint=False)
    outline = np.column_stack([np.cos(turn), np.sin(turn)]).round(12)
    outline = 0.5 * np.sign(outline) * np.abs(outline) ** 0.35
    levels = ((1.0, -0.5), (taper, 0.36), (0.88 * taper, 0.5))
    rings = np.array([np.insert(scale * outline, 2, z, axis=1) for scale, z in levels])
    return _skin(rings * size + center)


def lathe(
    profile: ArrayLike, origin: ArrayLike = (0, 0, 0), axis: ArrayLike = (1, 0, 0), sides: int = 16
) -> Trimesh:
    """Return the solid of revolution with these (distance along the axis, radius)."""
    return _skin(_rings(profile, origin, axis, sides))


def tube(*points: ArrayLike, radius: float, sides: int = 8) -> Trimesh:
    """Return a pipe from point to point."""
    path = np.array(points, np.float64)
    return join(
        lathe([(0.0, radius), (math.dist(start, end), radius)], start, end - start, sides)
        for start, end in itertools.pairwise(path)
    )


def fin(
    root: ArrayLike, tip: ArrayLike, root_chord: float, tip_chord: float, thickness: float = 0.1
) -> Trimesh:
    """Return a foil between two quarter-chord points, its chord along x, `thickness` in chords."""
    ends = np.array([root, tip], np.float64)
    across = np.cross(ends[1] - ends[0], (1.0, 0.0, 0.0))
    across *= 0.5 * thickness / np.linalg.norm(across)
    ahead = (0.25, 0.2, 0.0, -0.35, -0.75, -0.35, 0.0, 0.2)
    half = (0.0, 0.6, 1.0, 0.75, 0.0, -0.75, -1.0, -0.6)
    section = np.outer(ahead, (1.0, 0.0, 0.0)) + np.outer(half, across)
    return _skin(np.array([ends[0] + root_chord * section, ends[1] + tip_chord * section]))


def screw(center: ArrayLike, diameter: float, axis: ArrayLike = (1, 0, 0), blades: int = 3) -> Trimesh:
    """Return a propeller: a hub with twisted blades."""
    along, first, second = _axes(axis)
    parts = [lathe(diameter * np.array([(-0.2, 0.02), (-0.08, 0.1), (0.12, 0.1)]), center, axis, 8)]
    for turn in np.arange(blades) * 2.0 * np.pi / blades:
        out = np.cos(turn) * first + np.sin(turn) * second
        side = np.cross(along, out)
        rings = []
        for radius, half_chord, pitch in ((0.08, 0.06, 1.0), (0.32, 0.15, 0.5), (0.5, 0.06, 0.35)):
            chord = half_chord * (np.cos(pitch) * side + np.sin(pitch) * along)
            bulge = 0.012 * (np.cos(pitch) * along - np.sin(pitch) * side)
            rings.append(radius * out + np.array([chord, bulge, -chord, -bulge]))
        parts.append(_skin(diameter * np.array(rings) + center))
    return join(parts)


def hoop(profile: ArrayLike, center: ArrayLike, axis: ArrayLike, sides: int = 16) -> Trimesh:
    """Return the ring that a closed outline of (distance along the axis, radius) sweeps: a duct, a rail."""
    rings = _rings(profile, center, axis, sides)
    return _outward(sheet(np.pad(rings, ((0, 1), (0, 1), (0, 0)), mode="wrap")))


def round_hull(x: ArrayLike, radius: ArrayLike, sides: int, rise: ArrayLike = 0.0) -> Trimesh:
    """Return a hull of round sections along x, whose centres are at z = `rise`, the same on both sides.

    Its corners stand a little proud, so that each section has the circle's area.
    """
    turn = np.linspace(0.0, np.pi, sides // 2 + 1)
    radii = np.asarray(radius)[:, None] * np.sqrt(turn[1] / np.sin(turn[1]))
    y, z = radii * np.sin(turn).round(12), np.reshape(rise, (-1, 1)) - radii * np.cos(turn)
    return mirrored_loft(np.stack(np.broadcast_arrays(np.asarray(x)[:, None], y, z), axis=-1))


def decked(half_sections: Floats) -> Trimesh:
    """Return the closed hull with these port sections from keel to sheer, under a flat deck."""
    return mirrored_loft(np.concatenate([half_sections, half_sections[:, -1:] * (1.0, 0.0, 1.0)], axis=1))


def faired(stations: Floats, x: ArrayLike) -> Floats:
    """Return a table's rows at other values of its first column, on smooth curves that do not overshoot."""
    from scipy.interpolate import PchipInterpolator

    return np.column_stack([x, PchipInterpolator(stations[:, 0], stations[:, 1:])(x)])


def _beyond(mesh: Trimesh, z: float, side: float) -> Trimesh:
    cut = trimesh.intersections.slice_faces_plane(
        mesh.vertices, mesh.faces, np.array([0.0, 0.0, side]), np.array([0.0, 0.0, z])
    )
    return trimesh.Trimesh(*cut[:2])


def _axes(axis: ArrayLike) -> tuple[Floats, Floats, Floats]:
    along = np.asarray(axis, np.float64) / np.linalg.norm(axis)
    first = np.cross(along, np.eye(3)[np.abs(along).argmin()])
    first /= np.linalg.norm(first)
    return along, first, np.cross(along, first)


def _rings(profile: ArrayLike, origin: ArrayLike, axis: ArrayLike, sides: int) -> Floats:
    along, first, second = _axes(axis)
    turn = np.linspace(0.0, 2.0 * np.pi, sides, endpoint=False)
    circle = np.outer(np.cos(turn), first) + np.outer(np.sin(turn), second)
    return np.array([distance * along + radius * circle for distance, radius in np.asarray(profile)]) + origin


def _skin(rings: Floats) -> Trimesh:
    """Return the closed mesh over rings of points, (n, m, 3), with flat ends."""
    hubs = np.repeat(rings[[0, -1]].mean(axis=1, keepdims=True), rings.shape[1], axis=1)
    grid = np.concatenate([hubs[:1], rings, hubs[1:]])
    return _outward(sheet(np.pad(grid, ((0, 0), (0, 1), (0, 0)), mode="wrap")))


def _outward(mesh: Trimesh) -> Trimesh:
    """Return the mesh welded, and wound so that it faces out."""
    vertices, numbers = np.unique(np.asarray(mesh.vertices).round(9), axis=0, return_inverse=True)
    faces = numbers.ravel()[mesh.faces]
    faces = faces[(faces != np.roll(faces, 1, axis=1)).all(axis=1)]
    is_outward = np.linalg.det(vertices[faces]).sum() > 0.0
    return trimesh.Trimesh(vertices, faces if is_outward else faces[:, ::-1], process=False)
