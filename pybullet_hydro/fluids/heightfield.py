"""A surface given by heights on a grid, which may change at every step."""

import math
from dataclasses import KW_ONLY, dataclass, field
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from pybullet_hydro.core.arrays import Floats
from pybullet_hydro.core.checks import finite_array, named_options, vector
from pybullet_hydro.core.errors import InputError
from pybullet_hydro.fluids import layout
from pybullet_hydro.fluids.base import CELLS_PER_FEATURE, ROUNDING, Surface, cell_size, describe_extent, keep
from pybullet_hydro.fluids.layout import Fluid


class _Relief(NamedTuple):
    """The fields of a fluid's row that depend on the heights."""

    level: float
    lowest: float
    highest: float
    steepest: float
    feature_length: float


@named_options
@dataclass(frozen=True, eq=False)
class Heightfield(Surface):
    """Heights on a grid, bilinear between its nodes. Outside the grid there is no water.

    Attributes:
        heights: At least 2 x 2 [m]. `heights[i, j]` lies at `origin + spacing * (i, j)`. Read-only: see
            `update`.
        spacing: One number, or one for each horizontal axis [m].
        origin: In the horizontal axes: (x, y), or (z, x) in a Y-up world [m].
    """

    heights: Any = field(repr=False)
    _: KW_ONLY
    spacing: Any
    origin: Any = (0.0, 0.0)
    _revision: int = field(init=False, repr=False, default=0)
    _relief: _Relief = field(init=False, repr=False)

    def __post_init__(self) -> None:
        heights = finite_array("Heightfield: heights", self.heights)
        if heights.ndim != 2 or min(heights.shape) < 2:
            raise InputError(f"Heightfield: heights must be a grid of 2 x 2 or more, not {heights.shape}.")
        spacing = cell_size("Heightfield: spacing", self.spacing, 2)
        keep(self, heights=heights, spacing=spacing, origin=vector("Heightfield: origin", self.origin, 2))
        keep(self, _relief=_measure(heights, spacing))

    def update(self, heights: ArrayLike) -> None:
        """Replace the heights with a copy of these, of the same shape. The next step feels them."""
        fresh = finite_array("Heightfield.update: heights", heights)
        if fresh.shape != self.heights.shape:
            raise InputError(
                f"Heightfield.update: heights must keep their shape, {self.heights.shape}, not take "
                f"{fresh.shape}. For another grid, make a new Heightfield."
            )
        keep(self, heights=fresh, _relief=_measure(fresh, self.spacing), _revision=self._revision + 1)

    def _describe(self, row: Fluid, up: str) -> Floats:
        low, cells = np.array(self.origin), np.array(self.heights.shape) - 1
        describe_extent(row, low, low + cells * self.spacing, cells)
        row["surface"] = layout.HEIGHTS
        return self._describe_relief(row)

    def _describe_relief(self, row: Fluid) -> Floats:
        for name, value in zip(_Relief._fields, self._relief, strict=True):
            row[name] = value
        return self.heights.ravel()


def _measure(heights: Floats, spacing: tuple[float, ...]) -> _Relief:
    lowest, highest = float(heights.min()), float(heights.max())
    slopes, bend = [], 0.0
    for steps, size in zip(
        (heights[1:] - heights[:-1], heights[:, 1:] - heights[:, :-1]), spacing, strict=True
    ):
        least, most = float(steps.min()), float(steps.max())
        slopes.append(max(-least, most) / size)
        bend = max(bend, most - least)
    planar = bend <= ROUNDING * max(-lowest, highest)
    level = min(max(float(heights.sum()) / heights.size, lowest), highest)
    feature_length = math.inf if planar else CELLS_PER_FEATURE * min(spacing)
    return _Relief(level, lowest, highest, math.hypot(*slopes), feature_length)
