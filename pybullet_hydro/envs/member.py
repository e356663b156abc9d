"""One vehicle of a fleet, and how it begins an episode."""

import math
from dataclasses import dataclass

import numpy as np
import pybullet as p

import pybullet_hydro as hydro
from pybullet_hydro.control.episodes import Refitter
from pybullet_hydro.core.arrays import Floats, Ints
from pybullet_hydro.core.checks import finite, finite_array, vector
from pybullet_hydro.core.errors import InputError
from pybullet_hydro.core.vectors import ZERO, Vec
from pybullet_hydro.engine.packing.deviation import Deviation
from pybullet_hydro.envs.conditions import Variation
from pybullet_hydro.envs.placement import moved
from pybullet_hydro.envs.scenery import VEHICLE_FILTER, Prop, Scenery
from pybullet_hydro.envs.setup import Setup
from pybullet_hydro.envs.task import Start, drawn
from pybullet_hydro.vehicles import Vehicle

_AS_DESIGNED = Variation(mass=1.0, drag=1.0, thrust=1.0)


@dataclass(frozen=True, eq=False)
class Episode:
    """What was drawn. The fields from `mass` to `delay` are `Variation`'s.

    `thrust` and `lag` have a factor for each action, which is 1 unless that drives a thruster or a propeller.
    """

    water: hydro.Water
    air: hydro.Air | None
    start: Start
    goal: Floats
    mass: float
    drag: float
    thrust: Floats
    lag: Floats
    added_mass: float
    volume: float
    center_of_mass: Vec
    center_of_buoyancy: Vec
    delay: float
    props: list[Prop]
    sensor_seed: int


def launched(setup: Setup, sim: hydro.Controller) -> Vehicle:
    """Return a new vehicle that touches nothing but scenery."""
    bodies = p.getNumBodies(sim.client)
    try:
        vehicle = setup.launch(sim)
    except InputError as error:
        if "There is no body" not in str(error) or p.getNumBodies(sim.client) > bodies:
            raise
        raise InputError(
            "The vehicle function made no body in its environment's world. Give hydro.load or hydro.spawn "
            "client=sim.client, and PyBullet's own functions physicsClientId=sim.client."
        ) from error
    if not isinstance(vehicle, Vehicle) or vehicle.sim is not sim:
        raise InputError(
            f"The vehicle function must return Vehicle(sim, body) for the sim that it is given, not "
            f"{vehicle!r:.80}."
        )
    if p.getNumBodies(sim.client) != bodies + 1:
        raise InputError(
            "The vehicle function must make just one body, with physicsClientId=sim.client. Give others as "
            "scenery=."
        )
    if not vehicle.action_names:
        raise InputError(
            "The vehicle has nothing to command. Mount thrusters before making its Vehicle, "
            "or give that motors=."
        )
    if p.getDynamicsInfo(vehicle.body, -1, sim.client)[0] == 0.0:
        raise InputError("The vehicle has a fixed base, so it cannot move. Give its base a mass.")
    for link in range(-1, p.getNumJoints(vehicle.body, sim.client)):
        p.setCollisionFilterGroupMask(vehicle.body, link, *VEHICLE_FILTER, sim.client)
    return vehicle


class Member:
    """It remembers how its vehicle was launched, and goes back to that for each episode."""

    def __init__(
        self, setup: Setup, sim: hydro.Controller, origin: Floats, shapes: dict[object, tuple[int, int]]
    ) -> None:
        self._setup, self.vehicle = setup, launched(setup, sim)
        vehicle, body, client = self.vehicle, self.vehicle.body, sim.client
        self.episode: Episode
        joints = range(p.getNumJoints(body, client))
        self._dynamics = [p.getDynamicsInfo(body, link, client) for link in (-1, *joints)]
        movable = [joint for joint in joints if p.getJointInfo(body, joint, client)[2] != p.JOINT_FIXED]
        self._joints = {joint: p.getJointStateMultiDof(body, joint, client)[:2] for joint in movable}
        (_, _, self._z), self._orientation = p.getBasePositionAndOrientation(body, client)
        self._heading, self._refitter = vehicle.heading, Refitter(sim, body)
        # The device of each action, if that is a thruster or a propeller, or a drivetrain with one.
        firsts = {each.handle.name: index for index, each in reversed(list(enumerate(vehicle._channels)))}
        self._screws = {name: firsts[name] for name in self._refitter.screws if name in firsts}
        self._is_thrust = np.isin(np.arange(len(vehicle.action_names)), list(self._screws.values()))
        # In the water it has none, and out of it PyBullet's would pass for the drag of air.
        p.changeDynamics(body, -1, linearDamping=0.0, angularDamping=0.0, physicsClientId=client)
        # A force function is told where in the world its body is, so that stays where it would be alone.
        self.origin = 0.0 * origin if self._refitter.has_own_functions and not setup.has_scenery else origin
        vehicle._navigator.origin = self.origin
        self._refitter.move_anchors(self.origin)
        if self.origin.any():
            p.resetBasePositionAndOrientation(body, (*self.origin[:2], self._z), self._orientation, client)
        self.scenery = Scenery(sim, self.origin, shapes)
        if vehicle._jaws is not None:
            vehicle._jaws.candidates = self.scenery.loose

    def wiring(self) -> tuple[Ints, Floats, Floats]:
        """For each device's action: its index in `sim.commands`, its command at 0, and what 1 adds."""
        channels = self.vehicle._channels
        slots = np.array([self._refitter.slot(each.handle, each.attribute) for each in channels], np.int64)
        return (
            slots,
            np.array([each.middle for each in channels]),
            np.array([each.reach for each in channels]),
        )

    def draw(self, random: np.random.Generator) -> Episode:
        setup, spread = self._setup, self._setup.variation or _AS_DESIGNED
        name, drew = f"{type(setup.task).__name__}.draw", setup.task.draw(random)
        if not (isinstance(drew, tuple) and len(drew) == 2 and isinstance(drew[0], Start)):
            raise InputError(f"{name} must return (Start(...), the goal's numbers), not {drew!r:.80}.")
        if (goal := finite_array("A task's goal", drew[1])).ndim != 1:
            raise InputError(f"{name} must return its goal as a flat list of numbers, not {drew[1]!r:.80}.")
        mass, drag, seed = drawn(random, spread.mass), drawn(random, spread.drag), int(random.integers(2**63))
        water, air = setup.fluids(random)
        thrust = np.where(self._is_thrust, [drawn(random, spread.thrust) for _ in self._is_thrust], 1.0)
        # A stream of its own, so that these leave a seed's later episodes as they are.
        more = np.random.default_rng([seed, 1])
        return Episode(
            water,
            air,
            drew[0],
            goal,
            mass,
            drag,
            thrust,
            lag=np.where(self._is_thrust, [drawn(more, spread.lag) for _ in self._is_thrust], 1.0),
            added_mass=drawn(more, spread.added_mass),
            volume=drawn(more, spread.volume),
            center_of_mass=_shift(more, spread.center_of_mass),
            center_of_buoyancy=_shift(more, spread.center_of_buoyancy),
            delay=round(drawn(more, spread.delay) / setup.time_step) * setup.time_step,
            props=setup.props(goal.copy(), more),
            sensor_seed=seed,
        )

    def begin(self, episode: Episode) -> None:
        sim, body, start, water = self.vehicle.sim, self.vehicle.body, episode.start, episode.water
        client, z, here = sim.client, start.z, moved(water, self.origin)
        if z is None:
            z = self._z + finite("The sea's height at the origin", water.height((0.0, 0.0, 0.0)))
        vector("A task's start, (heading, z, speed),", (start.heading, z, start.speed))
        self.vehicle.reset()
        self._rebuild(episode, here)
        half, (i, j, k, w) = 0.5 * (start.heading - self._heading), self._orientation
        cos, sin = math.cos(half), math.sin(half)
        turned = cos * i - sin * j, cos * j + sin * i, cos * k + sin * w, cos * w - sin * k
        p.resetBasePositionAndOrientation(body, (*self.origin[:2], z), turned, client)
        ahead = start.speed * np.array([math.cos(start.heading), math.sin(start.heading), 0.0])
        velocity = ahead + water.velocity((0.0, 0.0, z - self._z if start.z is None else z))
        p.resetBaseVelocity(body, velocity.tolist(), ZERO, client)
        for joint, (angles, rates) in self._joints.items():
            p.resetJointStateMultiDof(body, joint, angles, rates, physicsClientId=client)
        sim.reset(body)
        self.scenery.arrange(episode.props, here, episode.air)
        self.episode = episode

    def _rebuild(self, episode: Episode, water: hydro.Water) -> None:
        body, client = self.vehicle.body, self.vehicle.sim.client
        for link, (mass, _, moments, *_) in enumerate(self._dynamics, start=-1):
            if mass > 0.0:
                scaled = [episode.mass * each for each in moments]
                p.changeDynamics(
                    body, link, mass=episode.mass * mass, localInertiaDiagonal=scaled, physicsClientId=client
                )
        self._refitter.immerse(water, episode.air)
        self._refitter.deviate(
            Deviation(*(getattr(episode, name) for name in Deviation._fields)),
            {name: episode.thrust[index] for name, index in self._screws.items()},
            {name: episode.lag[index] for name, index in self._screws.items()},
        )


def _shift(random: np.random.Generator, greatest: object) -> Vec:
    x, y, z = (np.asarray(greatest) * random.uniform(-1.0, 1.0, 3)).tolist()
    return x, y, z
