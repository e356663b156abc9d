"""The compiled part of the panel method: integrals of 1 / r between triangles."""

import math
from typing import Annotated

import numpy as np

from pybullet_hydro.core.arrays import Floats, Floats2D, Floats3D, Ints2D, Matrix3, Vector
from pybullet_hydro.core.compiler.jit import inline, kernel
from pybullet_hydro.core.compiler.records import Record, Table, table
from pybullet_hydro.core.compiler.units import entry
from pybullet_hydro.core.simd.lanes import (
    LANES,
    Lanes,
    Lanes3,
    any_lane,
    lane,
    load,
    load3,
    splat3,
    sqrt,
    store,
    total3,
    where,
)
from pybullet_hydro.core.vectors import TINY, ZERO, Vec, add, add_scaled, dot, get3, norm, put3, sub

# Beyond this many times its radius a panel counts as a point with a quadrupole, to about 1e-3.
_FAR = 2.5


class Panel(Record):
    corners: Matrix3
    normal: Vector
    outward: Matrix3  # Each edge's unit normal, in the panel's plane.
    lengths: Vector
    area: float


class Block(Record):
    """Eight panels as seen from afar."""

    center: Annotated[Floats, (3, LANES)]
    spread: Annotated[Floats, (3, 3, LANES)]  # The mean of r r^T about the centre.
    area_vector: Annotated[Floats, (3, LANES)]
    near_squared: Annotated[Floats, (LANES,)]


def potentials(corners: Floats, points: Floats, weights: Floats) -> tuple[Floats, Floats]:
    """Integrate over the panels `corners`, (m, 3, 3), from the quadrature `points` on them, (m, q, 3).

    Return the mean of 1 / r between points of panels i and j, (m, m and some padding); and at each point,
    the integral of n / r over the whole surface, (m, q, 3), where n is the normal.
    """
    panels = _panel_table(corners)
    blocks = _block_table(panels)
    means, fields = np.zeros((len(panels), len(blocks) * LANES)), np.zeros(points.shape)
    _integrate(panels, blocks, np.ascontiguousarray(points), weights, means, fields)
    return means, fields


def _panel_table(corners: Floats) -> Table[Panel]:
    panels, sides = table(len(corners), Panel), corners[:, [1, 2, 0]] - corners
    doubled = np.cross(sides[:, 0], sides[:, 1])
    panels["corners"], panels["lengths"] = corners, np.linalg.norm(sides, axis=2)
    panels["area"] = 0.5 * np.linalg.norm(doubled, axis=1)
    panels["normal"] = 0.5 * doubled / panels["area"][:, None]
    panels["outward"] = np.cross(sides / panels["lengths"][:, :, None], panels["normal"][:, None])
    return panels


def _block_table(panels: Table[Panel]) -> Table[Block]:
    centers = panels["corners"].mean(axis=1)
    arms = panels["corners"] - centers[:, None]
    blocks = table(-(-len(panels) // LANES), Block)
    for name, values, spare in (
        ("center", centers, 1e6),  # Spare lanes are far away, and have no area.
        ("spread", np.einsum("mki,mkj->mij", arms, arms) / 12.0, 0.0),
        ("area_vector", panels["normal"] * panels["area"][:, None], 0.0),
        ("near_squared", _FAR**2 * (arms**2).sum(axis=2).max(axis=1), 0.0),
    ):
        padded = np.full((len(blocks) * LANES, *values.shape[1:]), spare)
        padded[: len(values)] = values
        blocks[name] = np.moveaxis(padded.reshape(-1, LANES, *values.shape[1:]), 1, -1)
    return blocks


@kernel
def _exact(panel: Panel, point: Vec) -> float:
    """Return the integral of 1 / r over a flat triangle, in closed form."""
    a = sub(get3(panel.corners[0]), point)
    b = sub(get3(panel.corners[1]), point)
    c = sub(get3(panel.corners[2]), point)
    arms, ranges, height = (a, b, c), (norm(a), norm(b), norm(c)), dot(a, get3(panel.normal))
    spread = ranges[0] * ranges[1] * ranges[2]
    spread += dot(a, b) * ranges[2] + dot(b, c) * ranges[0] + dot(c, a) * ranges[1]
    solid_angle = 2.0 * math.atan2(2.0 * panel.area * height, spread)
    integral = -height * solid_angle
    for k in range(3):
        both, length = ranges[k] + ranges[(k + 1) % 3], panel.lengths[k]
        along_edge = math.log((both + length) / max(both - length, 1e-16 * length))
        integral += dot(arms[k], get3(panel.outward[k])) * along_edge
    return integral


@inline
def _expanded(block: Block, arm: Lanes3, inverse: Lanes) -> Lanes:
    """Return the mean of 1 / r over eight far panels, to second order in their size."""
    rows = load3(block.spread[0]), load3(block.spread[1]), load3(block.spread[2])
    along = dot((dot(rows[0], arm), dot(rows[1], arm), dot(rows[2], arm)), arm)
    squared, trace = inverse * inverse, rows[0][0] + rows[1][1] + rows[2][2]
    return inverse * (1.0 + squared * (1.5 * along * squared - 0.5 * trace))


@kernel
def _from_point(panels: Table[Panel], blocks: Table[Block], point: Vec, weight: float, means: Floats) -> Vec:
    """Add one quadrature point's share to a row of `means`, and return the surface integral of n / r."""
    far, close = splat3(ZERO), ZERO
    for b in range(len(blocks)):
        block = blocks[b]
        arm = sub(load3(block.center), point)
        squared = dot(arm, arm)
        near = squared < load(block.near_squared, 0)
        mean = _expanded(block, arm, where(near, 0.0, 1.0 / sqrt(squared + TINY)))
        far = add_scaled(far, mean, load3(block.area_vector))
        store(means, b, load(means, b) + weight * mean)
        if any_lane(near):
            for k in range(LANES):
                if lane(where(near, 1.0, 0.0), k) > 0.0:
                    panel = panels[b * LANES + k]
                    integral = _exact(panel, point)
                    means[b * LANES + k] += weight * integral / panel.area
                    close = add_scaled(close, integral, get3(panel.normal))
    return add(close, total3(far))


@entry
def _integrate(
    panels: Table[Panel],
    blocks: Table[Block],
    points: Floats3D,
    weights: Floats,
    means: Floats2D,
    fields: Floats3D,
) -> None:
    for i in range(len(panels)):
        for q in range(len(weights)):
            put3(fields[i, q], _from_point(panels, blocks, get3(points[i, q]), weights[q], means[i]))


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
