"""The primitive parts of a collider: as PyBullet lists them, or recognised from their extreme points."""

import itertools
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pybullet as p

from pybullet_hydro.core.arrays import Floats
from pybullet_hydro.geometry import primitives
from pybullet_hydro.geometry.scaling import unscaled
from pybullet_hydro.geometry.solid import Solid
from pybullet_hydro.geometry.transform import Transform, quaternion_of

PRIMITIVES = (p.GEOM_BOX, p.GEOM_SPHERE, p.GEOM_CYLINDER, p.GEOM_CAPSULE)

# The 24 turns that map a box onto itself.
BOX_TURNS = np.array(
    [
        turn
        for order in itertools.permutations(np.eye(3))
        for signs in itertools.product((1.0, -1.0), repeat=3)
        if np.linalg.det(turn := np.array(order) * signs) > 0.0
    ]
)

_EXACT = 1e-7  # Relative to the shape's size: probes are exact but for rounding.
_DECIMALS = 10  # Rounding to 0.1 nm lets copies of one shape, probed at different poses, come out equal.
_PRISM_CORNERS = 64
_GRID = 5108  # PyBullet truncates a hull's vertices to this many steps from the middle of its box to a side.


class Part(NamedTuple):
    """One entry of PyBullet's collision or visual data, as plain numbers."""

    kind: int
    size: tuple[float, ...]  # Full extents; or the radius first; or length and radius; or a mesh's scale.
    file: bytes
    position: tuple[float, ...]
    orientation: tuple[float, ...]

    @property
    def placement(self) -> Transform:
        return Transform.of(self.position, self.orientation)

    def unscaled(self, scale: float | None) -> "Part":
        return self._replace(size=unscaled(self.size, scale), position=unscaled(self.position, scale))

    @property
    def names_file(self) -> bool:
        return self.kind == p.GEOM_MESH and self.file not in (b"", b"unknown_file")


def primitive_solid(part: Part) -> Solid | None:
    """Return the placed primitive, or None if it has no volume."""
    size = np.abs(part.size)
    if not np.isfinite([*size, *part.position, *part.orientation]).all():
        return None
    if part.kind == p.GEOM_BOX:
        solid = primitives.box(size) if size.all() else None
    elif part.kind == p.GEOM_SPHERE:
        solid = primitives.sphere(size[0]) if size[0] else None
    elif part.kind == p.GEOM_CYLINDER:
        solid = primitives.cylinder(size[1], size[0]) if size[:2].all() else None
    else:
        solid = primitives.capsule(size[1], size[0]) if size[1] else None
    return solid and part.placement.solid(solid)


def reach(part: Part, along: Floats) -> Floats:
    """Return how far a primitive extends along each direction."""
    local = np.abs(along @ part.placement.rotation)
    if part.kind == p.GEOM_BOX:
        extent = 0.5 * local @ part.size
    elif part.kind == p.GEOM_SPHERE:
        extent = np.full(len(along), part.size[0])
    else:
        across = np.hypot(local[:, 0], local[:, 1]) if part.kind == p.GEOM_CYLINDER else 1.0
        extent = 0.5 * part.size[0] * local[:, 2] + part.size[1] * across
    return along @ part.position + extent


def recognise(extremes: Floats, along: Floats) -> Part | None:
    """Return the primitive with these extreme points along directions in opposite pairs, if there is one.

    Each primitive is a core that lies on a sphere (a point, two points, two circles, eight corners),
    swollen by a radius or by PyBullet's collision margin.
    """
    if not np.isfinite(extremes).all():
        return None
    center = extremes.mean(axis=0)
    arms = extremes - center
    tolerance = _EXACT * np.abs(arms).max() + 1e-9
    if np.abs(arms + np.roll(arms, len(arms) // 2, axis=0)).max() > tolerance:
        return None
    heights = (arms * along).sum(axis=1)
    if np.ptp(heights) < tolerance:
        return _part(p.GEOM_SPHERE, [heights.mean()] * 3, np.eye(3), center)
    terms = np.column_stack([2.0 * heights, np.ones(len(arms))])
    swell = np.linalg.lstsq(terms, (arms**2).sum(axis=1), rcond=None)[0][0]
    core = arms - swell * along
    lengths = np.linalg.norm(core, axis=1)
    if np.ptp(lengths) > tolerance:
        return None
    distinct = core[~np.tril(np.linalg.norm(core[:, None] - core, axis=2) < tolerance, -1).any(axis=1)]
    if len(distinct) == 2:
        return _part(p.GEOM_CAPSULE, [2.0 * lengths.mean(), swell, 0.0], _z_onto(distinct[0]), center)
    if abs(swell) < tolerance and len(distinct) <= 8:
        return _box(distinct, center, tolerance)
    axis = np.linalg.svd(np.cross(core, along), full_matrices=False)[2][2]
    if np.abs(np.cross(core, along) @ axis).max() > tolerance:
        return None
    half = np.abs(core @ axis).mean()
    radius = np.linalg.norm(np.cross(core, axis), axis=1).mean()
    return _part(p.GEOM_CYLINDER, [2.0 * (half + swell), radius + swell, 0.0], _z_onto(axis), center)


def cylinder_behind(vertices: Floats) -> Part | None:
    """Return the URDF cylinder that PyBullet turned into this hull, if it is such a 32-sided prism."""
    if len(vertices) != _PRISM_CORNERS or not np.isfinite(vertices).all():
        return None
    center = vertices.mean(axis=0)
    arms = vertices - center
    axes = arms[1:] - arms[0]  # One of these is the edge along the axis.
    axes /= np.linalg.norm(axes, axis=1, keepdims=True).clip(1e-300)
    axis = axes[np.ptp(np.abs(arms @ axes.T), axis=0).argmin()]
    halves, radii = np.abs(arms @ axis), np.linalg.norm(np.cross(arms, axis), axis=1)
    if np.ptp(halves) >= halves.max() / _GRID or np.ptp(radii) >= 2.0 * radii.max() / _GRID:
        return None
    if np.ptp(radii) > _EXACT * radii.max():  # Truncation takes most from the corners at 45 degrees.
        radii = radii * _GRID / (np.sqrt(2.0) * np.trunc(_GRID / np.sqrt(2.0)))
    # Truncation shortens each end by one grid step or by none. Of the two candidate lengths, the one with
    # fewer digits is taken to be the URDF's.
    length = 2.0 * float(halves.mean())
    length = min(length, length * _GRID / (_GRID - 1), key=lambda value: len(f"{value:.11g}"))
    return _part(p.GEOM_CYLINDER, [length, radii.min(), 0.0], _z_onto(axis), center)


def _box(corners: Floats, center: Floats, tolerance: float) -> Part | None:
    steps = corners[1:] - corners[0]
    if len(steps) != 7:
        return None
    for edges in map(np.array, itertools.combinations(steps, 3)):
        extents = np.linalg.norm(edges, axis=1)
        if np.abs(edges.sum(axis=0) + 2.0 * corners[0]).max() < tolerance:
            axes = (edges / extents[:, None]).T
            if np.allclose(axes.T @ axes, np.eye(3), rtol=0.0, atol=tolerance / extents.min()):
                turned = nearest_to_identity(axes)
                return _part(p.GEOM_BOX, np.abs(turned.T @ axes).round() @ extents, turned, center)
    return None


def nearest_to_identity(axes: Floats) -> Floats:
    """Return the smallest rotation whose columns are these three axes, in any order and sense."""
    rotations = (axes * np.sign(np.linalg.det(axes))) @ BOX_TURNS
    return rotations[np.trace(rotations, axis1=1, axis2=2).round(7).argmax()]


def _z_onto(axis: Floats) -> Floats:
    """Return a rotation that lays z along the axis, in either sense, the same for the same line."""
    axis = axis / np.linalg.norm(axis)
    nearest = np.abs(axis).round(7).argmax()
    axis = axis * np.sign(axis[nearest])
    across = np.cross(axis, np.eye(3)[(nearest + 1) % 3])
    across /= np.linalg.norm(across)
    return np.column_stack([np.cross(across, axis), across, axis])


def _part(kind: int, size: Sequence[float] | Floats, rotation: Floats, center: Floats) -> Part:
    def rounded(values: Sequence[float] | Floats) -> tuple[float, ...]:
        return tuple((np.round(values, _DECIMALS) + 0.0).tolist())

    return Part(kind, rounded(size), b"", rounded(center), rounded(quaternion_of(rotation)))
