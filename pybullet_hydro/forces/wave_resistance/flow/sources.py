"""The velocities that sources of unit strength induce, as (axis, point, source)."""

from typing import Any, NamedTuple

import numpy as np

from pybullet_hydro.core.arrays import Floats

_NEAR = 4.0  # Beyond this many times its radius a panel counts as a point.
_SINGLE: np.dtype[Any] = np.dtype("f4")  # Several times quicker, with an error far below the grid's.


class Panels(NamedTuple):
    corners: Floats  # (panel, 4, 3), in one plane and anticlockwise seen from the water.
    centers: Floats
    normals: Floats
    areas: Floats


def flat_panels(corners: Floats) -> Panels:
    """Project each quadrilateral on its mean plane, as Hess and Smith (1964) do."""
    vectors = 0.5 * np.cross(corners[:, 2] - corners[:, 0], corners[:, 3] - corners[:, 1])
    areas, centers = np.linalg.norm(vectors, axis=1), corners.mean(axis=1)
    normals = vectors / np.maximum(areas, 1e-300)[:, None]
    heights = np.einsum("pkx,px->pk", corners - centers[:, None], normals)
    return Panels(corners - heights[..., None] * normals[:, None], centers, normals, areas)


def from_panels(panels: Panels, points: Floats) -> Floats:
    """Return the velocities of panels with sources of 4 pi on a unit area. No point may lie in a panel."""
    arms = (
        points.T.astype(_SINGLE, order="C")[:, :, None] - panels.centers.T.astype(_SINGLE, order="C")[:, None]
    )
    squared = np.einsum("xij,xij->ij", arms, arms)
    reach = _NEAR**2 * ((panels.corners - panels.centers[:, None]) ** 2).sum(axis=2).max(axis=1)
    point, panel = np.nonzero(squared < reach.astype(_SINGLE))
    squared *= np.sqrt(squared)
    arms *= panels.areas.astype(_SINGLE) / (squared + 1e-30)
    arms[:, point, panel] = _exact(panels, panel, points[point])
    return arms


def _exact(panels: Panels, chosen: np.ndarray, points: Floats) -> Floats:
    sides = np.roll(panels.corners, -1, axis=1) - panels.corners
    lengths = np.linalg.norm(sides, axis=2)
    outward = np.cross(sides / np.maximum(lengths, 1e-300)[..., None], panels.normals[:, None])
    halves = np.einsum("pkx,px->kp", np.cross(sides[:, ::2], sides[:, 1::2]), panels.normals)

    arms = panels.corners.T.take(chosen, axis=2) - points.T[:, None]  # (axis, corner, pair)
    ranges, normals = np.sqrt(np.einsum("xkn,xkn->kn", arms, arms)), panels.normals.T.take(chosen, axis=1)
    both, length = ranges + np.roll(ranges, -1, axis=0), lengths.T.take(chosen, axis=1)
    logs = np.log((both + length) / np.maximum(both - length, 1e-14))
    velocities = np.einsum("xkn,kn->xn", outward.T.take(chosen, axis=2), logs)
    height = -np.einsum("xn,xn->n", arms[:, 0], normals)
    for doubled_area, (a, b, c) in zip(halves, ((0, 1, 2), (2, 3, 0)), strict=True):
        spread = ranges[a] * ranges[b] * ranges[c]
        for i, j, k in ((a, b, c), (b, c, a), (c, a, b)):
            spread += np.einsum("xn,xn->n", arms[:, i], arms[:, j]) * ranges[k]
        velocities += 2.0 * np.arctan2(doubled_area[chosen] * height, spread) * normals
    return velocities


def from_rectangles(x: Floats, edges: Floats, height: float, points: Floats) -> Floats:
    """Return the velocities of level rectangles at a height, each with its mirror image in y = 0.

    Row i lies between `x[i]` and `x[i + 1]`, and is divided at `edges[i]`.
    """
    x, edges, points = (each.astype(_SINGLE) for each in (x, edges, points))
    velocities = np.zeros((3, edges.shape[1] - 1, len(edges), len(points)), _SINGLE)
    up = points[:, 2] - float(height)
    for side in (1.0, -1.0):
        across = edges.T[..., None] - side * points[:, 1]
        off_x = across**2 + up**2
        for sign, ends in ((-1.0, x[:-1]), (1.0, x[1:])):
            along = ends[:, None] - points[:, 0]
            velocities[0] += sign * np.diff(np.arcsinh(across / np.sqrt(along**2 + up**2)), axis=0)
            velocities[1] += sign * side * np.diff(np.arcsinh(along / np.sqrt(off_x)), axis=0)
            velocities[2] += sign * np.diff(
                np.arctan(along / up * across / np.sqrt(along**2 + off_x)), axis=0
            )
    return velocities.transpose(0, 3, 2, 1).reshape(3, len(points), velocities[0, ..., 0].size)
