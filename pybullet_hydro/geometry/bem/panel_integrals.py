"""The compiled part of the panel method: integrals of 1 / r between triangles."""

import math
from typing import Annotated, TypeAlias

import numpy as np

from pybullet_hydro.core.arrays import Floats, Floats2D, Floats3D, Ints2D
from pybullet_hydro.core.compiler.jit import inline, kernel
from pybullet_hydro.core.compiler.records import Record, Table, table
from pybullet_hydro.core.compiler.units import entry
from pybullet_hydro.core.simd.lanes import (
    LANES,
    Lanes,
    Lanes3,
    any_lane,
    load,
    load3,
    maximum,
    minimum,
    splat,
    splat3,
    sqrt,
    store,
    total3,
    where,
)
from pybullet_hydro.core.vectors import TINY, ZERO, Vec, add_scaled, dot, get3, put3, sub
from pybullet_hydro.geometry.solid import crossed

# Beyond this many times its radius a panel counts as a point with a quadrupole, to about 1e-3.
_FAR = 2.5
_POWERS = tuple((bits, 2.0**bits) for bits in (32.0, 16.0, 8.0, 4.0, 2.0, 1.0, 0.5))


_Rows: TypeAlias = Annotated[Floats, (3, LANES)]
_RowsOfEach: TypeAlias = Annotated[Floats, (3, 3, LANES)]


class Block(Record):
    """Eight panels."""

    # As seen from afar.
    center: _Rows
    spread: _RowsOfEach  # The mean of r r^T about the centre.
    area_vector: _Rows
    near_squared: Annotated[Floats, (LANES,)]

    # As seen from near.
    corners: _RowsOfEach
    normal: _Rows
    outward: _RowsOfEach  # Each edge's unit normal, in the panel's plane.
    lengths: _Rows
    area: Annotated[Floats, (LANES,)]


def potentials(corners: Floats, points: Floats, weights: Floats) -> tuple[Floats, Floats]:
    """Integrate over the panels `corners`, (m, 3, 3), from the quadrature `points` on them, (m, q, 3).

    Return the mean of 1 / r between points of panels i and j, (m, m and some padding); and at each point,
    the integral of n / r over the whole surface, (m, q, 3), where n is the normal.
    """
    blocks = _block_table(corners)
    means, fields = np.zeros((len(corners), len(blocks) * LANES)), np.zeros(points.shape)
    _integrate(blocks, np.ascontiguousarray(points), weights, means, fields)
    return means, fields


def _block_table(corners: Floats) -> Table[Block]:
    sides, centers = corners[:, [1, 2, 0]] - corners, corners.mean(axis=1)
    vectors, arms = 0.5 * crossed(sides[:, 0], sides[:, 1]), corners - centers[:, None]
    areas, lengths = np.linalg.norm(vectors, axis=1), np.linalg.norm(sides, axis=2)
    normals, blocks = vectors / areas[:, None], table(-(-len(corners) // LANES), Block)
    for name, values, spare in (
        ("center", centers, 1e6),  # Spare lanes are far away, and have no area vector.
        ("spread", arms.swapaxes(1, 2) @ arms / 12.0, 0.0),
        ("area_vector", vectors, 0.0),
        ("near_squared", _FAR**2 * (arms**2).sum(axis=2).max(axis=1), 0.0),
        ("corners", corners, 1e6),
        ("normal", normals, 0.0),
        ("outward", np.cross(sides / lengths[:, :, None], normals[:, None]), 0.0),
        ("lengths", lengths, 1.0),
        ("area", areas, 1.0),
    ):
        padded = np.full((len(blocks) * LANES, *values.shape[1:]), spare)
        padded[: len(values)] = values
        blocks[name] = np.moveaxis(padded.reshape(-1, LANES, *values.shape[1:]), 1, -1)
    return blocks


@inline
def _odd_series(t: Lanes, square: Lanes) -> Lanes:
    """Return atanh t if `square` is t^2, and atan t if it is -t^2. Up to t = 0.2 it is good to 1e-14."""
    tail = 1.0 / 11.0 + square * (1.0 / 13.0 + square * (1.0 / 15.0 + square * (1.0 / 17.0)))
    return t * (
        1.0
        + square * (1.0 / 3.0 + square * (0.2 + square * (1.0 / 7.0 + square * (1.0 / 9.0 + square * tail))))
    )


@kernel
def _log_of_ratio(above: Lanes, below: Lanes) -> Lanes:
    """The ratio is from 1 to 2^64. Powers of two are taken out of it until it is under sqrt(2)."""
    doublings = splat(0.0)
    for bits, power in _POWERS:
        is_over = above > power * below
        below, doublings = where(is_over, power * below, below), where(is_over, doublings + bits, doublings)
    t = (above - below) / (above + below)
    return math.log(2.0) * doublings + 2.0 * _odd_series(t, t * t)


@inline
def _angle(y: Lanes, x: Lanes) -> Lanes:
    """Return atan2(y, x). Two halvings take the angle to the nearer axis under 12 degrees."""
    less, more = minimum(abs(x), abs(y)), maximum(abs(x), abs(y))
    more = more + sqrt(more * more + less * less)
    t = less / (more + sqrt(more * more + less * less) + 1e-300)
    angle = 4.0 * _odd_series(t, -t * t)
    angle = where(abs(y) > abs(x), 0.5 * math.pi - angle, angle)
    angle = where(x < 0.0, math.pi - angle, angle)
    return where(y < 0.0, -angle, angle)


@inline
def _exact(block: Block, point: Vec) -> Lanes:
    """Return the integral of 1 / r over each of eight flat triangles, in closed form."""
    a, b = sub(load3(block.corners[0]), point), sub(load3(block.corners[1]), point)
    c = sub(load3(block.corners[2]), point)
    to_a, to_b, to_c = sqrt(dot(a, a)), sqrt(dot(b, b)), sqrt(dot(c, c))
    height = dot(a, load3(block.normal))
    spread = to_a * to_b * to_c + dot(a, b) * to_c + dot(b, c) * to_a + dot(c, a) * to_b
    solid_angle = 2.0 * _angle(2.0 * load(block.area, 0) * height, spread)
    edges = (
        _edge(block, 0, a, to_a + to_b) + _edge(block, 1, b, to_b + to_c) + _edge(block, 2, c, to_c + to_a)
    )
    return edges - height * solid_angle


@kernel
def _edge(block: Block, index: int, arm: Lanes3, to_ends: Lanes) -> Lanes:
    length = load(block.lengths, index)
    along = _log_of_ratio(to_ends + length, maximum(to_ends - length, 1e-16 * length))
    return dot(arm, load3(block.outward[index])) * along


@inline
def _expanded(block: Block, arm: Lanes3, inverse: Lanes) -> Lanes:
    """Return the mean of 1 / r over eight far panels, to second order in their size."""
    rows = load3(block.spread[0]), load3(block.spread[1]), load3(block.spread[2])
    along = dot((dot(rows[0], arm), dot(rows[1], arm), dot(rows[2], arm)), arm)
    squared, trace = inverse * inverse, rows[0][0] + rows[1][1] + rows[2][2]
    return inverse * (1.0 + squared * (1.5 * along * squared - 0.5 * trace))


@kernel
def _from_point(blocks: Table[Block], point: Vec, weight: float, means: Floats) -> Vec:
    """Add one quadrature point's share to a row of `means`, and return the surface integral of n / r."""
    field = splat3(ZERO)
    for b in range(len(blocks)):
        block = blocks[b]
        arm = sub(load3(block.center), point)
        squared = dot(arm, arm)
        near = squared < load(block.near_squared, 0)
        mean = _expanded(block, arm, where(near, 0.0, 1.0 / sqrt(squared + TINY)))
        if any_lane(near):
            mean = where(near, _exact(block, point) / load(block.area, 0), mean)
        field = add_scaled(field, mean, load3(block.area_vector))
        store(means, b, load(means, b) + weight * mean)
    return total3(field)


@entry
def _integrate(
    blocks: Table[Block], points: Floats3D, weights: Floats, means: Floats2D, fields: Floats3D
) -> None:
    for i in range(len(points)):
        for q in range(len(weights)):
            put3(fields[i, q], _from_point(blocks, get3(points[i, q]), weights[q], means[i]))


@entry
def add_stiffness(means: Floats2D, trust: Floats, faces: Ints2D, curls: Floats3D, matrix: Floats2D) -> None:
    """Add `curls[i, a] . curls[j, b]` times the mean of 1 / r to the entry of those two corners' vertices.

    Only the pairs with j <= i are added, the pair (i, i) by half: the whole is `matrix + matrix.T`.
    Of `means[i, j]` and `means[j, i]`, the one whose points lie on the panel of more `trust` counts more.
    """
    seen = np.empty((len(matrix), 3))
    for i in range(len(faces)):
        for v in range(len(seen)):
            put3(seen[v], ZERO)
        for j in range(i + 1):
            mean = (trust[i] * means[i, j] + trust[j] * means[j, i]) / (trust[i] + trust[j])
            mean *= 0.5 if i == j else 1.0
            for b in range(3):
                put3(seen[faces[j, b]], add_scaled(get3(seen[faces[j, b]]), mean, get3(curls[j, b])))
        for a in range(3):
            row, curl = matrix[faces[i, a]], get3(curls[i, a])
            for v in range(len(seen)):
                row[v] += dot(curl, get3(seen[v]))
