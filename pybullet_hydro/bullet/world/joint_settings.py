"""What PyBullet has been told of each joint: its motor's command, `PD_CONTROL`, its damping and its stops.

PyBullet gives none of the commands back, so this follows what its server does with each call. The engine
checks the result against the readings.
"""

import math
import struct
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pybullet as p
from numpy.lib.stride_tricks import as_strided

from pybullet_hydro.bullet.api.hook import original
from pybullet_hydro.bullet.api.motor_calls import Command, MultiDofCommand
from pybullet_hydro.bullet.world.body import TrackedBody
from pybullet_hydro.bullet.world.external_forces import ExternalForces
from pybullet_hydro.bullet.world.world import World
from pybullet_hydro.core.arrays import Floats, Ints
from pybullet_hydro.engine.coupling.bullet_limits import SPEED_CAP
from pybullet_hydro.engine.tables.records import Dof

_UNLIMITED = 1e6  # The force of a motor that `setJointMotorControlMultiDof` is given none for.
_NO_CAP = 1e30
_DOFS = {p.JOINT_REVOLUTE: 1, p.JOINT_PRISMATIC: 1, p.JOINT_SPHERICAL: 3}


def _column(name: str) -> int:
    """A joint's settings are the run of a `Dof`'s numbers from `joint_damping` to `pd_damping`."""
    fields: Any = Dof.dtype.fields
    return int(fields[name][1] - fields["joint_damping"][1]) // 8


_DAMPING, _STOPS = _column("joint_damping"), slice(_column("lower_stop"), _column("upper_stop") + 1)
_MOTOR, _MOST_VELOCITY = (
    slice(_column("goal_position"), _column("command_step") + 1),
    _column("most_velocity"),
)
_LAW = slice(_column("pd_position"), _column("pd_damping") + 1)
_JOINT_BYTES, _MOTOR_BYTE = 8 * _LAW.stop, 8 * _MOTOR.start
_store_servo = struct.Struct("6d").pack_into  # The columns of `_MOTOR`.
_store_speed = struct.Struct("7d").pack_into  # Those, and `most_velocity`.
_UNKNOWN = (0.0,) * 6


def _brake(force: float, step: float) -> tuple[float, ...]:
    return 0.0, 0.0, force, 0.0, 1.0, step


class _Body:
    """One body's settings. If `is_new`, it was made while we listened, so it has PyBullet's defaults."""

    def __init__(self, client: int, body: int, *, is_new: bool, hears_changes: bool) -> None:
        infos = [p.getJointInfo(body, joint, client) for joint in range(p.getNumJoints(body, client))]
        self.dofs = [_DOFS.get(info[2], 0) for info in infos]
        self.cap = SPEED_CAP if is_new else None  # Its `maxJointVelocity`, if that is known.
        # Each joint has two rows: as one with one axis, and as a ball joint, which ignores the other's calls.
        self.settings = np.zeros((2 * len(infos), _LAW.stop))
        self.single, self.ball = self.settings[: len(infos)], self.settings[len(infos) :]
        self.single_bytes = self.single.reshape(-1).data
        self.settings[:, _STOPS], self.settings[:, _MOST_VELOCITY] = (-math.inf, math.inf), math.inf
        for joint, info in enumerate(infos):
            # To cancel a damping that has since been changed would kick a light link.
            self.single[joint, _DAMPING] = self.ball[joint, _DAMPING] = info[6] if hears_changes else 0.0
            if info[8] <= info[9]:
                self.single[joint, _STOPS] = info[8:10]
        if is_new:
            self.single[:, _MOTOR] = _brake(1.0, 1.0)  # An impulse of 1 in each step.


class JointSettings:
    def __init__(self, world: World, external: ExternalForces, *, hooked: bool) -> None:
        self._world, self._external, self._hooked = world, external, hooked
        self._bodies: dict[int, _Body] = {}
        self._older = set(world.registry.bodies)  # Those that may have been told things unheard.
        # By body and joint. PyBullet keeps these when the body goes, for the next one that gets its id.
        self._laws: dict[int, dict[int, tuple[float, ...]]] = {}
        self._changed: set[int] = set()  # The bodies, since the last `write`.
        self._written_for: list[TrackedBody] | None = None
        # By body: a view of its joints' settings in the tables, each dof's row of `settings`, and its dofs.
        self._rows: dict[int, tuple[Floats, Ints, np.ndarray]] = {}
        self._owners: dict[int, TrackedBody] = {}
        self._strained, self._step = world.clock["strained"].data, world.clock["step"].data
        self.is_step_known = False  # PyBullet's time step is still the engine's.
        self.lifted: list[int] = []  # The bodies whose cap is lifted for this step.

    def command(self, body: int, mode: int, commands: Iterable[Command], most_velocity: float) -> None:
        """Take in commands for joints with one axis. With no positive `most_velocity`, the last stays."""
        if mode == p.TORQUE_CONTROL:
            for command in commands:
                self._external.add_joint_forces(body, command[0], (float(command[3]),))
            return
        known = self._bodies.get(body) or self._body(body)
        step = self._step[0] if self.is_step_known else self._asked_step()
        self._changed.add(body)
        try:
            if mode == p.POSITION_CONTROL:
                for joint, position, velocity, force, kp, kd in commands:
                    start = joint * _JOINT_BYTES + _MOTOR_BYTE
                    _store_servo(known.single_bytes, start, position, velocity, force, kp, kd, step)
                    if most_velocity > 0.0:
                        known.single[joint, _MOST_VELOCITY] = most_velocity
            elif mode == p.VELOCITY_CONTROL:
                for joint, _, velocity, force, _, kd in commands:
                    start = joint * _JOINT_BYTES + _MOTOR_BYTE
                    _store_speed(known.single_bytes, start, 0.0, velocity, force, 0.0, kd, step, math.inf)
            elif mode == p.PD_CONTROL:
                laws = self._laws.setdefault(body, {})
                for command in commands:
                    known.single[command[0], _LAW] = laws[command[0]] = command[1:]
        except (
            struct.error,
            IndexError,
            TypeError,
        ):  # PyBullet took what we cannot, or the id changed hands.
            self._distrust(body)

    def command_multi_dof(self, body: int, mode: int, commands: Iterable[MultiDofCommand]) -> None:
        for command in commands:
            known, joint = self._body(body), command.joint
            if joint >= len(known.dofs):
                self._distrust(body)
            elif mode == p.TORQUE_CONTROL:
                if len(command.forces) == known.dofs[joint]:
                    self._external.add_joint_forces(body, joint, command.forces)
            elif known.dofs[joint] == 1:
                self.command(body, mode, _for_one_axis(command), command.most_velocity)
            elif mode == p.POSITION_CONTROL and (len(command.positions) == 4 or len(command.velocities) == 3):
                known.ball[joint, _MOTOR] = _ball_motor(command, self._asked_step())
                self._changed.add(body)

    def tune(self, body: int, call: Mapping[str, Any]) -> None:
        """Take in a call of `changeDynamics`."""
        cap, damping = call.get("maxJointVelocity", -1.0), call.get("jointDamping", -1.0)
        lower, upper = call.get("jointLowerLimit", 1.0), call.get("jointUpperLimit", -1.0)
        if not (cap >= 0.0 or damping >= 0.0 or lower <= upper):
            return
        known, joint = self._body(body), int(call["linkIndex"])
        if cap >= 0.0:
            known.cap, self._written_for = float(cap), None
        if 0 <= joint < len(known.dofs):
            if damping >= 0.0:
                known.single[joint, _DAMPING] = known.ball[joint, _DAMPING] = damping
            if lower <= upper:
                known.single[joint, _STOPS] = lower, upper
            self._changed.add(body)

    def forget(self, body: int) -> None:
        for known in (self._bodies, self._owners, self._rows):
            known.pop(body, None)
        self._older.discard(body)

    def forget_all(self) -> None:
        for known in (self._bodies, self._owners, self._rows, self._older):
            known.clear()

    def write(self) -> None:
        """Bring the engine's tables up to date. The world must be refreshed."""
        if self._written_for is not self._world.jointed:
            self._find_rows()
        for body in self._changed:
            if body in self._rows:
                in_tables, rows, _ = self._rows[body]
                in_tables[...] = self._bodies[body].settings.take(rows, 0)
        self._changed.clear()
        self.is_step_known = True

    def may_lift_cap(self, body: int) -> bool:
        """Return whether the body's limit on velocity is known, and is not one that the user has lowered."""
        return (self._body(body).cap or 0.0) >= SPEED_CAP

    def lift_caps(self) -> None:
        """Lift PyBullet's limit on velocity for the bodies that the engine has just asked it for.

        PyBullet cuts the velocities that our wrenches give the bare links before its motors answer them.
        """
        if self._strained[0]:
            rows = self._world.packed.tables.bodies
            for body, is_strained in zip(self._world.exchange.ids, rows["is_strained"].tolist(), strict=True):
                if is_strained:
                    self.lifted.append(body)
                    self._set_cap(body, _NO_CAP)
            rows["is_strained"], self._strained[0] = False, 0

    def restore_caps(self) -> None:
        while self.lifted:
            if (known := self._bodies.get(self.lifted[-1])) and known.cap is not None:
                self._set_cap(self.lifted[-1], known.cap)
            self.lifted.pop()

    def _set_cap(self, body: int, cap: float) -> None:
        original("changeDynamics")(body, -1, maxJointVelocity=cap, physicsClientId=self._world.client)

    def _asked_step(self) -> float:
        """PyBullet makes a motor's force an impulse by this, and that stays if the step changes."""
        return float(p.getPhysicsEngineParameters(self._world.client)["fixedTimeStep"])

    def _find_rows(self) -> None:
        before, self._rows = {} if self._written_for is None else self._rows, {}
        self._written_for = None
        for tracked in self._world.jointed:
            body, tables = tracked.body, tracked.tables
            assert tables is not None
            if body in before and before[body][2] is tables.dofs:  # Its rows have not moved.
                self._rows[body] = before[body]
                continue
            if self._owners.get(body, tracked) is not tracked or (
                len(self._body(body).dofs) != len(tables.links) - 1
            ):
                self._distrust(body)
            known, counts = self._body(body), tables.links["dofs"][1:]
            rows = np.arange(len(counts)) + len(counts) * (np.array(known.dofs) != 1)
            first = tables.dofs["joint_damping"][6:]
            in_tables = as_strided(first, (len(first), _LAW.stop), (first.strides[0], first.itemsize))
            self._owners[body], self._rows[body] = tracked, (in_tables, rows.repeat(counts), tables.dofs)
            tables.row["may_lift_cap"] = self.may_lift_cap(body)
            self._changed.add(body)
        self._written_for = self._world.jointed

    def _body(self, body: int) -> _Body:
        if body not in self._bodies:
            is_new = self._hooked and body not in self._older
            known = _Body(self._world.client, body, is_new=is_new, hears_changes=self._hooked)
            for joint, law in self._laws.get(body, {}).items():
                known.single[joint : joint + 1, _LAW] = law
            self._bodies[body] = known
        return self._bodies[body]

    def _distrust(self, body: int) -> None:
        """Forget all that has been heard of the body, so that its motors are known by their readings."""
        self.forget(body)
        self._older.add(body)
        self._written_for = None


def _for_one_axis(command: MultiDofCommand) -> list[Command]:
    """PyBullet ignores a command that has no target."""
    has_position, has_velocity = len(command.positions) == 1, len(command.velocities) == 1
    if not (has_position or has_velocity):
        return []
    position = command.positions[0] if has_position else 0.0
    velocity = command.velocities[0] if has_velocity else 0.0
    force = command.forces[0] if len(command.forces) == 1 else _UNLIMITED
    return [(command.joint, position, velocity, force, command.position_gains[0], command.velocity_gains[0])]


def _ball_motor(command: MultiDofCommand, step: float) -> tuple[float, ...]:
    """It is followed only if it is off, or is a brake. PyBullet ignores its target velocity."""
    forces = set(command.forces) if len(command.forces) in (1, 3) else {_UNLIMITED}
    force = min(forces)
    is_brake = not any(command.position_gains) and set(command.dampings) == {1.0}
    return _brake(force, step) if len(forces) == 1 and (is_brake or not force) else _UNKNOWN
