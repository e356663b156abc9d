"""Boxes, spheres, cylinders and capsules, centred on the origin.

Round shapes are widened to their exact volume, and their triangles mirror in all three coordinate planes,
so that summed drag has no sideways bias.
"""

import functools
import itertools

import numpy as np
from numpy.typing import ArrayLike

from pybullet_hydro.core.arrays import Floats, Ints
from pybullet_hydro.geometry.solid import Solid

_CYLINDER_SIDES = 32
_CAPSULE_SIDES = 24
_CAPSULE_RINGS = 5  # From a cap's equator up to its pole: patches about as long as they are wide.
_SPHERE_SPLITS = 2  # 320 triangles.
_BOX_CORNERS = np.array(list(itertools.product((-0.5, 0.5), repeat=3)))
_BOX_SIDES = np.array([[0, 1, 3, 2], [4, 6, 7, 5], [0, 4, 5, 1], [2, 3, 7, 6], [0, 2, 6, 4], [1, 5, 7, 3]])


def box(extents: ArrayLike) -> Solid:
    """Return a 12-triangle box with these full side lengths."""
    faces = _BOX_SIDES[:, [0, 1, 2, 0, 2, 3]].reshape(-1, 3).astype(np.int64)
    return Solid(_BOX_CORNERS * np.asarray(extents, np.float64), np.ascontiguousarray(faces))


def sphere(radius: float) -> Solid:
    unit = _unit_sphere()
    return Solid(unit.vertices * radius, unit.faces)


def cylinder(radius: float, length: float) -> Solid:
    """Return a cylinder along z."""
    return _revolve(
        np.full(3, float(radius)), np.array([-0.5, 0.0, 0.5]) * length, 0.5 * length, _CYLINDER_SIDES
    )


def capsule(radius: float, length: float) -> Solid:
    """Return a capsule along z; `length` leaves out the two caps."""
    if length <= 0.0:
        return sphere(radius)
    latitudes = np.linspace(0.0, 0.5 * np.pi, _CAPSULE_RINGS + 1)
    radii, heights = np.cos(latitudes), np.sin(latitudes)
    # The cap is a stack of cone frustums; all but its equator swell until it holds a hemisphere.
    for _ in range(12):
        held = np.sum(np.diff(heights) * (radii[:-1] ** 2 + radii[:-1] * radii[1:] + radii[1:] ** 2)) / 3.0
        swell = (2.0 / 3.0 / held) ** 0.4
        radii[1:] *= swell
        heights *= swell
    radii, heights = radius * radii, radius * heights + 0.5 * length
    ring_radii = np.concatenate([radii[-2::-1], [radius], radii[:-1]])
    ring_heights = np.concatenate([-heights[-2::-1], [0.0], heights[:-1]])
    return _revolve(ring_radii, ring_heights, float(heights[-1]), _CAPSULE_SIDES)


def _revolve(radii: Floats, heights: Floats, pole: float, sides: int) -> Solid:
    """Join an odd number of rings, each a polygon with its circle's area, and close them at z = +-pole."""
    step = 2.0 * np.pi / sides
    angles = step * np.arange(sides)
    polygon = np.sqrt(step / np.sin(step)) * np.column_stack([np.cos(angles), np.sin(angles)]).round(15)
    rings = np.column_stack([(radii[:, None, None] * polygon).reshape(-1, 2), np.repeat(heights, sides)])
    vertices = np.vstack([rings, [[0.0, 0.0, -pole], [0.0, 0.0, pole]]])

    ring, side = np.divmod(np.arange(len(rings) - sides), sides)
    a, b = ring * sides + side, ring * sides + (side + 1) % sides
    quads = np.column_stack([a, b, b + sides, a + sides])
    # Diagonals alternate like a chequerboard, which is what keeps the mirrors.
    quads = np.where(((ring + side) % 2 == 0)[:, None], quads, np.roll(quads, 1, axis=1))
    here, after = np.arange(sides), (np.arange(sides) + 1) % sides
    top = len(rings) - sides
    floor = np.column_stack([np.full(sides, len(rings)), after, here])
    roof = np.column_stack([np.full(sides, len(rings) + 1), top + here, top + after])
    return Solid(
        vertices, np.vstack([quads[:, [0, 1, 2]], quads[:, [0, 2, 3]], floor, roof]).astype(np.int64)
    )


@functools.cache
def _unit_sphere() -> Solid:
    vertices, faces = _icosahedron()
    for _ in range(_SPHERE_SPLITS):
        edges = np.sort(faces[:, [0, 1, 1, 2, 2, 0]].reshape(-1, 2), axis=1)
        edges, index = np.unique(edges, axis=0, return_inverse=True)
        corners = np.hstack([faces, index.reshape(-1, 3) + len(vertices)])
        faces = np.ascontiguousarray(corners[:, [0, 3, 5, 1, 4, 3, 2, 5, 4, 3, 4, 5]].reshape(-1, 3))
        vertices = np.vstack([vertices, vertices[edges].mean(axis=1)])
        vertices /= np.linalg.norm(vertices, axis=1, keepdims=True)
    return Solid(vertices * np.cbrt(4.0 / 3.0 * np.pi / Solid(vertices, faces).volume), faces)


def _icosahedron() -> tuple[Floats, Ints]:
    golden = 0.5 * (1.0 + np.sqrt(5.0))
    rectangle = np.array([[0.0, y, z] for y in (-1.0, 1.0) for z in (-golden, golden)])
    vertices = np.vstack([np.roll(rectangle, turn, axis=1) for turn in range(3)])
    triples = np.array(list(itertools.combinations(range(12), 3)), np.int64)
    corners = vertices[triples]
    faces = triples[(np.linalg.norm(corners - np.roll(corners, 1, axis=1), axis=2) < 2.1).all(axis=1)]
    faces = np.where((np.linalg.det(vertices[faces]) > 0.0)[:, None], faces, faces[:, ::-1])
    return vertices / np.hypot(1.0, golden), faces
