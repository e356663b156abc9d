"""A picture with its depths, and the camera that took it."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from pybullet_hydro.core.arrays import Floats, Ints
from pybullet_hydro.fluids.axes import FLUID_AXES

Pixels = NDArray[np.uint8]
Depths = NDArray[np.float32]
Mask = NDArray[np.bool_]

_CUBE = np.array(list(itertools.product((-1.0, 1.0), repeat=3)))


@dataclass(frozen=True)
class Frame:
    """Painting changes the arrays in place.

    Attributes:
        colors: (height, width, 4), with the top row first.
        depths: (height, width), float32, as in OpenGL: 0 at the near plane and 1 at the far one.
        matrix: From fluid axes to clip space.
        samples: The side of the squares of pixels that will be averaged, to smooth the picture.
    """

    colors: Pixels
    depths: Depths
    matrix: Floats
    samples: int = 1

    @classmethod
    def of(
        cls, colors: Pixels, depths: Depths, view: Sequence[float], projection: Sequence[float], up: str
    ) -> "Frame":
        """`view` and `projection` are 16 numbers each, column by column, as PyBullet takes them."""
        matrix = np.reshape(projection, (4, 4)).T.astype(np.float64) @ np.reshape(view, (4, 4)).T
        return cls(colors, depths, np.ascontiguousarray(matrix[:, [*FLUID_AXES[up], 3]]))

    @cached_property
    def inverse(self) -> Floats:
        return np.ascontiguousarray(np.linalg.inv(self.matrix))

    @cached_property
    def corners(self) -> Floats:
        """Of all that the camera sees, (8, 3). Even rows are on the near plane."""
        points = np.column_stack([_CUBE, np.ones(8)]) @ self.inverse.T
        return points[:, :3] / points[:, 3:]

    @property
    def eye(self) -> Floats:
        """The middle of the near plane."""
        return self.corners[::2].mean(axis=0)

    def to_clip(self, points: Floats) -> Floats:
        return points @ self.matrix[:, :3].T + self.matrix[:, 3]

    def unproject(self, rows: Ints, columns: Ints, depths: Depths | Floats) -> Floats:
        """Return the points that lie at these depths behind the lower left corners of these pixels."""
        height, width = self.depths.shape
        shares = np.column_stack([columns / width, 1.0 - (rows + 1) / height, depths])
        points = (2.0 * shares - 1.0) @ self.inverse[:, :3].T + self.inverse[:, 3]
        return points[:, :3] / points[:, 3:]
