"""A flat surface at any tilt."""

import math
from dataclasses import dataclass
from typing import Any

from pybullet_hydro.core.arrays import Floats
from pybullet_hydro.core.checks import named_options, vector
from pybullet_hydro.core.errors import InputError
from pybullet_hydro.fluids import layout
from pybullet_hydro.fluids.axes import to_fluid
from pybullet_hydro.fluids.base import NO_BLOCK, STEEPEST_SURFACE, Surface, keep
from pybullet_hydro.fluids.layout import Fluid


@named_options
@dataclass(frozen=True)
class Plane(Surface):
    """A flat surface through `point`, with `normal` pointing out of the water, both in world axes."""

    point: Any
    normal: Any

    def __post_init__(self) -> None:
        keep(self, point=vector("Plane: point", self.point), normal=vector("Plane: normal", self.normal))
        if not any(self.normal):
            raise InputError("Plane: normal must not be zero. A level surface in a Z-up world has (0, 0, 1).")

    def _describe(self, row: Fluid, up: str) -> Floats:
        point, normal = to_fluid(self.point, up), to_fluid(self.normal, up)
        if normal[2] * STEEPEST_SURFACE <= math.hypot(normal[0], normal[1]):
            raise InputError(
                f"Plane: normal {self.normal} must point up out of the water, toward +{up}. "
                "For a wall, give the Water bounds=; for another vertical axis, up=."
            )
        slope = -normal[:2] / normal[2]
        row["level"] = row["lowest"] = row["highest"] = point[2] - slope @ point[:2]
        if slope.any():
            row["surface"], row["slope"], row["steepest"] = layout.SLOPE, slope, math.hypot(*slope)
            row["lowest"], row["highest"] = -math.inf, math.inf
        return NO_BLOCK
