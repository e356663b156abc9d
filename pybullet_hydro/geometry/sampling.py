"""Evenly spread points on triangles."""

import functools

import numpy as np

from pybullet_hydro.core.arrays import Floats, Ints


def face_samples(triangles: Floats, count: int) -> tuple[Floats, Ints]:
    """Return about `count` points, at least one on each triangle, and the triangle that each lies on.

    Those on one triangle stand for equal areas, and mirrored triangles get mirrored points.
    """
    areas = np.linalg.norm(np.cross(*(triangles[:, 1:] - triangles[:, :1]).swapaxes(0, 1)), axis=1)
    sides = np.sqrt(count * areas / areas.sum()).round(6).clip(1.0).round().astype(int)
    owners = np.repeat(np.arange(len(triangles)), sides**2)
    weights = np.vstack([_lattice(side) for side in sides.tolist()])
    return np.einsum("ij,ijk->ik", weights, triangles[owners]), owners


@functools.cache
def _lattice(side: int) -> Floats:
    """Return the barycentric centres of the `side**2` equal triangles that tile a triangle."""
    i, j = np.divmod(np.arange(side * side), side)
    upright = i + j < side
    u = np.where(upright, i + 1 / 3, side - i - 1 / 3) / side
    v = np.where(upright, j + 1 / 3, side - j - 1 / 3) / side
    return np.column_stack([u, v, 1.0 - u - v])
