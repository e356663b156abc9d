"""Finds where each pixel's ray first enters a water, and where it first leaves one.

Triangles are tested in homogeneous coordinates (Olano and Greer, 1997), so none needs clipping.
"""

import math
from typing import Annotated, TypeAlias

import numpy as np

from pybullet_hydro.core.arrays import Floats, Floats2D, Floats32, Ints, Ints2D
from pybullet_hydro.core.compiler.jit import inline
from pybullet_hydro.core.compiler.records import Record, Table
from pybullet_hydro.core.compiler.units import entry
from pybullet_hydro.core.vectors import Vec, add_scaled, cross, dot, get3, put3, scale

ENTRY, EXIT = 0, 1
MISSED = 2.0  # A depth beyond the far plane.


class Hit(Record):
    depth: np.float32
    normal: Annotated[Floats32, (3,)]


Hits: TypeAlias = Annotated[Table[Hit], (2, -1, -1)]  # Entry and exit, for each pixel.


@inline
def pixel_position(column: int, row: int, width: int, height: int) -> tuple[float, float]:
    """From -1 to 1. PyBullet's own renderer looks through a pixel's lower left corner, so we do too."""
    return 2.0 * column / width - 1.0, 1.0 - 2.0 * (row + 1) / height


@inline
def _blend(values: Floats, face: Ints, weights: Vec) -> Vec:
    total = add_scaled(scale(weights[0], get3(values[face[0]])), weights[1], get3(values[face[1]]))
    return add_scaled(total, weights[2], get3(values[face[2]]))


@inline
def _span(across: Vec, w: Vec, size: int) -> tuple[int, int]:
    """Return the range of pixels that a triangle may cover along one axis."""
    if min(across[0] - w[0], across[1] - w[1], across[2] - w[2]) > 0.0:
        return 0, 0
    if max(across[0] + w[0], across[1] + w[1], across[2] + w[2]) < 0.0:
        return 0, 0
    if min(w) <= 0.0:
        return 0, size
    ends = across[0] / w[0], across[1] / w[1], across[2] / w[2]
    low, high = 0.5 * size * (max(min(ends), -1.0) + 1.0), 0.5 * size * (min(max(ends), 1.0) + 1.0)
    return math.ceil(low - 1e-6), min(size, math.floor(high + 1e-6) + 1)


@entry
def rasterise(
    clip: Floats2D, points: Floats2D, normals: Floats2D, faces: Ints2D, low: Floats, high: Floats, hits: Hits
) -> None:
    """Keep the nearest hits in `hits` (2, height, width). `clip` is `points` in clip space."""
    height, width = hits.shape[1:]
    for index in range(len(faces)):
        face = faces[index]
        i, j, k = get3(face)
        z, w = (clip[i, 2], clip[j, 2], clip[k, 2]), (clip[i, 3], clip[j, 3], clip[k, 3])
        if not max(z[0] + w[0], z[1] + w[1], z[2] + w[2]) > 0.0:
            continue
        left, right = _span((clip[i, 0], clip[j, 0], clip[k, 0]), w, width)
        bottom, top = _span((clip[i, 1], clip[j, 1], clip[k, 1]), w, height)
        if left >= right or bottom >= top:
            continue
        a, b, c = (
            (clip[i, 0], clip[i, 1], w[0]),
            (clip[j, 0], clip[j, 1], w[1]),
            (clip[k, 0], clip[k, 1], w[2]),
        )
        edges = cross(b, c), cross(c, a), cross(a, b)
        volume = dot(a, edges[0])
        side, sign = (ENTRY, 1.0) if volume > 0.0 else (EXIT, -1.0)
        for row in range(height - top, height - bottom):
            for column in range(left, right):
                x, y = pixel_position(column, row, width, height)
                ray = sign * x, sign * y, sign
                weights = dot(ray, edges[0]), dot(ray, edges[1]), dot(ray, edges[2])
                total = weights[0] + weights[1] + weights[2]
                if min(weights) < -1e-9 * total or not total > 0.0:
                    continue
                hit, depth = hits[side, row, column], 0.5 + 0.5 * dot(weights, z) / dot(weights, w)
                if not 0.0 <= depth < min(hit.depth, 1.0):
                    continue
                weights = scale(1.0 / total, weights)
                x, y, level = _blend(points, face, weights)
                if low[0] <= x <= high[0] and low[1] <= y <= high[1] and level >= low[2]:
                    hit.depth = depth
                    put3(hit.normal, _blend(normals, face, weights))
