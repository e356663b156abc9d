"""A user's points and times, checked and laid out for the kernels."""

import math
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from pybullet_hydro.core import limits
from pybullet_hydro.core.arrays import Floats
from pybullet_hydro.core.checks import finite_array
from pybullet_hydro.core.compiler.records import Table
from pybullet_hydro.core.compiler.units import prepare
from pybullet_hydro.core.errors import InputError
from pybullet_hydro.core.simd.lanes import LANES
from pybullet_hydro.fluids.axes import to_fluid
from pybullet_hydro.fluids.features import fluid_features
from pybullet_hydro.fluids.layout import Fluid
from pybullet_hydro.fluids.query_kernels import heights_at, velocities_at


class Query:
    """One fluid at some points and times, with no regard to its bounds.

    Attributes:
        shape: The points' shape without their last axis, broadcast against the times.
        points: (n, 3), in fluid axes.
        times: (n,).
    """

    def __init__(
        self, name: str, fluid: tuple[Table[Fluid], Floats], points: ArrayLike, time: ArrayLike, up: str
    ) -> None:
        given, times = finite_array(f"{name}: points", points), finite_array(f"{name}: time", time)
        if given.shape[-1:] != (3,):
            raise InputError(f"{name}: points must have shape (..., 3), not {given.shape}.")
        self.shape = given.shape[:-1]
        if times.ndim:
            try:
                self.shape = np.broadcast_shapes(self.shape, times.shape)
            except ValueError:
                raise InputError(
                    f"{name}: time must be one number, or an array that broadcasts against the points' "
                    f"{self.shape}, not one of shape {times.shape}."
                ) from None
            limits.QUERIED_POINTS.check(f"{name}: the number of points by times", math.prod(self.shape))
            given = np.broadcast_to(given, (*self.shape, 3))
        self.points, self.times = to_fluid(given, up).reshape(-1, 3), np.full(self.shape, times).ravel()
        self._used = 1 if times.ndim else LANES  # Lanes of a block, which has a single time.
        block_times = np.ascontiguousarray(self.times[:: self._used])
        members = np.arange(block_times.size)[:, None] * self._used + np.arange(LANES) % self._used
        self._blocks = np.ascontiguousarray(self.points.take(members, axis=0, mode="clip").swapaxes(1, 2))
        self._features = fluid_features(fluid[0])
        self._arguments = (*fluid, block_times, self._blocks)

    def heights(self) -> Floats:
        return self._heights[:, : self._used].ravel()[: self.times.size]

    def velocities(self) -> Floats:
        """(n, 3), in fluid axes."""
        blocks = np.empty_like(self._blocks)
        prepare(velocities_at, self._features)
        velocities_at(*self._arguments, self._heights, blocks)
        return blocks.swapaxes(1, 2)[:, : self._used].reshape(-1, 3)[: self.times.size]

    @cached_property
    def _heights(self) -> Floats:
        heights = np.empty((len(self._blocks), LANES))
        prepare(heights_at, self._features)
        heights_at(*self._arguments, heights)
        return heights
