"""Three-vectors, rotations and six-vectors as tuples. Components may be floats or `Lanes`."""

import math
from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np

from pybullet_hydro.core.arrays import Floats, Floats32
from pybullet_hydro.core.compiler.jit import inline

Component: TypeAlias = float | Floats | Floats32
# mypy cannot follow which components are floats and which are lanes, so it is not told.
Vec: TypeAlias = tuple[Any, Any, Any]
Rotation: TypeAlias = tuple[Vec, Vec, Vec]  # Rows.
Quaternion: TypeAlias = tuple[float, float, float, float]  # xyzw.
Six: TypeAlias = tuple[Vec, Vec]  # Linear part, then angular.

ZERO = (0.0, 0.0, 0.0)
ZERO6 = (ZERO, ZERO)
TINY = 1e-150  # Added to a divisor that may be zero; its square is still a normal float.


@inline
def get3(array: np.ndarray | Sequence[float]) -> Vec:
    return array[0], array[1], array[2]


@inline
def put3(array: Floats | Floats32, a: Vec) -> None:
    array[0], array[1], array[2] = a


@inline
def add(a: Vec, b: Vec) -> Vec:
    return a[0] + b[0], a[1] + b[1], a[2] + b[2]


@inline
def sub(a: Vec, b: Vec) -> Vec:
    return a[0] - b[0], a[1] - b[1], a[2] - b[2]


@inline
def scale(s: Component, a: Vec) -> Vec:
    return s * a[0], s * a[1], s * a[2]


@inline
def add_scaled(a: Vec, s: Component, b: Vec) -> Vec:
    return a[0] + s * b[0], a[1] + s * b[1], a[2] + s * b[2]


@inline
def dot(a: Vec, b: Vec) -> Any:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


@inline
def cross(a: Vec, b: Vec) -> Vec:
    return a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]


@inline
def add_cross(c: Vec, a: Vec, b: Vec) -> Vec:
    """Return c + a x b, in an order that makes six fused operations of it."""
    return (
        c[0] + a[1] * b[2] - a[2] * b[1],
        c[1] + a[2] * b[0] - a[0] * b[2],
        c[2] + a[0] * b[1] - a[1] * b[0],
    )


@inline
def norm(a: Vec) -> float:
    return math.sqrt(dot(a, a))


@inline
def get33(array: Floats) -> Rotation:
    return (
        (array[0, 0], array[0, 1], array[0, 2]),
        (array[1, 0], array[1, 1], array[1, 2]),
        (array[2, 0], array[2, 1], array[2, 2]),
    )


@inline
def put33(array: Floats, rows: Rotation) -> None:
    array[0, 0], array[0, 1], array[0, 2] = rows[0]
    array[1, 0], array[1, 1], array[1, 2] = rows[1]
    array[2, 0], array[2, 1], array[2, 2] = rows[2]


@inline
def rotate(rows: Rotation, a: Vec) -> Vec:
    """Multiply by any 3 x 3 matrix."""
    return dot(rows[0], a), dot(rows[1], a), dot(rows[2], a)


@inline
def unrotate(rows: Rotation, a: Vec) -> Vec:
    """Multiply by the transpose."""
    return add_scaled(add_scaled(scale(a[0], rows[0]), a[1], rows[1]), a[2], rows[2])


@inline
def get4(array: np.ndarray | Sequence[float]) -> Quaternion:
    return array[0], array[1], array[2], array[3]


@inline
def put4(array: Floats, q: Quaternion) -> None:
    array[0], array[1], array[2], array[3] = q


@inline
def rotation_of(q: Quaternion) -> Rotation:
    x, y, z, w = q
    s = 2.0 / (x * x + y * y + z * z + w * w)
    return (
        (1.0 - s * (y * y + z * z), s * (x * y - z * w), s * (x * z + y * w)),
        (s * (x * y + z * w), 1.0 - s * (x * x + z * z), s * (y * z - x * w)),
        (s * (x * z - y * w), s * (y * z + x * w), 1.0 - s * (x * x + y * y)),
    )


@inline
def compose(p: Quaternion, q: Quaternion) -> Quaternion:
    """Return the rotation q followed by p."""
    a, b = (p[0], p[1], p[2]), (q[0], q[1], q[2])
    x, y, z = add_scaled(add_scaled(cross(a, b), p[3], b), q[3], a)
    return x, y, z, p[3] * q[3] - dot(a, b)


@inline
def reverse(q: Quaternion) -> Quaternion:
    return -q[0], -q[1], -q[2], q[3]


@inline
def turn_by(angles: Vec) -> Quaternion:
    """Return the quaternion of a rotation vector."""
    angle = norm(angles) + TINY
    x, y, z = scale(math.sin(0.5 * angle) / angle, angles)
    return x, y, z, math.cos(0.5 * angle)


@inline
def turn_between(start: Quaternion, end: Quaternion) -> Vec:
    """Return the shortest rotation vector, in the fixed axes, that takes `start` to `end`."""
    x, y, z, w = compose(end, reverse(start))
    sine = norm((x, y, z)) + TINY
    return scale(math.copysign(2.0, w) * math.atan2(sine, abs(w)) / sine, (x, y, z))


@inline
def get6(array: np.ndarray | Sequence[float]) -> Six:
    return (array[0], array[1], array[2]), (array[3], array[4], array[5])


@inline
def put6(array: Floats, a: Six) -> None:
    array[0], array[1], array[2] = a[0]
    array[3], array[4], array[5] = a[1]


@inline
def add6(a: Six, b: Six) -> Six:
    return add(a[0], b[0]), add(a[1], b[1])


@inline
def sub6(a: Six, b: Six) -> Six:
    return sub(a[0], b[0]), sub(a[1], b[1])


@inline
def scale6(s: Component, a: Six) -> Six:
    return scale(s, a[0]), scale(s, a[1])


@inline
def add_scaled6(a: Six, s: Component, b: Six) -> Six:
    return add_scaled(a[0], s, b[0]), add_scaled(a[1], s, b[1])


@inline
def dot6(a: Six, b: Six) -> Any:
    return dot(a[0], b[0]) + dot(a[1], b[1])


@inline
def rotate6(rows: Rotation, a: Six) -> Six:
    return rotate(rows, a[0]), rotate(rows, a[1])


@inline
def unrotate6(rows: Rotation, a: Six) -> Six:
    return unrotate(rows, a[0]), unrotate(rows, a[1])


@inline
def force_at(force: Vec, arm: Vec) -> Six:
    """Return the wrench, about the origin, of a force that acts at `arm`."""
    return force, cross(arm, force)


@inline
def add_force_at(wrench: Six, force: Vec, arm: Vec) -> Six:
    return add(wrench[0], force), add_cross(wrench[1], arm, force)


@inline
def velocity_at(twist: Six, arm: Vec) -> Vec:
    return add_cross(twist[0], twist[1], arm)


@inline
def twist_at(twist: Six, arm: Vec) -> Six:
    """Return the same rigid motion, referred to the point `arm`."""
    return velocity_at(twist, arm), twist[1]


@inline
def wrench_from(wrench: Six, arm: Vec) -> Six:
    """Return a wrench given about the point `arm`, referred to the origin."""
    return wrench[0], add(wrench[1], cross(arm, wrench[0]))
