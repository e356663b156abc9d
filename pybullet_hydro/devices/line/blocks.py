"""Symmetric 3 x 3 matrices, as tuples of rows."""

from typing import TypeAlias

from pybullet_hydro.core.compiler.jit import inline
from pybullet_hydro.core.vectors import TINY, Rotation, Vec, add_scaled, rotate, scale

Block: TypeAlias = Rotation
Factors: TypeAlias = tuple[Vec, Vec]  # Of L D L^T: D's diagonal, and L's entries yx, zx and zy.
_ROUNDING = 1e-15


@inline
def axial_block(along: float, across: float, axis: Vec) -> Block:
    """Return the matrix with one value along a unit vector, and another across it."""
    x, y, z = scale(along - across, axis)
    return (
        add_scaled((across, 0.0, 0.0), x, axis),
        add_scaled((0.0, across, 0.0), y, axis),
        add_scaled((0.0, 0.0, across), z, axis),
    )


@inline
def isotropic(value: float) -> Block:
    return (value, 0.0, 0.0), (0.0, value, 0.0), (0.0, 0.0, value)


@inline
def add_block(a: Block, factor: float, b: Block) -> Block:
    return add_scaled(a[0], factor, b[0]), add_scaled(a[1], factor, b[1]), add_scaled(a[2], factor, b[2])


@inline
def trace(a: Block) -> float:
    return a[0][0] + a[1][1] + a[2][2]


@inline
def rotate_each(a: Block, vectors: Block) -> Block:
    return rotate(a, vectors[0]), rotate(a, vectors[1]), rotate(a, vectors[2])


@inline
def factored(a: Block) -> Factors:
    """Factor a positive matrix. Unlike Cramer's rule, this keeps its digits if one axis is very stiff."""
    least = _ROUNDING * abs(trace(a)) + TINY
    first = max(a[0][0], least)
    yx, zx = a[1][0] / first, a[2][0] / first
    second, coupling = max(a[1][1] - yx * a[1][0], least), a[2][1] - zx * a[1][0]
    zy = coupling / second
    return (first, second, max(a[2][2] - zx * a[2][0] - zy * coupling, least)), (yx, zx, zy)


@inline
def solved(factors: Factors, b: Vec) -> Vec:
    diagonal, (yx, zx, zy) = factors
    y = b[1] - yx * b[0]
    z = (b[2] - zx * b[0] - zy * y) * (1.0 / diagonal[2])
    y = y * (1.0 / diagonal[1]) - zy * z
    return b[0] * (1.0 / diagonal[0]) - yx * y - zx * z, y, z


@inline
def solved_each(factors: Factors, vectors: Block) -> Block:
    return solved(factors, vectors[0]), solved(factors, vectors[1]), solved(factors, vectors[2])
