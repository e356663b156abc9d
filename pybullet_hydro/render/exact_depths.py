"""Moves the depths of a drawn surface from its triangles onto the water's true surface."""

import numpy as np

from pybullet_hydro.core.arrays import Floats
from pybullet_hydro.fluids.water import Water
from pybullet_hydro.render.frame import Depths, Frame, Mask
from pybullet_hydro.render.surface import heights

_TOLERANCE = 3e-4  # Of the range of heights. A random sea's range is some three times its significant height.
_DOUBLINGS, _SECANTS = 16, 40


def refine(frame: Frame, water: Water, time: float, depths: Depths, chosen: Mask) -> None:
    """Slide each chosen pixel of `depths` along its ray, to a crossing of the surface nearby.

    Far from the camera, triangles are too coarse for the shortest waves.
    """
    row = water._packed(water.up)[0][0]
    tolerance = _TOLERANCE * (row["highest"] - row["lowest"])
    rows, columns = np.nonzero(chosen)
    if not (len(rows) and 0.0 < tolerance < np.inf):
        return
    points = frame.unproject(rows, columns, depths[rows, columns])
    misses = points[:, 2] - heights(water, points[:, :2], time)
    rows, columns, points, misses = (
        each[np.abs(misses) > tolerance] for each in (rows, columns, points, misses)
    )
    rays = points - frame.unproject(rows, columns, np.zeros(len(rows)))
    rays *= (-np.sign(rays[:, 2]) * np.sign(misses) / np.linalg.norm(rays, axis=1))[:, None]

    def miss(which: Mask, distances: Floats) -> Floats:
        there = points[which] + distances[which, None] * rays[which]
        return there[:, 2] - heights(water, there[:, :2], time)

    # Go toward the surface's level in growing steps until it is crossed, and then close in from both sides.
    a, b = np.zeros(len(rows)), np.abs(misses) / (np.abs(rays[:, 2]) + 0.25 * row["steepest"])
    at_a, at_b = misses.copy(), misses.copy()
    for _ in range(_DOUBLINGS):
        if (is_open := at_a * at_b > 0.0).any():
            at_b[is_open] = miss(is_open, b)
            is_short = is_open & (at_a * at_b > 0.0)
            a[is_short], at_a[is_short], b[is_short] = b[is_short], at_b[is_short], 2.0 * b[is_short]
    is_found = at_a * at_b <= 0.0
    for _ in range(_SECANTS):  # The Illinois method.
        if (is_open := is_found & (np.abs(at_b) > tolerance)).any():
            c, at_c = b.copy(), at_b.copy()
            c[is_open] -= (at_b * (b - a))[is_open] / (at_b - at_a)[is_open]
            at_c[is_open] = miss(is_open, c)
            has_crossed = at_c * at_b < 0.0
            a, at_a, b, at_b = np.where(has_crossed, b, a), np.where(has_crossed, at_b, 0.5 * at_a), c, at_c
    clip = frame.to_clip((points + b[:, None] * rays)[is_found])
    depths[rows[is_found], columns[is_found]] = np.maximum(0.5 + 0.5 * clip[:, 2] / clip[:, 3], 0.0)
