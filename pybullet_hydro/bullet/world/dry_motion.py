"""Infers PyBullet's built-in damping, which cannot be read, from a few steps of a body's free flight."""

import itertools
import math
from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from pybullet_hydro.core.arrays import Floats
from pybullet_hydro.core.vectors import get4, rotation_of

_STEPS = 4  # A body at rest shows nothing in its first step, and two more must agree.
_SLOWEST = 1e-4  # Below this [m/s or rad/s], rounding hides the damping.
_AGREEMENT = 1e-6
_DIGITS = 7  # Rounding gives back the very number that the user wrote.


@dataclass
class Flight:
    """A body's readings before each of some steps in a row, a link to a row, and what else moved it."""

    masses: Floats
    inertias: Floats
    is_rigid: bool
    gravity: Floats
    step: float
    substeps: int
    readings: list[Floats] = field(default_factory=list)

    @property
    def is_complete(self) -> bool:
        return len(self.readings) >= _STEPS

    def damping(self) -> tuple[float | None, float | None]:
        """Return the linear and the angular damping; None for one that the motion does not show."""
        pairs = list(itertools.pairwise(self.readings))[-2:]
        # A body that is carried along at a steady speed would pass for one at its terminal speed.
        if len(pairs) < 2 or any(np.abs(new - old)[0, 7:10].max() < 1e-9 for old, new in pairs):
            return None, None
        with np.errstate(all="ignore"):
            linear = _agreed([self._linear(*pair) for pair in pairs])
            # Without that, something else acts on the body, and may turn it too.
            return linear, None if linear is None else _agreed([self._angular(*pair) for pair in pairs])

    def _linear(self, old: Floats, new: Floats) -> float:
        """Along the whole body's momentum, in which the joints' forces cancel."""
        weights = np.outer(self.masses, self.masses @ old[:, 7:10])
        return self._fitted(old[:, 7:10], new[:, 7:10], weights, self.gravity)

    def _angular(self, old: Floats, new: Floats) -> float:
        """Along each link's angular momentum, to which the gyroscopic acceleration is normal."""
        turns = np.array([rotation_of(get4(link[3:7])) for link in old], float).reshape(-1, 3, 3)
        links = zip(turns, self.inertias, old[:, 10:], strict=True)
        weights = np.array([turn @ (inertia * (spin @ turn)) for turn, inertia, spin in links])
        return self._fitted(old[:, 10:], new[:, 10:], weights, np.zeros(3))

    def _fitted(self, old: Floats, new: Floats, weights: Floats, gravity: Floats) -> float:
        if np.abs(old).max() < _SLOWEST:
            return math.nan
        return _root(lambda damping: np.sum(weights * (self._stepped(old, damping, gravity) - new)))

    def _stepped(self, velocity: Floats, damping: float, gravity: Floats) -> Floats:
        step = self.step / self.substeps
        for _ in range(self.substeps):
            if self.is_rigid:
                kept = np.power(1.0 - damping, step)
            else:
                kept = 1.0 - step * damping * (1.0 + np.linalg.norm(velocity, axis=1, keepdims=True))
            velocity = kept * velocity + step * gravity
        return velocity


def _root(miss: Callable[[float], np.floating]) -> float:
    """By secants. It starts high, as a rigid body's law has no value beyond 1 and steepens toward it."""
    first, second = 0.999, 0.99
    before, now = miss(first), miss(second)
    for _ in range(30):
        if now == before or not abs(second - first) > 1e-11:
            return second if now != before or abs(second - first) < _AGREEMENT else math.nan
        first, second = second, float(second - now * (second - first) / (now - before))
        before, now = now, miss(second)
    return math.nan


def _agreed(estimates: list[float]) -> float | None:
    """A contact or a push gives another estimate in each step, as the speed changes."""
    first, second = estimates
    if abs(first - second) < _AGREEMENT and second > -_AGREEMENT:
        return max(round(second, _DIGITS), 0.0)
    return None
