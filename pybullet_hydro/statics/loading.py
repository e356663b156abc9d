"""Check a user's hull and its loading, and put it in the water."""

import os
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from pybullet_hydro.core.arrays import Floats
from pybullet_hydro.core.checks import finite, positive, vector
from pybullet_hydro.core.errors import InputError, warn
from pybullet_hydro.geometry.hull import HullLike, as_hull
from pybullet_hydro.statics.attitude import heel_and_trim
from pybullet_hydro.statics.equilibrium import Afloat, settle
from pybullet_hydro.statics.immersion import Slicer
from pybullet_hydro.statics.own_axes import about_z, chosen_turn, turned
from pybullet_hydro.statics.plausibility import mass_problem, must_sink

_LONGEST_HULL = 1000.0  # Metres; the longest vessel ever built is under half of this.
_AWASH = 1e-9  # Of the hull's size: a rim level with the water is still dry.


@dataclass(frozen=True)
class Loading:
    """A hull and its centre of mass, both turned about z by `turn` [rad], in water of a known density."""

    name: str
    slicer: Slicer
    center_of_mass: Floats
    density: float
    turn: float

    def volume_for(self, mass: float) -> float:
        """Return the volume that carries `mass`. Raise if it must sink; warn if it is absurdly light."""
        capacity = self.slicer.solid.volume
        if problem := mass_problem(self.name, mass, capacity, self.slicer.size, self.density):
            if must_sink(mass, capacity, self.density):
                raise InputError(problem)
            warn(problem)
        return min(mass / self.density, capacity)

    def floating(self, mass: float) -> Afloat:
        state = settle(self.slicer, self.volume_for(mass), self.center_of_mass)
        if is_swamped(state):
            heel, trim = np.degrees(heel_and_trim(state.immersion.rotation))
            raise InputError(
                f"{self.name} would be swamped: with {mass:.6g} kg it lies at {heel:.1f} degrees of heel and "
                f"{trim:.1f} of trim, its rim {-state.rim_height:.3g} m under water. "
                "Lighten it, or lower and centre its center_of_mass."
            )
        return replace(state, turn=self.turn)

    def upright(self, waterline: float) -> Afloat:
        solid = self.slicer.solid
        immersion = self.slicer.at_level(np.eye(3), waterline - solid.centroid[2])
        low, high = solid.vertices[:, 2].min(), solid.vertices[:, 2].max()
        if waterline <= low or immersion.volume <= 0.0:
            raise InputError(
                f"{self.name} is clear of the water at waterline {waterline:g}. The waterline is a z in the "
                f"mesh's frame, where the hull runs from {low:.6g} to {high:.6g}."
            )
        state = Afloat(self.slicer, immersion, self.center_of_mass, self.turn)
        if is_swamped(state):
            raise InputError(
                f"{self.name} would be swamped at waterline {waterline:g}, since its rim comes down to "
                f"z = {waterline + state.rim_height:.6g}. Choose a waterline below that."
            )
        if self.slicer.size > _LONGEST_HULL:
            warn(
                f"{self.name} is {self.slicer.size:.4g} m long, far longer than any ship. "
                "Its mesh is probably in millimetres; if so, scale it by 0.001."
            )
        return state


def is_swamped(state: Afloat) -> bool:
    return state.rim_height < -_AWASH * state.slicer.size


def load(hull: HullLike, center_of_mass: ArrayLike | None, density: float, turn: float | None) -> Loading:
    """Check the arguments, then read the hull, unreduced. The default centre of mass is its centroid."""
    density = positive("density", density)
    center = None if center_of_mass is None else np.array(vector("center_of_mass", center_of_mass))
    solid = as_hull(hull, max_triangles=None)._solid
    name = f'"{os.fspath(hull)}"' if isinstance(hull, str | os.PathLike) else "The hull"
    turn = chosen_turn(solid, turn)
    solid = turned(solid, turn)
    center = solid.centroid if center is None else about_z(turn) @ center
    return Loading(name, Slicer(solid), center, density, turn)


def put_afloat(
    hull: HullLike,
    *,
    waterline: float | None,
    mass: float | None,
    center_of_mass: ArrayLike | None,
    density: float,
    turn: float | None = 0.0,
) -> Afloat:
    """Return the hull upright at `waterline`, or in stable equilibrium with `mass`: one of the two."""
    if waterline is not None and mass is None:
        waterline = finite("waterline", waterline)
        return load(hull, center_of_mass, density, turn).upright(waterline)
    if mass is not None and waterline is None:
        mass = positive("mass", mass)
        return load(hull, center_of_mass, density, turn).floating(mass)
    raise InputError(
        "Give either mass (to find how the hull floats) or waterline (to hold it upright at that z), "
        + ("since neither has a default." if mass is None else "not both.")
    )
