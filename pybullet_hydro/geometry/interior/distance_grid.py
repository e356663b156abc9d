"""The signed distance to a solid's surface, on a grid over its bounding box."""

import math
from typing import NamedTuple

import numpy as np

from pybullet_hydro.core.arrays import Floats, Floats2D
from pybullet_hydro.core.cache.disk import Arrays, cached_arrays
from pybullet_hydro.core.compiler.jit import inline
from pybullet_hydro.core.compiler.units import entry
from pybullet_hydro.core.vectors import TINY, Vec, add_scaled, cross, dot, get3, put3, scale, sub
from pybullet_hydro.geometry.booleans import contains
from pybullet_hydro.geometry.solid import Solid

_NODES = 22  # Along each side of a cube. Interpolation then misplaces a ball's surface by 0.2% of its radius.
_NODES_A_SIDE = (6, 64)


class DistanceGrid(NamedTuple):
    low: Floats
    high: Floats
    nodes: Floats  # (i, j, k, 4): the nearest surface's outward normal, and the distance; negative inside.


def distance_grid(solid: Solid) -> DistanceGrid:
    low, high = solid.vertices.min(axis=0), solid.vertices.max(axis=0)
    stored = cached_arrays("distances", f"1 {solid.key}", lambda: _measured(solid, low, high))
    return DistanceGrid(low, high, stored["nodes"])


def _measured(solid: Solid, low: Floats, high: Floats) -> Arrays:
    # A thin side gets fewer nodes but closer ones, since the surface curves most across it.
    roots = np.sqrt(high - low)
    counts = np.clip(np.round(_NODES * roots / np.cbrt(roots.prod())), *_NODES_A_SIDE).astype(int)
    points = np.stack(np.meshgrid(*map(np.linspace, low, high, counts), indexing="ij"), -1).reshape(-1, 3)
    corners = solid.triangles[np.linalg.norm(solid.area_vectors, axis=1) > 0.0]
    triangles = np.hstack([corners.reshape(-1, 9), corners.min(axis=1), corners.max(axis=1)])
    nodes = np.zeros((len(points), 4))
    find_distances(triangles, points, nodes)
    nodes[contains(solid, points), 3] *= -1.0
    return {"nodes": nodes.reshape(*counts, 4).astype(np.float32)}


@entry
def find_distances(triangles: Floats2D, points: Floats2D, nodes: Floats2D) -> None:
    """Write each point's nearest triangle's normal and distance. A triangle's row ends in its box."""
    nearest = 0
    for index in range(len(points)):
        point = get3(points[index])
        least = _squared_distance(triangles[nearest], point)  # The last point's is a close bound.
        for k in range(len(triangles)):
            to_box = 0.0
            for axis in range(3):
                to_box += (
                    max(triangles[k, 9 + axis] - point[axis], point[axis] - triangles[k, 12 + axis], 0.0) ** 2
                )
            if to_box < least:
                squared = _squared_distance(triangles[k], point)
                if squared < least:
                    least, nearest = squared, k
        row = triangles[nearest]
        normal = cross(sub(get3(row[3:]), get3(row)), sub(get3(row[6:]), get3(row)))
        put3(nodes[index], scale(1.0 / math.sqrt(dot(normal, normal)), normal))
        nodes[index, 3] = math.sqrt(least)


@inline
def _squared_distance(row: Floats, point: Vec) -> float:
    a, b, c = sub(get3(row), point), sub(get3(row[3:]), point), sub(get3(row[6:]), point)
    normal = cross(sub(b, a), sub(c, a))
    if min(dot(normal, cross(a, b)), dot(normal, cross(b, c)), dot(normal, cross(c, a))) > 0.0:
        return dot(normal, a) ** 2 / dot(normal, normal)
    return min(_to_edge(a, b), _to_edge(b, c), _to_edge(c, a))


@inline
def _to_edge(start: Vec, end: Vec) -> float:
    """Return the squared distance from the origin to a segment."""
    edge = sub(end, start)
    foot = add_scaled(start, min(max(-dot(start, edge) / (dot(edge, edge) + TINY), 0.0), 1.0), edge)
    return dot(foot, foot)
