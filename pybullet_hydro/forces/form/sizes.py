"""The size of the bar, plate or block to which each face of a solid belongs."""

import math
from typing import NamedTuple

import numpy as np

from pybullet_hydro.core.arrays import Floats, Floats2D, Floats3D
from pybullet_hydro.core.compiler.jit import inline
from pybullet_hydro.core.compiler.units import entry
from pybullet_hydro.core.simd.lanes import LANES, any_lane, lane, load, load3
from pybullet_hydro.core.vectors import Vec, cross, dot, get3, sub
from pybullet_hydro.geometry.silhouette import silhouette
from pybullet_hydro.geometry.solid import Solid

_SIMILAR = 1.5  # Widths within this factor are those of one member.
_SEAM = 1e-9  # Triangles overlap by this share, so that no ray slips between two.


class Members(NamedTuple):
    """For each face, seen along the axis that it faces most."""

    width: Floats  # The shorter chord of the silhouette through the face's centre [m].
    aspect: Floats  # The silhouette's area of about that width, over the width squared.
    span_axis: np.ndarray  # That of the longer chord.
    depth: Floats  # From the first surface to the last, along the face's normal [m].


def members(solid: Solid, centers: Floats, area_vectors: Floats, facing: np.ndarray) -> Members:
    """Measure the solid at these pieces of its surface. `facing` is the axis from which each is seen."""
    if solid.is_box:
        sides, plane = np.ptp(solid.vertices, axis=0), (facing + np.array([[1], [2]])) % 3
        narrow, wide = np.where(sides[plane[0]] < sides[plane[1]], plane, plane[::-1])
        return Members(sides[narrow], sides[wide] / sides[narrow], wide, sides[facing])
    width, aspect, span_axis = np.ones(len(centers)), np.ones(len(centers)), np.zeros(len(centers), np.int64)
    for axis in np.unique(facing).tolist():
        chosen, plane = facing == axis, np.array([(axis + 1) % 3, (axis + 2) % 3])
        loops = silhouette(solid, solid.vertices[:, plane], np.eye(3)[axis])
        starts = np.vstack([np.zeros((0, 2)), *loops])
        ends = np.vstack([np.zeros((0, 2)), *(np.concatenate([loop[1:], loop[:1]]) for loop in loops)])
        chords = np.tile(np.ptp(solid.vertices[:, plane], axis=0), (chosen.sum(), 1))
        _find_chords(np.ascontiguousarray(centers[chosen][:, plane]), starts, ends, chords)
        own, area = chords.min(axis=1), 0.5 * (starts[:, 0] @ ends[:, 1] - starts[:, 1] @ ends[:, 0])
        width[chosen], span_axis[chosen] = own, plane[chords.argmax(axis=1)]
        aspect[chosen] = area * _similar_share(own, np.abs(area_vectors[chosen, axis])) / own**2
    depth = np.zeros(len(centers))
    normals = area_vectors / (np.linalg.norm(area_vectors, axis=1, keepdims=True) + 1e-300)
    corners = solid.triangles
    middles = corners.mean(axis=1)
    radii = ((corners - middles[:, None]) ** 2).sum(axis=2).max(axis=1)
    balls = np.zeros((4, -(-len(radii) // LANES) * LANES))
    balls[:, : len(radii)] = *middles.T, 1.01 * radii
    balls = np.ascontiguousarray(balls.reshape(4, -1, LANES).swapaxes(0, 1))
    _find_depths(np.ascontiguousarray(centers), normals, corners, balls, depth)
    return Members(width, np.maximum(aspect, 1.0), span_axis, depth)


def _similar_share(widths: Floats, areas: Floats) -> Floats:
    order = np.argsort(widths)
    ranked, sums = widths[order], np.append(0.0, np.cumsum(areas[order]))
    within = (
        sums[np.searchsorted(ranked, widths * _SIMILAR)] - sums[np.searchsorted(ranked, widths / _SIMILAR)]
    )
    return within / (sums[-1] + 1e-300)


@entry
def _find_chords(points: Floats2D, starts: Floats2D, ends: Floats2D, chords: Floats2D) -> None:
    """Set the distance between the nearest edges on either side of each point, along x and along y."""
    for index in range(len(points)):
        for along in range(2):
            at, level = points[index, along], points[index, 1 - along]
            before, beyond = -math.inf, math.inf
            for edge in range(len(starts)):
                first, second = starts[edge, 1 - along] - level, ends[edge, 1 - along] - level
                if (first > 0.0) != (second > 0.0):
                    offset = (starts[edge, along] * second - ends[edge, along] * first) / (
                        second - first
                    ) - at
                    if offset > 0.0:
                        beyond = min(beyond, offset)
                    else:
                        before = max(before, offset)
            chords[index, along] = min(chords[index, along], beyond - before)


@entry
def _find_depths(
    points: Floats2D, normals: Floats2D, corners: Floats3D, balls: Floats3D, depths: Floats
) -> None:
    """Set the distance between the outermost triangles on the line through each point along its normal.

    `balls` holds the centres and squared radii of spheres about the triangles, in blocks.
    """
    for index in range(len(points)):
        point, normal, low, high = get3(points[index]), get3(normals[index]), 0.0, 0.0
        for block in range(len(balls)):
            offset = cross(normal, sub(load3(balls[block]), point))
            room = load(balls[block], 3) - dot(offset, offset)
            for k in range(LANES if any_lane(room > 0.0) else 0):
                if lane(room, k) > 0.0:
                    distance = _distance_to(corners[LANES * block + k], point, normal)
                    low, high = min(low, distance), max(high, distance)
        depths[index] = high - low


@inline
def _distance_to(triangle: Floats, point: Vec, way: Vec) -> float:
    """Return the signed distance at which a line meets a triangle, or 0 if it misses."""
    a, b, c = sub(get3(triangle[0]), point), sub(get3(triangle[1]), point), sub(get3(triangle[2]), point)
    u, v, w = dot(way, cross(b, c)), dot(way, cross(c, a)), dot(way, cross(a, b))
    whole = u + v + w
    if min(u * whole, v * whole, w * whole) <= -_SEAM * whole * whole:
        return 0.0
    return (u * dot(way, a) + v * dot(way, b) + w * dot(way, c)) / whole
