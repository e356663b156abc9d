"""What PyBullet has been told of each joint: its motor's command, `PD_CONTROL`, its damping and its stops.

PyBullet gives none of the commands back, so this follows what its server does with each call. The engine
checks the result against the readings.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
import pybullet as p

from pybullet_hydro.bullet.api.hook import original
from pybullet_hydro.bullet.api.motor_calls import Command
from pybullet_hydro.bullet.world.body import TrackedBody
from pybullet_hydro.bullet.world.external_forces import ExternalForces
from pybullet_hydro.bullet.world.world import World
from pybullet_hydro.engine.coupling.bullet_limits import SPEED_CAP

_UNLIMITED = 1e6  # The force of a motor that `setJointMotorControlMultiDof` is given none for.
_STRONGEST = 1e30  # In place of an infinite force.
_NO_CAP = 1e30
_LEAST_PD_FORCE = 2.3e-16  # Less removes the controller.


class _Motor(NamedTuple):
    """The fields of a `Dof` that hold a motor's command."""

    is_commanded: bool = False
    goal_position: float = 0.0
    goal_velocity: float = 0.0
    position_gain: float = 0.0
    most_velocity: float = math.inf
    most_impulse: float = 0.0


class _Law(NamedTuple):
    """Those that hold a `PD_CONTROL`."""

    pd_position: float = 0.0
    pd_velocity: float = 0.0
    pd_stiffness: float = 0.0
    pd_damping: float = 0.0
    pd_limit: float = 0.0


_BRAKE, _NO_LAW = _Motor(True, most_impulse=1.0), _Law()
_FIELDS = ["joint_damping", "lower_stop", "upper_stop", *_Motor._fields, *_Law._fields]


@dataclass
class _Joint:
    dofs: int  # 1, or 3 for a ball joint. 0 for one that has no motor.
    damping: float
    stops: tuple[float, float]
    motor: _Motor

    def within_stops(self, position: float) -> float:
        return min(max(position, self.stops[0]), self.stops[1])


@dataclass
class _Body:
    is_new: bool  # It was made while we listened, so has PyBullet's defaults but for what we have heard.
    cap: float | None  # Its `maxJointVelocity`, if that is known.
    joints: dict[int, _Joint] = field(default_factory=dict)


class JointSettings:
    def __init__(self, world: World, external: ExternalForces, *, hooked: bool) -> None:
        self._world, self._external, self._hooked = world, external, hooked
        self._bodies = {body: _Body(False, None) for body in world.registry.bodies}
        # By body and joint. PyBullet keeps these when the body goes, for the next one that gets its id.
        self._laws: dict[tuple[int, int], _Law] = {}
        self._changed: set[tuple[int, int]] = set()  # Since the last `write`. Joint -1 stands for the cap.
        self._written_for: list[TrackedBody] | None = None
        self._rows: dict[tuple[int, int], np.ndarray] = {}  # Views of each joint's `_FIELDS`.
        self._owners: dict[int, TrackedBody] = {}
        self._strained = world.clock["strained"].data
        self.lifted: list[int] = []  # The bodies whose cap is lifted for this step.

    def command(self, body: int, commands: Sequence[Command]) -> None:
        step = 0.0
        for command in commands:
            joint = self._joint(body, command.joint)
            if command.mode == p.TORQUE_CONTROL:
                if len(command.forces) == joint.dofs:
                    self._external.add_joint_forces(body, command.joint, command.forces)
            elif command.mode == p.PD_CONTROL:
                self._set_law(body, joint, command)
            else:
                # A force becomes an impulse by the step of this moment, and stays so if the step changes.
                step = step or p.getPhysicsEngineParameters(self._world.client)["fixedTimeStep"]
                if joint.dofs:
                    joint.motor = (_motor_after if joint.dofs == 1 else _ball_motor_after)(
                        joint, command, step
                    )
                    self._changed.add((body, command.joint))

    def tune(self, body: int, call: Mapping[str, Any]) -> None:
        """Take in a call of `changeDynamics`."""
        if (cap := call.get("maxJointVelocity", -1.0)) >= 0.0:
            self._body(body).cap = float(cap)
            self._changed.add((body, -1))
        damping, index = call.get("jointDamping", -1.0), int(call["linkIndex"])
        lower, upper = call.get("jointLowerLimit", 1.0), call.get("jointUpperLimit", -1.0)
        if (damping >= 0.0 or lower <= upper) and 0 <= index < p.getNumJoints(body, self._world.client):
            joint = self._joint(body, index)
            joint.damping = float(damping) if damping >= 0.0 else joint.damping
            joint.stops = (float(lower), float(upper)) if lower <= upper else joint.stops
            self._changed.add((body, index))

    def forget(self, body: int) -> None:
        self._bodies.pop(body, None)
        self._owners.pop(body, None)

    def forget_all(self) -> None:
        self._bodies.clear()
        self._owners.clear()

    def write(self) -> None:
        """Bring the engine's tables up to date."""
        if self._written_for is not self._world.jointed:
            self._find_rows()
        for key in self._changed:
            if (row := self._rows.get(key)) is not None:
                if key[1] < 0:
                    row[...] = (self._body(key[0]).cap or 0.0) >= SPEED_CAP
                else:
                    joint = self._joint(*key)
                    law = self._laws.get(key, _NO_LAW) if joint.dofs == 1 else _NO_LAW
                    row[...] = (joint.damping, *joint.stops, *joint.motor, *law)
        self._changed.clear()

    def lift_caps(self) -> None:
        """Lift PyBullet's limit on velocity for the bodies that the engine has just asked it for.

        PyBullet cuts the velocities that our wrenches give the bare links before its motors answer them.
        """
        if self._strained[0]:
            rows = self._world.packed.tables.bodies
            for body, is_strained in zip(self._world.members, rows["is_strained"].tolist(), strict=True):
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

    def _find_rows(self) -> None:
        self._rows = {}
        for tracked in self._world.jointed:
            body, tables = tracked.body, tracked.tables
            assert tables is not None
            if self._owners.get(body, tracked) is not tracked:  # Its id changed hands unheard.
                self._bodies[body] = _Body(False, None)
            self._owners[body], settings = tracked, np.asarray(tables.dofs)[_FIELDS]
            self._rows[body, -1] = tables.row["may_lift_cap"]
            for joint, link in enumerate(tables.links[1:]):
                if link["dofs"]:
                    self._rows[body, joint] = settings[link["first_dof"] :][: link["dofs"]]
        self._changed, self._written_for = set(self._rows), self._world.jointed

    def _body(self, body: int) -> _Body:
        if body not in self._bodies:
            self._bodies[body] = _Body(self._hooked, SPEED_CAP if self._hooked else None)
        return self._bodies[body]

    def _joint(self, body: int, index: int) -> _Joint:
        known = self._body(body)
        if index not in known.joints:
            info = p.getJointInfo(body, index, self._world.client)
            dofs = {p.JOINT_REVOLUTE: 1, p.JOINT_PRISMATIC: 1, p.JOINT_SPHERICAL: 3}.get(info[2], 0)
            stops = info[8:10] if dofs == 1 and info[8] <= info[9] else (-math.inf, math.inf)
            known.joints[index] = _Joint(
                dofs, info[6], stops, _BRAKE if known.is_new and dofs == 1 else _Motor()
            )
        return known.joints[index]

    def _set_law(self, body: int, joint: _Joint, command: Command) -> None:
        if joint.dofs == 1 and (aim := _aim(joint, command)) is not None:
            law = _Law(*aim[:2], command.position_gains[0], command.velocity_gains[0], aim[2])
            is_on = law.pd_limit >= _LEAST_PD_FORCE and math.isfinite(sum(law))
            self._laws[body, command.joint] = law if is_on else _NO_LAW
            self._changed.add((body, command.joint))


def _aim(joint: _Joint, command: Command) -> tuple[float, float, float] | None:
    """Return the position, velocity and force for a joint with one axis; None if there is no target."""
    has_position, has_velocity = len(command.positions) == 1, len(command.velocities) == 1
    if not (has_position or has_velocity):
        return None
    return (
        joint.within_stops(command.positions[0] if has_position else 0.0),
        command.velocities[0] if has_velocity else 0.0,
        min(command.forces[0], _STRONGEST) if len(command.forces) == 1 else _UNLIMITED,
    )


def _motor_after(joint: _Joint, command: Command, step: float) -> _Motor:
    is_servo = command.mode == p.POSITION_CONTROL
    most = command.most_velocity if command.most_velocity > 0.0 else joint.motor.most_velocity
    if (aim := _aim(joint, command)) is None:
        return joint.motor._replace(most_velocity=most)
    position, velocity, force = aim
    position, gain, most = (position, command.position_gains[0], most) if is_servo else (0.0, 0.0, math.inf)
    if force == 0.0:
        return _Motor(True, most_velocity=most)
    # With another velocity gain, the goal depends on what the step's forces do to the bare link.
    if not (force > 0.0 and command.velocity_gains[0] == 1.0 and math.isfinite(position + velocity + gain)):
        return _Motor(most_velocity=most)
    return _Motor(True, position, velocity, gain, most, force * step)


def _ball_motor_after(joint: _Joint, command: Command, step: float) -> _Motor:
    """It is followed only if it is off, or is a brake. PyBullet ignores its target velocity."""
    if command.mode != p.POSITION_CONTROL or not (
        len(command.positions) == 4 or len(command.velocities) == 3
    ):
        return joint.motor
    forces = set(command.forces) if len(command.forces) in (1, 3) else {_UNLIMITED}
    force = min(*forces, _STRONGEST)
    is_brake = force > 0.0 and not any(command.position_gains) and set(command.dampings) == {1.0}
    return (
        _Motor(True, most_impulse=force * step) if len(forces) == 1 and (is_brake or not force) else _Motor()
    )
