"""Triangles, in a link's COM frame, for the shapes that PyBullet has no mesh of: planes and heightfields."""

import numpy as np
import pybullet as p

from pybullet_hydro.bullet.shapes.primitives import Part
from pybullet_hydro.core.arrays import Floats
from pybullet_hydro.fluids.axes import to_fluid, to_world
from pybullet_hydro.geometry.transform import Transform
from pybullet_hydro.render.surface import grid_faces

_PLANE_REACH = 1000.0  # [m]
_RAYS = 127  # Along a side. PyBullet takes 16,383 rays in a call, or on macOS a quarter of that.
_MOST_OBSTACLES = 6  # Bodies above one point of a heightfield.


def plane_triangles(part: Part) -> Floats:
    """`part.size` is the plane's normal."""
    across = np.linalg.svd(np.array([part.size]))[2][1:] if any(part.size) else np.eye(3)[:2]
    corners = _PLANE_REACH * np.array([(-1, -1), (-1, 1), (1, -1), (1, 1)]) @ across
    return part.placement.points(corners)[grid_faces(2, 2)]


def heightfield_triangles(client: int, body: int, link: int, up: str) -> Floats:
    """PyBullet does not give the heights back, so they are sounded with rays from above."""
    low, high = to_fluid(p.getAABB(body, link, client), up)
    slack = 1e-3 * float((high - low).max())
    x, y = np.linspace(low[:2] + slack, high[:2] - slack, _RAYS).T
    points = np.stack(np.meshgrid(x, y, [high[2] + slack], indexing="ij"), axis=-1).reshape(-1, 3)
    is_hit = np.zeros(len(points), bool)
    for row in np.arange(len(points)).reshape(_RAYS, _RAYS):
        for _ in range(_MOST_OBSTACLES):
            starts, ends = points[row], points[row]
            ends[:, 2] = low[2] - slack
            rays = p.rayTestBatch(*to_world([starts, ends], up).tolist(), physicsClientId=client)
            hit_bodies = np.array([ray[0] for ray in rays])
            points[row, 2] += np.array([ray[2] for ray in rays]) * (ends - starts)[:, 2]
            is_hit[row] = hit_bodies == body
            row = row[(hit_bodies >= 0) & (hit_bodies != body)]
            if not len(row):
                break
            points[row, 2] -= 0.1 * slack
    faces = grid_faces(_RAYS, _RAYS)
    pose = (
        p.getLinkState(body, link, 0, 0, client)
        if link >= 0
        else p.getBasePositionAndOrientation(body, client)
    )
    return Transform.of(*pose[:2]).inverse().points(to_world(points, up))[faces[is_hit[faces].all(axis=1)]]
