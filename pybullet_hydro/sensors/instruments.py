"""`Instruments`: sensors on one body of any script."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pybullet as p

from pybullet_hydro.control.arguments import tracked_body
from pybullet_hydro.control.controller import Controller, world_of
from pybullet_hydro.core.arrays import Floats
from pybullet_hydro.core.checks import named_options, whole_number
from pybullet_hydro.core.errors import HydroError, InputError
from pybullet_hydro.sensors.base import Sensor, SensorBank, checked_sensors
from pybullet_hydro.sensors.motion import Motion
from pybullet_hydro.sensors.rays import Surroundings, bed_of
from pybullet_hydro.sensors.state import ABSENT, GRAVITY


@dataclass(frozen=True, eq=False)
class Reading:
    """Of the base's centre of mass. What no sensor measures is true; the last three are then None.

    Attributes:
        position: In the world [m]. `Gnss` measures x and y, and `DepthSensor` z.
        depth: Under the still level of the body's water [m].
        rotation, heading: Link axes into the world's; the bow from +x toward +y [rad]. From `Imu`.
        angular_velocity: In link axes [rad/s]. From `Imu`.
        acceleration: Since the last reading, in link axes; 9.81 upward at rest [m/s^2]. From `Imu`.
        velocity: Over the ground, in link axes [m/s]. From `Dvl`.
        has_bottom_lock: Whether the `Dvl` has a bottom in range, or needs none.
        altitude, ranges: From `Altimeter` and `RangeFan` [m].
    """

    position: Floats
    depth: float
    rotation: Floats
    heading: float
    angular_velocity: Floats
    acceleration: Floats
    velocity: Floats
    has_bottom_lock: bool | None
    altitude: float | None
    ranges: Floats | None


@named_options
class Instruments:
    """Sensors on a body's base, whose link frame has x forward and z up.

    Args:
        sim: The controller, whose clock they keep.
        body: PyBullet's id.
        sensors: At most one of each kind. For a second fan, make a second `Instruments`.
        seed: The same seed gives the same noise and biases.
    """

    def __init__(self, sim: Controller, body: int, sensors: Iterable[Sensor], *, seed: int = 0) -> None:
        if not isinstance(sim, Controller):
            raise InputError(
                f"Instruments takes the controller that hydro.attach() returned, not {sim!r:.80}."
            )
        if any(water.up != "z" for water in sim.waters):
            raise InputError('Instruments needs a world with z up, and this one\'s water has up="y".')
        self._sim, self._tracked = sim, tracked_body(world_of(sim), body, None)
        self._seed = whole_number("Instruments' seed", seed, 0)
        self._around = Surroundings(sim.client, np.array([body]), np.zeros((1, 3)), np.zeros(1), False)
        self._bank = SensorBank(checked_sensors(sensors), self._around)
        self._motion: Motion
        self._last: Reading | None = None
        self._first_time = self._last_time = 0.0

    def read(self) -> Reading:
        """Return what the sensors tell now. Until the clock moves on, that is the same reading."""
        sim, world, body = self._sim, world_of(self._sim), self._tracked.body
        world.sync_bodies(only=body)
        if world.registry.bodies.get(body) is not self._tracked:
            raise HydroError(f"Body {body}, which these instruments were on, has been removed.")
        if self._last is not None and sim.time == self._last_time:
            return self._last
        if self._last is None or sim.time < self._last_time:
            gravity = -p.getPhysicsEngineParameters(sim.client)["gravityAccelerationZ"]
            self._motion = Motion(sim.client, [body], self._around.origins, gravity)
            self._first_time = self._last_time = sim.time
            self._bank.restart(0, self._seed)
        waters = self._tracked.config.waters or sim.waters
        level = max((float(water._rows["level"][0]) for water in waters), default=0.0)
        self._around.origins[0, 2] = level
        self._around.beds[0] = min(map(bed_of, waters), default=-math.inf) - level
        seconds, self._last_time = sim.time - self._last_time, sim.time
        seen = self._motion.read(None, seconds)
        if self._bank.sensors:
            seen = self._bank.read(seen, slice(None), np.array([sim.time - self._first_time]), seconds)
        self._last = Reading(
            position=seen.position[0] + self._around.origins[0],
            depth=-float(seen.position[0, 2]),
            rotation=seen.rotation[0],
            heading=float(seen.heading[0]),
            angular_velocity=seen.angular_velocity[0],
            acceleration=GRAVITY * seen.load[0],
            velocity=seen.velocity[0],
            has_bottom_lock=None if seen.has_bottom_lock is ABSENT else bool(seen.has_bottom_lock[0]),
            altitude=None if seen.altitude is ABSENT else float(seen.altitude[0]),
            ranges=None if seen.ranges is ABSENT else seen.ranges[0],
        )
        return self._last

    def reset(self, seed: int | None = None) -> None:
        """Start afresh, as after moving the body by hand. A clock that is set back does this too."""
        self._seed = self._seed if seed is None else whole_number("Instruments' seed", seed, 0)
        self._last = None
