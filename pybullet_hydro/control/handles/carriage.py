"""The user's handle on a towing carriage."""

from collections.abc import Iterable

import numpy as np
import pybullet as p
from numpy.typing import ArrayLike

from pybullet_hydro.bullet.world.body import TrackedBody
from pybullet_hydro.bullet.world.mounts import world_point
from pybullet_hydro.bullet.world.world import World
from pybullet_hydro.control.handles.mount import Handle, Refresh
from pybullet_hydro.core.arrays import Floats
from pybullet_hydro.core.checks import vector
from pybullet_hydro.core.errors import InputError
from pybullet_hydro.devices.carriage import CarriageSettings
from pybullet_hydro.fluids.axes import to_world

MOTIONS = ("surge", "sway", "heave", "roll", "pitch", "yaw")


class Carriage(Handle):
    """A towing carriage that holds a body. All is in world axes, and about the base's centre of mass."""

    @property
    def force(self) -> Floats:
        """Its mean force on the body in the last step [N], so positive along the tow against a resistance."""
        return self._field("mean_wrench")[:3].copy()

    @property
    def torque(self) -> Floats:
        return self._field("mean_wrench")[3:].copy()

    @property
    def velocity(self) -> Floats:
        """Its velocity [m/s], reached in the next step. A component along a free motion does nothing."""
        return self._field("twist")[:3].copy()

    @velocity.setter
    def velocity(self, value: ArrayLike) -> None:
        self._field("twist")[:3] = vector("velocity", value)

    @property
    def angular_velocity(self) -> Floats:
        return self._field("twist")[3:].copy()

    @angular_velocity.setter
    def angular_velocity(self, value: ArrayLike) -> None:
        self._field("twist")[3:] = vector("angular_velocity", value)

    def release(self) -> None:
        """Let the body go, with the velocity that it has."""
        if self._mounted.is_mounted:
            self._world.mounts.drop([self._mounted])
            self._world.repack(self._mounted.tracked)

    def __setattr__(self, name: str, value: object) -> None:
        if name not in ("velocity", "angular_velocity"):
            raise InputError(f"A carriage has no {name} to set. It has velocity and angular_velocity.")
        super().__setattr__(name, value)

    def __repr__(self) -> str:
        return f"<carriage of body {self.body}>"

    def _field(self, name: str) -> Floats:
        self._require_mounted()
        return self._mounted.tables.row[name][0]


def put_on_carriage(
    world: World, tracked: TrackedBody, free: Iterable[str], velocity: ArrayLike, refresh: Refresh
) -> Carriage:
    is_free, drive = free_motions(free), vector("velocity", velocity)
    world.reread_masses(tracked.body)
    world.pick_up_axis()
    if not tracked.floats_free:
        raise InputError(f"Body {tracked.body} has a fixed base, which no carriage can move. Give it a mass.")
    _start_moving(world, tracked, is_free, drive)
    world.repack(tracked)
    return Carriage(
        world, world.mounts.hold(tracked, CarriageSettings(is_free=is_free, velocity=drive)), refresh
    )


def _start_moving(
    world: World, tracked: TrackedBody, is_free: list[bool], velocity: tuple[float, ...]
) -> None:
    """Give a body a carriage's velocity along the rails that hold it."""
    up, origin = to_world((0.0, 0.0, 1.0), world.up), world_point(tracked, 0, (0.0, 0.0, 0.0))
    bow, side = (world_point(tracked, 0, unit) - origin for unit in np.eye(3)[:2])
    sway = np.cross(up, bow) if abs(up @ bow) < 1.0 - 1e-12 else side
    sway /= np.linalg.norm(sway)
    held = np.array([np.cross(sway, up), sway, up])[np.logical_not(is_free[:3])]
    if np.linalg.norm(held @ velocity) < 1e-9 * np.linalg.norm(velocity):
        raise InputError(f"The velocity {velocity} is along a motion that is free, so it would do nothing.")
    linear, angular = p.getBaseVelocity(tracked.body, world.client)
    change = held.T @ held @ np.subtract(velocity, linear)
    if change.any():
        p.resetBaseVelocity(tracked.body, (linear + change).tolist(), angular, world.client)
        world.start_afresh([tracked])


def free_motions(free: Iterable[str]) -> list[bool]:
    names = [free] if isinstance(free, str) or not isinstance(free, Iterable) else list(free)
    for name in names:
        if not isinstance(name, str) or name not in MOTIONS:
            raise InputError(f"free names motions from {', '.join(MOTIONS)}, not {name!r:.80}.")
    return [motion in names for motion in MOTIONS]
