"""6 x 6 matrices for kernels. A row, or a six-vector, is held in the first six of eight lanes."""

from typing import Annotated, TypeAlias

import numpy as np

from pybullet_hydro.core.arrays import Floats
from pybullet_hydro.core.compiler.jit import inline, kernel
from pybullet_hydro.core.simd.lanes import LANES, Lanes, lane, load, splat, store, total, with_lane
from pybullet_hydro.core.vectors import TINY, Six

Matrix: TypeAlias = Annotated[Floats, (6, LANES)]
Column: TypeAlias = Annotated[Floats, (LANES,)]


def padded(matrix: Floats) -> Floats:
    return np.hstack([matrix, np.zeros((6, LANES - 6))])


def twist_transform(rotation: Floats, offset: Floats) -> Floats:
    """Return X that takes a twist in an outer frame to one in an inner frame, given the inner one's pose.

    X^T takes wrenches the other way, and X^T A X an inertia or a damping matrix.
    """
    transform = np.zeros((6, 6))
    transform[:3, :3] = transform[3:, 3:] = rotation.T
    x, y, z = offset
    transform[:3, 3:] = rotation.T @ np.array([[0.0, z, -y], [-z, 0.0, x], [y, -x, 0.0]])
    return transform


@inline
def as_lanes(a: Six) -> Lanes:
    linear = with_lane(with_lane(with_lane(splat(0.0), 0, a[0][0]), 1, a[0][1]), 2, a[0][2])
    return with_lane(with_lane(with_lane(linear, 3, a[1][0]), 4, a[1][1]), 5, a[1][2])


@inline
def as_six(a: Lanes) -> Six:
    return (lane(a, 0), lane(a, 1), lane(a, 2)), (lane(a, 3), lane(a, 4), lane(a, 5))


@inline
def accumulate(column: Column, value: Lanes) -> None:
    store(column, 0, load(column, 0) + value)


@inline
def clear(matrix: Matrix) -> None:
    for i in range(6):
        store(matrix, i, splat(0.0))


@inline
def assign(matrix: Matrix, factor: float, other: Matrix) -> None:
    for i in range(6):
        store(matrix, i, factor * load(other, i))


@inline
def add_matrix(matrix: Matrix, factor: float, other: Matrix) -> None:
    for i in range(6):
        store(matrix, i, load(matrix, i) + factor * load(other, i))


@inline
def add_outer(matrix: Matrix, factor: float, a: Lanes) -> None:
    """Add factor * a a^T."""
    scaled = factor * a
    for i in range(6):
        store(matrix, i, load(matrix, i) + lane(a, i) * scaled)


@inline
def add_diagonal(matrix: Matrix, diagonal: Lanes) -> None:
    for i in range(6):
        store(matrix, i, load(matrix, i) + with_lane(splat(0.0), i, lane(diagonal, i)))


@inline
def times(matrix: Matrix, a: Lanes) -> Lanes:
    """Return matrix^T a, which for a symmetric matrix is its product with a."""
    linear = lane(a, 0) * load(matrix, 0) + lane(a, 1) * load(matrix, 1) + lane(a, 2) * load(matrix, 2)
    return linear + (
        lane(a, 3) * load(matrix, 3) + lane(a, 4) * load(matrix, 4) + lane(a, 5) * load(matrix, 5)
    )


@inline
def transposed_times(matrix: Matrix, a: Lanes) -> Lanes:
    """Return matrix a: the transpose of what `times` does."""
    product = splat(0.0)
    for i in range(6):
        product = with_lane(product, i, total(load(matrix, i) * a))
    return product


@kernel
def add_transformed(matrix: Matrix, factor: float, transform: Matrix, other: Matrix) -> None:
    """Add factor * transform^T other transform."""
    for k in range(6):
        row = factor * times(transform, load(other, k))
        for i in range(6):
            store(matrix, i, load(matrix, i) + transform[k, i] * row)


@kernel
def invert(matrix: Matrix) -> None:
    """Replace a symmetric positive definite matrix with its inverse, by Gauss-Jordan elimination."""
    for k in range(6):
        pivot = load(matrix, k)
        pivot = with_lane(pivot, k, 1.0) / (lane(pivot, k) + TINY)
        for i in range(6):
            row = load(matrix, i)
            store(matrix, i, with_lane(row, k, 0.0) - lane(row, k) * pivot)
        store(matrix, k, pivot)
