"""The body that a picture is about: where it is, how large, and in which waters."""

import numpy as np
import pybullet as p

from pybullet_hydro.bullet.world.body import TrackedBody
from pybullet_hydro.bullet.world.world import World
from pybullet_hydro.core.arrays import Floats
from pybullet_hydro.fluids.axes import to_fluid, to_world
from pybullet_hydro.fluids.water import Water
from pybullet_hydro.fluids.waves.waves import Waves

# How far a body moves from the still water level before the camera follows, over the camera's distance.
_HEAVE = 0.15


class Subject:
    """The body with a given id, or else the first free one. With neither, the last centre and size stay.

    Attributes:
        size: The longest side of the body's box, when it was first seen [m].
        center: Its centre of mass, in fluid axes.
    """

    def __init__(self, world: World, body: int | None) -> None:
        self.world, self.body = world, body
        self.tracked: TrackedBody | None = None
        self.size, self.center, self._rise = 1.0, np.zeros(3), 0.0
        self.update()

    def update(self) -> None:
        world, before = self.world, self.tracked
        world.pick_up_axis()
        world.sync_bodies()
        tracked_bodies = world.registry.bodies
        if self.body is None:
            self.tracked = next((each for each in tracked_bodies.values() if each.floats_free), None)
        else:
            self.tracked = tracked_bodies.get(self.body)
        if self.tracked is None:
            return
        center = to_fluid(center_of_mass(self.tracked), world.up)
        if np.isfinite(center).all():
            self.center = center
            if self.tracked is not before:
                low, high = to_fluid(bounding_box(self.tracked), world.up)
                self.size, self._rise = float((high - low).max()) or 1.0, 0.5 * (low + high)[2] - center[2]

    def waters(self) -> tuple[tuple[Water, ...], float]:
        """Return the waters that act on the body, and the time on their clock [s]."""
        return waters_of(self.world, self.tracked)

    def target(self, distance: float) -> Floats:
        """Return the point for a camera to aim at, in fluid axes.

        Near the surface the point keeps to the still water level, so that the body's heave can be seen.
        """
        (waters, time), target = self.waters(), self.center.copy()
        heights = [(water, float(water.height(to_world(target, water.up), time))) for water in waters]
        levels = [w.surface.level if isinstance(w.surface, Waves) else h for w, h in heights if h > -np.inf]
        if levels:
            offset = target[2] - max(levels)
            share = min(abs(offset) / (3.0 * _HEAVE * distance), 1.0)
            target[2] -= offset * (1.0 - share * share * (3.0 - 2.0 * share))
        target[2] += self._rise
        return target


def waters_of(world: World, tracked: TrackedBody | None) -> tuple[tuple[Water, ...], float]:
    if tracked is None or tracked.config.waters is None or tracked.tables is None:
        return world.waters, float(world.clock["time"][0])
    return tracked.config.waters, float(tracked.tables.row["own_time"][0])


def center_of_mass(tracked: TrackedBody) -> Floats:
    body, client = tracked.body, tracked.client
    centers = [p.getBasePositionAndOrientation(body, client)[0]]
    centers += [p.getLinkState(body, link - 1, 0, 0, client)[0] for link in tracked.links[1:]]
    masses = [mass for mass, _ in tracked.tree.masses]
    return np.average(centers, axis=0, weights=masses if any(masses) else None)


def bounding_box(tracked: TrackedBody) -> Floats:
    corners = np.vstack([p.getAABB(tracked.body, link - 1, tracked.client) for link in tracked.links])
    return np.array([corners.min(axis=0), corners.max(axis=0)])
