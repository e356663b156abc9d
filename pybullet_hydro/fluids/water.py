"""A body of liquid: its surface, its current and its extent."""

import numbers
from dataclasses import KW_ONLY, dataclass, field
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from pybullet_hydro.core.arrays import Floats
from pybullet_hydro.core.checks import finite, named_options, positive, vector
from pybullet_hydro.core.compiler.records import Table
from pybullet_hydro.core.errors import InputError
from pybullet_hydro.fluids import layout
from pybullet_hydro.fluids.air import Air
from pybullet_hydro.fluids.axes import checked_up, to_fluid, to_world
from pybullet_hydro.fluids.base import NO_BLOCK, Current, Surface, blank_row, keep
from pybullet_hydro.fluids.currents import CurrentFunction, call_current
from pybullet_hydro.fluids.heightfield import Heightfield
from pybullet_hydro.fluids.layout import Fluid
from pybullet_hydro.fluids.query import Query
from pybullet_hydro.fluids.waves.waves import Waves

_ON_SURFACE = 1e-6  # A point this little above the surface [m] was meant to lie on it.


@named_options
@dataclass(frozen=True)
class Water:
    """A liquid. Where two overlap, the denser fills the overlap.

    Attributes:
        surface: A level [m], `Waves`, a `Plane`, a `Heightfield` or a `MeshSurface`.
        density: [kg/m^3]. Fresh water's by default; the sea's is about 1025.
        kinematic_viscosity: [m^2/s]. Water's at 20 C by default.
        current: A velocity in world axes [m/s], a `CurrentProfile`, a `CurrentGrid`, or a function
            `(points, time) -> velocities` on arrays of shape (n, 3).
        bounds: The box `(low, high)` that holds the water, in world axes [m]. Sides may be infinite.
        up: The world's vertical axis, "z" or "y".
    """

    surface: Any = 0.0
    _: KW_ONLY
    density: float = 1000.0
    kinematic_viscosity: float = 1e-6
    current: Any = (0.0, 0.0, 0.0)
    bounds: Any = None
    up: str = "z"
    _rows: Table = field(init=False, repr=False, compare=False)
    _data: Floats = field(init=False, repr=False, compare=False)
    _revision: int = field(init=False, repr=False, compare=False)

    def __post_init__(self) -> None:
        keep(
            self,
            surface=_checked_surface(self.surface),
            density=positive("Water: density", self.density),
            kinematic_viscosity=positive("Water: kinematic_viscosity", self.kinematic_viscosity),
            current=_checked_current(self.current),
            bounds=None if self.bounds is None else _checked_bounds(self.bounds),
            up=checked_up("Water: up", self.up),
        )
        rows = blank_row(self.density, self.kinematic_viscosity)
        surface, flow = self._describe_surface(rows[0]), self._describe_flow(rows[0])
        rows["flow_start"] = surface.size
        if self.bounds is not None:
            self._describe_bounds(rows[0])
        # Not through `keep`: these two stay writable, to follow a heightfield.
        vars(self).update(_rows=rows, _data=np.concatenate([surface, flow]), _revision=revision(self))

    def height(self, points: ArrayLike, time: ArrayLike = 0.0) -> Floats:
        """Return the height of the surface over or under `points` (..., 3); -inf where there is no water.

        `time` [s] is one number, or an array that broadcasts against the points.
        """
        query = Query("Water.height", self._packed(self.up), points, time, self.up)
        return self._bounded_heights(query).reshape(query.shape)[()]

    def velocity(self, points: ArrayLike, time: ArrayLike = 0.0) -> Floats:
        """Return the velocity of waves and current at `points` (..., 3); zero where there is no water.

        A point above a trough of `Waves`, but not above their still level, gets the surface's velocity.
        """
        rows, data = self._packed(self.up)
        if callable(self.current):  # Called below, at the very points.
            rows = rows.copy()
            rows["flow"] = layout.UNIFORM
        query = Query("Water.velocity", (rows, data), points, time, self.up)
        row, top, z = rows[0], self._bounded_heights(query), query.points[:, 2]
        if row["surface"] == layout.WAVES:
            top = np.where(top > -np.inf, np.maximum(top, min(row["level"], row["high"][2])), top)
        wet = (z <= top + _ON_SURFACE) & (z >= row["low"][2])
        velocities = np.where(wet[:, None], query.velocities(), 0.0)
        if callable(self.current):
            for moment in np.unique(query.times[wet]).tolist():
                now = wet & (query.times == moment)
                velocities[now] += call_current(self.current, query.points[now], moment, self.up)
        return to_world(velocities, self.up).reshape(*query.shape, 3)

    def _bounded_heights(self, query: Query) -> Floats:
        heights = query.heights()
        if self.bounds is None:
            return heights
        (low, high), plan = to_fluid(self.bounds, self.up), query.points[:, :2]
        inside = ((plan >= low[:2]) & (plan <= high[:2])).all(axis=1) & (heights >= low[2])
        return np.where(inside, np.minimum(heights, high[2]), -np.inf)

    def _box(self) -> tuple[Floats, Floats]:
        """Return the corners of a box that holds all the water, in fluid axes."""
        row = self._packed(self.up)[0][0]
        return row["low"], np.minimum(row["high"], (np.inf, np.inf, row["highest"]))

    def _packed(self, up: str) -> tuple[Table[Fluid], Floats]:
        """Return this water's own one-row table and pool, up to date."""
        if up != self.up:
            raise InputError(
                f'A Water with up="{self.up}" is in a world whose up is {up}. Give it up="{up}".'
            )
        if self._revision != revision(self):
            refresh(self, self._rows[0], self._data)
            keep(self, _revision=revision(self))
        return self._rows, self._data

    def _describe_surface(self, row: Fluid) -> Floats:
        if isinstance(self.surface, Surface):
            return self.surface._describe(row, self.up)
        row["level"] = row["lowest"] = row["highest"] = self.surface
        return NO_BLOCK

    def _describe_flow(self, row: Fluid) -> Floats:
        if isinstance(self.current, Current):
            row["feature_length"] = min(row["feature_length"], self.current._feature_length)
            return self.current._describe(row, self.up)
        if callable(self.current):
            row["flow"] = layout.FUNCTION
        else:
            row["current"] = to_fluid(self.current, self.up)
        return NO_BLOCK

    def _describe_bounds(self, row: Fluid) -> None:
        low, high = to_fluid(self.bounds, self.up)
        row["low"], row["high"] = np.maximum(row["low"], low), np.minimum(row["high"], high)
        if (row["low"] >= row["high"]).any():
            raise InputError(
                f"Water: bounds {self.bounds} lie beside the surface, so hold no water. Move one."
            )
        if row["highest"] <= low[2] and row["surface"] != layout.HEIGHTS:  # A heightfield may yet rise.
            raise InputError(
                f"Water: the surface, at {row['highest']:g} m, is not above the floor of its bounds, at "
                f"{low[2]:g} m, so they hold no water. Give a higher level, as in Water(level, bounds=...)."
            )


def revision(fluid: Water | Air) -> int:
    """Return a number that changes whenever the fluid's heightfield is updated."""
    surface = getattr(fluid, "surface", None)
    return surface._revision if isinstance(surface, Heightfield) else 0


def refresh(fluid: Water | Air, row: Fluid, data: Floats) -> None:
    """Rewrite a packed heightfield in place, with the row's level, height bounds and feature length."""
    if isinstance(fluid, Water) and isinstance(fluid.surface, Heightfield):
        heights, start = fluid.surface._describe_relief(row), row["surface_start"]
        data[start : start + heights.size] = heights
        if isinstance(fluid.current, Current):
            row["feature_length"] = min(row["feature_length"], fluid.current._feature_length)


def wave_gravity(water: Water) -> float | None:
    """Return the gravity that the water's waves assume, or None if it has none."""
    return water.surface.gravity if isinstance(water.surface, Waves) else None


def _checked_surface(surface: float | Surface) -> float | Surface:
    if isinstance(surface, Surface):
        return surface
    if isinstance(surface, numbers.Real) or getattr(surface, "ndim", None) == 0:
        return finite("Water: surface", surface)
    raise InputError(
        "Water: surface must be a level, Waves, a Plane, a Heightfield or a MeshSurface, "
        f"not {surface!r:.80}."
    )


def _checked_current(
    current: ArrayLike | Current | CurrentFunction,
) -> tuple[float, ...] | Current | CurrentFunction:
    if isinstance(current, Current) or callable(current):
        return current
    return vector("Water: current, unless a CurrentProfile, a CurrentGrid or a function,", current)


def _checked_bounds(bounds: ArrayLike) -> tuple[tuple[float, ...], ...]:
    try:
        box = np.array(bounds, np.float64)
    except (TypeError, ValueError):
        box = np.zeros(())
    if box.shape != (2, 3) or not (box[0] < box[1]).all():
        raise InputError(
            "Water: bounds must be two corners, (low, high), of three numbers each, with low less than high "
            f"on every axis, not {bounds!r:.80}."
        )
    return tuple(map(tuple, box.tolist()))
