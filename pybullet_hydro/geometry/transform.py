"""Rigid placements in double precision (PyBullet's own helpers are float32)."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from pybullet_hydro.core.arrays import Floats
from pybullet_hydro.geometry.solid import Solid


class Transform(NamedTuple):
    """Maps an inner frame to an outer one: `x_outer = rotation @ x_inner + offset`."""

    rotation: Floats
    offset: Floats

    @classmethod
    def of(cls, position: ArrayLike, quaternion: ArrayLike) -> "Transform":
        return cls(rotation_matrix(quaternion), np.array(position, np.float64))

    def after(self, inner: "Transform") -> "Transform":
        return Transform(self.rotation @ inner.rotation, self.rotation @ inner.offset + self.offset)

    def inverse(self) -> "Transform":
        return Transform(self.rotation.T.copy(), -(self.offset @ self.rotation))

    def points(self, points: Floats) -> Floats:
        return points @ self.rotation.T + self.offset

    def solid(self, solid: Solid) -> Solid:
        """Return the solid in the outer frame: the same object if it does not move."""
        if self.offset.any() or (self.rotation != IDENTITY.rotation).any():
            return solid.transformed(self.rotation, self.offset)
        return solid


IDENTITY = Transform(np.eye(3), np.zeros(3))


def rotation_matrix(quaternion: ArrayLike) -> Floats:
    x, y, z, w = np.asarray(quaternion, np.float64).tolist()
    s = 2.0 / (x * x + y * y + z * z + w * w)
    return np.array(
        [
            [1.0 - s * (y * y + z * z), s * (x * y - z * w), s * (x * z + y * w)],
            [s * (x * y + z * w), 1.0 - s * (x * x + z * z), s * (y * z - x * w)],
            [s * (x * z - y * w), s * (y * z + x * w), 1.0 - s * (x * x + y * y)],
        ]
    )


def quaternion_of(rotation: Floats) -> Floats:
    """Return the xyzw quaternion of a rotation matrix, with w not negative."""
    skew = (rotation - rotation.T)[[2, 0, 1], [1, 2, 0]]
    trace = np.trace(rotation)
    products = np.empty((4, 4))  # 4 q q^T, whose largest row is the best conditioned.
    products[:3, :3] = rotation + rotation.T + (1.0 - trace) * np.eye(3)
    products[3, :3] = products[:3, 3] = skew
    products[3, 3] = 1.0 + trace
    row = products[np.argmax(np.diag(products))]
    return row / np.linalg.norm(row) * (-1.0 if row[3] < 0.0 else 1.0)
