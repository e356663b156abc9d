"""A fleet's true state, what its sensors make of that, and its observations."""

from collections.abc import Sequence

import numpy as np
import pybullet as p

from pybullet_hydro.core.arrays import Floats, Ints
from pybullet_hydro.core.errors import InputError
from pybullet_hydro.envs.member import Member
from pybullet_hydro.envs.setup import Setup
from pybullet_hydro.envs.state import NAMES, Floats32
from pybullet_hydro.sensors.base import SensorBank
from pybullet_hydro.sensors.motion import Motion
from pybullet_hydro.sensors.rays import Surroundings, bed_of
from pybullet_hydro.sensors.state import State
from pybullet_hydro.vehicles.batches import join_observations
from pybullet_hydro.vehicles.motors import joints_of

BOUND = 100.0  # On observations. PyBullet limits velocities to the same.
_FLOAT, _SINGLE = np.dtype(np.float64), np.dtype(np.float32)
_NORMAL_FORCE = 9  # Its place in a contact point.


class Observer:
    def __init__(self, setup: Setup, members: Sequence[Member]) -> None:
        vehicle, self._setup, self._members = members[0].vehicle, setup, members
        self._client, self._has_scenery = vehicle.sim.client, setup.has_scenery
        bodies, origins = [each.vehicle.body for each in members], np.array([each.origin for each in members])
        self._motion = Motion(self._client, bodies, origins)
        self._around = Surroundings(
            self._client, np.array(bodies), origins, np.zeros(len(bodies)), not self._has_scenery
        )
        self.bank = SensorBank(setup.all_sensors, self._around)
        self._rows = {body: index for index, body in enumerate(bodies)}
        self._touching = np.zeros(len(bodies), bool)
        self._joints, self._has_gripper = list(vehicle.joints.values()), vehicle.gripper is not None
        self._has_more = bool(self._joints or self._has_gripper or self._has_scenery)
        # The angle of a joint that turns for ever is observed by its cosine and sine.
        joints, names = joints_of(self._client, vehicle.body), list(vehicle.joints)
        self._is_endless = np.array(
            [joints[k].kind == p.JOINT_REVOLUTE and joints[k].stops is None for k in self._joints], bool
        )
        endless = [name for name, is_endless in zip(names, self._is_endless, strict=True) if is_endless]
        self.names = (
            *setup.task.observation_names,
            *NAMES,
            *(f"{name}_position" for name in names if name not in endless),
            *(f"{name}_{part}" for part in ("cos", "sin") for name in endless),
            *(f"{name}_velocity" for name in names),
            *(["is_holding"] if self._has_gripper else []),
            *(name for sensor in self.bank.sensors for name in sensor._names),
            *(f"last_{name}" for name in vehicle.action_names),
        )

    def restart(self, index: int) -> None:
        episode = self._members[index].episode
        self.bank.restart(index, episode.sensor_seed)
        self._around.beds[index] = bed_of(episode.water)

    def note_contacts(self) -> None:
        """Call it after each physics step. PyBullet also lists points that are only near, with no force."""
        for point in p.getContactPoints(-1, -1, -2, -2, self._client):
            row = self._rows.get(point[1], self._rows.get(point[2]))
            if row is not None and point[_NORMAL_FORCE] > 0.0:
                self._touching[row] = True

    def truth(self, rows: Ints | None) -> State:
        """Return the state of all after an action, or of some as they begin."""
        state = self._motion.read(rows, self._setup.seconds if rows is None else 0.0)
        if self._has_more:
            self._add_more(state, np.arange(len(self._members)) if rows is None else rows)
        return state

    def observe(self, seen: State, goals: Floats, actions: Floats) -> Floats32:
        task, count = self._setup.task, len(goals)
        own = np.asarray(task.observe(seen, goals), _FLOAT, "C")
        if own.shape != (count, len(task.observation_names)):
            raise InputError(
                f"{type(task).__name__}.observe must return a row for each vehicle and a column for "
                f"each of its observation_names, so shape {count, len(task.observation_names)}, "
                f"not {own.shape}."
            )
        if self._has_more or self.bank.sensors:
            actions = np.ascontiguousarray(np.concatenate([*self._more_observed(seen), actions], axis=1))
        joined = np.empty((count, len(self.names)), _SINGLE)
        spin = seen.angular_velocity
        if not join_observations(own, seen.velocity, spin, seen.rotation, seen.load, actions, BOUND, joined):
            name = self.names[np.isnan(joined).any(axis=0).argmax()]
            raise InputError(f"The observation {name!r} is NaN. Look at {type(task).__name__}.observe.")
        return joined

    def _add_more(self, state: State, rows: Ints) -> None:
        members, client, origins = (
            [self._members[k] for k in rows.tolist()],
            self._client,
            self._around.origins,
        )
        if self._joints:
            joints = [p.getJointStates(each.vehicle.body, self._joints, client) for each in members]
            state.joint_positions = np.array([[one[0] for one in each] for each in joints])
            state.joint_velocities = np.array([[one[1] for one in each] for each in joints])
        if jaws := [each.vehicle._jaws for each in members if each.vehicle._jaws is not None]:
            state.gripper_position = np.array([each.position() for each in jaws]) - origins[rows]
            state.is_holding = np.array([each.held is not None for each in jaws])
        if self._has_scenery:
            state.is_touching, self._touching[rows] = self._touching[rows], False
            places = [
                p.getBasePositionAndOrientation(k, client)[0] for each in members for k in each.scenery.loose
            ]
            state.prop_positions = (
                np.reshape(places, (len(rows), len(places) // len(rows), 3)) - origins[rows, None]
            )

    def _more_observed(self, seen: State) -> list[Floats]:
        columns = []
        if self._joints:
            bounded, endless = (
                seen.joint_positions[:, each] for each in (~self._is_endless, self._is_endless)
            )
            columns += [bounded, np.cos(endless), np.sin(endless), seen.joint_velocities]
        if self._has_gripper:
            columns.append(seen.is_holding[:, None].astype(np.float64))
        return columns + [each for sensor in self.bank.sensors for each in sensor._observed(seen)]
