"""The body that a picture is about: where it is, how large, and in which waters."""

import numpy as np
import pybullet as p

from pybullet_hydro.bullet.world.body import Floater
from pybullet_hydro.bullet.world.world import World
from pybullet_hydro.core.arrays import Floats
from pybullet_hydro.fluids.axes import to_fluid, to_world
from pybullet_hydro.fluids.water import Water
from pybullet_hydro.fluids.waves.waves import Waves

_HEAVE = 0.15  # Of the camera's distance: a body moves this far from the still level before the camera does.


class Subject:
    """The body with a given id, or else the first free one. With neither, it stays where it last was.

    Attributes:
        size: The longest side of the body's box, when it was first seen [m].
        center: Its centre of mass, in fluid axes.
    """

    def __init__(self, world: World, body: int | None) -> None:
        self.world, self.body = world, body
        self.floater: Floater | None = None
        self.size, self.center, self._rise = 1.0, np.zeros(3), 0.0
        self.update()

    def update(self) -> None:
        world, before = self.world, self.floater
        world.pick_up_axis()
        world.take_census()
        floaters = world.census.floaters
        if self.body is None:
            self.floater = next((each for each in floaters.values() if each.floats_free), None)
        else:
            self.floater = floaters.get(self.body)
        if self.floater is None:
            return
        center = to_fluid(center_of_mass(self.floater), world.up)
        if np.isfinite(center).all():
            self.center = center
            if self.floater is not before:
                low, high = to_fluid(bounding_box(self.floater), world.up)
                self.size, self._rise = float((high - low).max()) or 1.0, 0.5 * (low + high)[2] - center[2]

    def waters(self) -> tuple[tuple[Water, ...], float]:
        """Return the waters that it feels, and their time."""
        return waters_of(self.world, self.floater)

    def target(self, distance: float) -> Floats:
        """Return the point for a camera to aim at, in fluid axes. It does not bob, so that the body can."""
        (waters, time), target = self.waters(), self.center.copy()
        heights = [(water, float(water.height(to_world(target, water.up), time))) for water in waters]
        levels = [w.surface.level if isinstance(w.surface, Waves) else h for w, h in heights if h > -np.inf]
        if levels:
            offset = target[2] - max(levels)
            share = min(abs(offset) / (3.0 * _HEAVE * distance), 1.0)
            target[2] -= offset * (1.0 - share * share * (3.0 - 2.0 * share))
        target[2] += self._rise
        return target


def waters_of(world: World, floater: Floater | None) -> tuple[tuple[Water, ...], float]:
    if floater is None or floater.choices.waters is None or floater.tables is None:
        return world.waters, float(world.clock["time"][0])
    return floater.choices.waters, float(floater.tables.row["own_time"][0])


def center_of_mass(floater: Floater) -> Floats:
    body, client = floater.body, floater.client
    centers = [p.getBasePositionAndOrientation(body, client)[0]]
    centers += [p.getLinkState(body, link - 1, 0, 0, client)[0] for link in floater.links[1:]]
    masses = [mass for mass, _ in floater.tree.masses]
    return np.average(centers, axis=0, weights=masses if any(masses) else None)


def bounding_box(floater: Floater) -> Floats:
    corners = np.vstack([p.getAABB(floater.body, link - 1, floater.client) for link in floater.links])
    return np.array([corners.min(axis=0), corners.max(axis=0)])
