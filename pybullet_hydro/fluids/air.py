"""The air above the water, and its wind."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from pybullet_hydro.core.arrays import Floats
from pybullet_hydro.core.checks import at_least, finite, named_options, positive, vector, whole_number
from pybullet_hydro.core.compiler.records import Table
from pybullet_hydro.core.errors import InputError
from pybullet_hydro.core.simd.lanes import LANES
from pybullet_hydro.fluids import layout
from pybullet_hydro.fluids.axes import checked_up, to_fluid, to_world
from pybullet_hydro.fluids.base import NO_BLOCK, blank_row, keep
from pybullet_hydro.fluids.layout import Fluid
from pybullet_hydro.fluids.query import Query

_GUST_GROUPS = 4  # Of eight sines, half along the wind and half across it.
_ACROSS = 0.8  # The usual ratio of the deviation across the wind to that along it, near the ground.
_GUST_RANGE = 0.97  # Of Kaimal's variance. The rest is faster than 30 cycles in a gust time.


@named_options
@dataclass(frozen=True, kw_only=True)
class Air:
    """The gas that fills all that no water fills. With only a `wind`, that wind is uniform and steady.

    Attributes:
        density: [kg/m^3]. By default, like the viscosity, the standard atmosphere's at sea level.
        wind: The mean velocity in world axes [m/s]; with a `roughness`, that at `reference_height`.
        kinematic_viscosity: [m^2/s].
        roughness: The roughness length z0 [m], about 0.0002 on the open sea. With it the wind grows with
            the height z above `level` as ln(1 + z / z0).
        reference_height: Above `level` [m]. Forecasts use 10.
        level: Where a wind with a `roughness` falls to nothing: the water's still level [m].
        gustiness: The standard deviation of the speed over its mean, about 0.1 at sea.
        gust_time: The integral time scale of the gusts [s]: by default, eddies of 100 m passing at 10 m/s.
        seed: The same seed gives the same gusts.
    """

    density: float = 1.225
    wind: Any = (0.0, 0.0, 0.0)
    kinematic_viscosity: float = 1.46e-5
    roughness: float | None = None
    reference_height: float = 10.0
    level: float = 0.0
    gustiness: float = 0.0
    gust_time: float = 10.0
    seed: int = 0

    def __post_init__(self) -> None:
        for name in ("density", "kinematic_viscosity", "reference_height", "gust_time"):
            keep(self, **{name: positive(f"Air: {name}", getattr(self, name))})
        keep(
            self,
            wind=vector("Air: wind", self.wind),
            roughness=None if self.roughness is None else positive("Air: roughness", self.roughness),
            level=finite("Air: level", self.level),
            gustiness=at_least("Air: gustiness", self.gustiness, 0.0),
            seed=whole_number("Air: seed", self.seed, 0),
        )
        if self.gustiness > 1.0:
            raise InputError(
                f"Air: gustiness is a share of the mean wind, at most 1 and about 0.1 at sea, "
                f"not {self.gustiness:g}."
            )
        if self.roughness is None and (self.reference_height, self.level) != (
            Air.reference_height,
            Air.level,
        ):
            raise InputError(
                "Air: reference_height and level place the wind's profile, and without a roughness there is "
                "none. Add roughness=0.0002 for the open sea, or leave them out."
            )

    def velocity(self, points: ArrayLike, time: ArrayLike = 0.0, *, up: str = "z") -> Floats:
        """Return the wind at `points` (..., 3), whether or not water is there, in a world with this `up`."""
        query = Query("Air.velocity", self._packed(checked_up("Air.velocity: up", up)), points, time, up)
        return to_world(query.velocities(), up).reshape(*query.shape, 3)

    def _packed(self, up: str) -> tuple[Table[Fluid], Floats]:
        """Return this air's own one-row table and pool."""
        rows, wind = blank_row(self.density, self.kinematic_viscosity), to_fluid(self.wind, up)
        row = rows[0]
        row["surface"], row["lowest"], row["highest"] = layout.NO_SURFACE, math.inf, math.inf
        if not wind.any() or (self.roughness is None and self.gustiness == 0.0):
            row["current"] = wind
            return rows, NO_BLOCK.copy()
        row["flow"], header = layout.WIND, np.zeros(layout.WIND_SIZE)
        header[layout.WIND_MEAN : layout.WIND_MEAN + 3] = wind
        header[layout.WIND_ACROSS : layout.WIND_ACROSS + 2] = -wind[1], wind[0]
        header[layout.WIND_GROUPS] = len(self._gusts)
        if self.roughness is not None:
            header[layout.WIND_LEVEL], header[layout.WIND_PER_ROUGHNESS] = self.level, 1.0 / self.roughness
            header[layout.WIND_SCALE] = 1.0 / math.log1p(self.reference_height / self.roughness)
        return rows, np.append(header, self._gusts)

    @cached_property
    def _gusts(self) -> Floats:
        """Sines of equal variance from Kaimal's spectrum, 4 T / (1 + 6 f T)^(5/3), as shares of the mean."""
        if self.gustiness == 0.0:
            return NO_BLOCK
        random, shape = np.random.default_rng(self.seed), (_GUST_GROUPS, LANES)
        count = _GUST_GROUPS * LANES
        order = np.arange(count).reshape(shape)
        below = _GUST_RANGE * (order + random.uniform(0.2, 0.8, shape)) / count
        amplitude, along = 2.0 * self.gustiness / math.sqrt(count), order % 2 == 0
        gusts = np.empty((_GUST_GROUPS, layout.GUST_ROWS, LANES))
        gusts[:, layout.GUST_HERTZ] = ((1.0 - below) ** -1.5 - 1.0) / (6.0 * self.gust_time)
        gusts[:, layout.GUST_TURNS] = random.random(shape)
        gusts[:, layout.GUST_ALONG] = amplitude * along
        gusts[:, layout.GUST_ACROSS] = _ACROSS * amplitude * ~along
        return gusts
