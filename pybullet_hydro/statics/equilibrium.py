"""Let a floating solid roll downhill to the nearest attitude of least potential energy.

At constant displacement the energy, per unit weight, is the height of the centre of mass over the centre of
buoyancy. Its slopes in heel and trim are the righting arms, and its curvatures the metacentric heights.
"""

import math
from dataclasses import dataclass

import numpy as np

from pybullet_hydro.core.arrays import Floats
from pybullet_hydro.statics.attitude import heel_and_trim, rotation_for
from pybullet_hydro.statics.immersion import Immersion, Slicer

_LONGEST_STEP = math.radians(3.0)  # Short, so as not to hop over a narrow range of stability.
_MOST_STEPS = 500
# The next three are shares of the hull's size.
_BALANCED = 1e-7  # A smaller arm or metacentric height is the rounding of a single-precision file.
_ENERGY_NOISE = 1e-13
_HEEL_FIRST = 1e-6  # Where heel and trim are equally unstable, heel goes first.


@dataclass(frozen=True)
class Afloat:
    """A hull with its centre of mass, held at some attitude in the water."""

    slicer: Slicer
    immersion: Immersion
    center_of_mass: Floats  # In the solid's frame.
    turn: float = 0.0  # About z, from the mesh's frame to the solid's [rad].

    @property
    def energy(self) -> float:
        return float(self._offset[2])

    @property
    def arms(self) -> Floats:
        """The levers that oppose a positive turn about level x and y [m]."""
        x, y, _ = self._offset
        return np.array([y, -x])

    @property
    def metacentric_heights(self) -> Floats:
        """The arms' rates of change with those two turns, (2, 2) [m]."""
        (xx, xy), (_, yy) = self.immersion.waterplane_moments / self.immersion.volume
        return np.array([[yy, -xy], [-xy, xx]]) - self.energy * np.eye(2)

    @property
    def rim_height(self) -> float:
        """How far an open boat's rim is above the water at its lowest [m]; infinite for a closed hull."""
        opening = self.slicer.solid.opening
        if opening is None or not len(opening.rim):
            return math.inf
        return float(self.slicer.to_level(self.immersion, opening.rim)[:, 2].min() - self.immersion.level)

    @property
    def _offset(self) -> Floats:
        return self.slicer.to_level(self.immersion, self.center_of_mass) - self.immersion.center_of_buoyancy


def settle(slicer: Slicer, volume: float, center_of_mass: Floats, *, heel: float | None = None) -> Afloat:
    """Return the stable equilibrium reached from upright; or, held at a `heel`, the balance in trim."""
    state = Afloat(slicer, slicer.at_volume(rotation_for(heel or 0.0, 0.0), volume), center_of_mass)
    free = np.eye(2) if heel is None else np.eye(2)[1:]
    for _ in range(_MOST_STEPS):
        lower = _descend(state, volume, free)
        if lower is None:
            break
        state = lower
    if heel is not None:
        return state
    without_yaw = rotation_for(*heel_and_trim(state.immersion.rotation))
    return Afloat(slicer, slicer.at_volume(without_yaw, volume, state.immersion), center_of_mass)


def _descend(state: Afloat, volume: float, free: Floats) -> Afloat | None:
    """Return a state of less energy, turned about the `free` axes only; None at the bottom."""
    step, noise = _downhill_step(state, free), _ENERGY_NOISE * state.slicer.size
    while np.abs(step).max() > 1e-10:
        rotation = rotation_for(*step) @ state.immersion.rotation
        trial = Afloat(
            state.slicer, state.slicer.at_volume(rotation, volume, state.immersion), state.center_of_mass
        )
        # Near the bottom the energy's change is lost in rounding, but the arms' is not.
        closer = np.linalg.norm(free @ trial.arms) < 0.5 * np.linalg.norm(free @ state.arms)
        if trial.energy < state.energy + (noise if closer else -noise):
            return trial
        step = 0.5 * step
    return None


def _downhill_step(state: Afloat, free: Floats) -> Floats:
    """Return Newton's step along the stable directions, and a full one down the most unstable."""
    size = state.slicer.size
    heights = state.metacentric_heights - np.diag([_HEEL_FIRST * size, 0.0])
    curvatures, directions = np.linalg.eigh(free @ heights @ free.T)
    directions = directions.T @ free
    slopes, balanced = directions @ state.arms, _BALANCED * size
    steps = np.clip(-slopes / np.maximum(curvatures, balanced), -_LONGEST_STEP, _LONGEST_STEP)
    poised = (curvatures < balanced) & (np.abs(slopes) < balanced)
    steps[poised] = 0.0
    if len(free) == 2 and poised[0] and curvatures[0] < -2.0 * _HEEL_FIRST * size:
        heel, trim = directions[0]
        steps[0] = math.copysign(_LONGEST_STEP, heel if abs(heel) > 1e-3 else trim)
    return steps @ directions
