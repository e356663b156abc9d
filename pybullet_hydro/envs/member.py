"""One vehicle of a fleet, and how it begins an episode."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pybullet as p

import pybullet_hydro as hydro
from pybullet_hydro.core.arrays import Floats, Ints
from pybullet_hydro.core.checks import finite, vector
from pybullet_hydro.core.errors import InputError
from pybullet_hydro.envs.conditions import with_drag
from pybullet_hydro.envs.task import Start
from pybullet_hydro.vehicles import Vehicle

Launch = Callable[[hydro.Controller], Vehicle]


@dataclass(frozen=True, eq=False)
class Episode:
    """What was drawn. `mass`, `drag` and `thrust` are factors; the last has one for each action."""

    water: hydro.Water
    air: hydro.Air | None
    start: Start
    goal: Floats
    mass: float
    drag: float
    thrust: Floats


def launched(launch: Launch, sim: hydro.Controller) -> Vehicle:
    """Return a new vehicle that touches nothing."""
    bodies, vehicle = p.getNumBodies(sim.client), launch(sim)
    if not isinstance(vehicle, Vehicle) or vehicle.sim is not sim:
        raise InputError(
            f"The vehicle function must return Vehicle(sim, body) for the sim that it is given, not "
            f"{vehicle!r:.80}."
        )
    if p.getNumBodies(sim.client) != bodies + 1:
        raise InputError("The vehicle function must make just one body, with physicsClientId=sim.client.")
    if not vehicle.action_names:
        raise InputError("The vehicle has nothing to command. Mount thrusters before making its Vehicle.")
    if p.getDynamicsInfo(vehicle.body, -1, sim.client)[0] == 0.0:
        raise InputError("The vehicle has a fixed base, so it cannot move. Give its base a mass.")
    for link in range(-1, p.getNumJoints(vehicle.body, sim.client)):
        p.setCollisionFilterGroupMask(vehicle.body, link, 0, 0, sim.client)
    return vehicle


class Member:
    """It remembers how its vehicle was launched, and goes back to that for each episode.

    Attributes:
        from_link: Turns the base's link axes into those of its centre of mass.
        is_thrust: For each action, whether `Variation.thrust` applies.
    """

    def __init__(self, vehicle: Vehicle) -> None:
        self.vehicle, body, client = vehicle, vehicle.body, vehicle.sim.client
        self.episode: Episode
        joints = range(p.getNumJoints(body, client))
        self._dynamics = [p.getDynamicsInfo(body, link, client) for link in (-1, *joints)]
        movable = [joint for joint in joints if p.getJointInfo(body, joint, client)[2] != p.JOINT_FIXED]
        self._joints = {joint: p.getJointStateMultiDof(body, joint, client)[:2] for joint in movable}
        self._settings = {k: v for k, v in vehicle.settings.items() if k not in ("mesh", "waters", "air")}
        self._forces = tuple(self._settings.pop("forces", hydro.DEFAULT_FORCES))
        (_, _, self._z), self._orientation = p.getBasePositionAndOrientation(body, client)
        self._heading = vehicle.heading
        self.from_link = np.reshape(p.getMatrixFromQuaternion(self._dynamics[0][4]), (3, 3)).T
        pushers = {each.name for each in vehicle.actuators if "thrust" in each.units}
        self.is_thrust = np.array([name in pushers for name in vehicle.action_names])
        # In the water it has none, and out of it PyBullet's would pass for the drag of air.
        p.changeDynamics(body, -1, linearDamping=0.0, angularDamping=0.0, physicsClientId=client)

    def require_known_settings(self) -> None:
        """Each episode adds the body anew, and would silently drop what only `sim.add` had been told."""
        sim, body = self.vehicle.sim, self.vehicle.body
        before = sim.report(body)
        sim.add(body, forces=self._forces, **self._settings)
        after = sim.report(body)
        if list(before.components) != list(after.components) or not math.isclose(before.volume, after.volume):
            raise InputError(
                "The vehicle function gives sim.add settings that its Vehicle lacks. Pass the same to both: "
                "sim.add(body, **settings), then Vehicle(sim, body, settings=settings)."
            )

    def wiring(self) -> tuple[Ints, Floats, Floats]:
        """Return each action's index in `sim.commands`, its command at 0, and what an action of 1 adds."""
        vehicle, count = self.vehicle, len(self.is_thrust)
        vehicle.drive(np.zeros(count))
        middle, slots, reach = vehicle.sim.commands.copy(), np.zeros(count, np.int64), np.zeros(count)
        for index, actions in enumerate(np.eye(count)):
            vehicle.drive(actions)
            change = vehicle.sim.commands - middle
            slots[index] = np.abs(change).argmax()
            reach[index] = change[slots[index]]
        return slots, middle[slots], reach

    def begin(self, episode: Episode) -> None:
        sim, body, start, water = self.vehicle.sim, self.vehicle.body, episode.start, episode.water
        client, z = sim.client, start.z
        if z is None:
            z = self._z + finite("The sea's height at the origin", water.height((0.0, 0.0, 0.0)))
        vector("A task's start, (heading, z, speed),", (start.heading, z, start.speed))
        for link, (mass, _, moments, *_) in enumerate(self._dynamics, start=-1):
            if mass > 0.0:
                scaled = [episode.mass * each for each in moments]
                p.changeDynamics(
                    body, link, mass=episode.mass * mass, localInertiaDiagonal=scaled, physicsClientId=client
                )
        forces = with_drag(self._forces, episode.drag)
        sim.add(body, forces=forces, waters=water, air=episode.air, **self._settings)

        half, (i, j, k, w) = 0.5 * (start.heading - self._heading), self._orientation
        cos, sin = math.cos(half), math.sin(half)
        turned = cos * i - sin * j, cos * j + sin * i, cos * k + sin * w, cos * w - sin * k
        p.resetBasePositionAndOrientation(body, (0.0, 0.0, z), turned, client)
        ahead = start.speed * np.array([math.cos(start.heading), math.sin(start.heading), 0.0])
        velocity = ahead + water.velocity((0.0, 0.0, z - self._z if start.z is None else z))
        p.resetBaseVelocity(body, velocity.tolist(), (0.0, 0.0, 0.0), client)
        for joint, (angles, rates) in self._joints.items():
            p.resetJointStateMultiDof(body, joint, angles, rates, physicsClientId=client)
        sim.reset(body)
        self.vehicle.reset()
        self.episode = episode
