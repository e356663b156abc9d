"""Joints that a vehicle's actions drive."""

import difflib
import math
import numbers
from collections.abc import Iterable, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Literal, NamedTuple

import pybullet as p

from pybullet_hydro.control.handles.mount import Mount
from pybullet_hydro.core.arrays import VectorLike
from pybullet_hydro.core.checks import named_options, positive, vector
from pybullet_hydro.core.errors import InputError
from pybullet_hydro.core.fields import between, check_fields, positive_up_to
from pybullet_hydro.devices.drivetrain.device import Drivetrain
from pybullet_hydro.devices.drivetrain.parts import Joint as DrivenJoint
from pybullet_hydro.devices.foil import Foil
from pybullet_hydro.engine.coupling.bullet_limits import SPEED_CAP

_MODES = ("position", "velocity", "torque")
_WIDEST = 4.0 * math.pi  # Stops farther apart than this stand for none, as SDF's 1e16 do.
_MOST_LAG = 10.0  # [s]
# The least share of its force that a motor gives. With none, PyBullet would go on reporting the last that it
# gave, even in an earlier episode.
_IDLE = 1e-12


@named_options
@dataclass(frozen=True)
class Motor:
    """A motor on a revolute or prismatic joint. What is left out is taken from the joint's own limits.

    Attributes:
        joint: Its name or index.
        mode: What an action from -1 to 1 spans: for "position" the `range`; for "velocity" `max_speed` each
            way; and for "torque" `max_force` each way, which drives it no faster than `max_speed`.
        range: (low, high), within the joint's stops [rad or m].
        max_force: [N m or N].
        max_speed: At most PyBullet's 100 [rad/s or m/s].
        lag: The time constant with which a position is followed, at most 10 [s]. By default a hobby servo's.
        name: Of the action and of the joint's observations, if not the joint's own.
    """

    joint: str | int
    _: KW_ONLY
    mode: Literal["position", "velocity", "torque"] = "position"
    range: VectorLike | None = None
    max_force: float | None = None
    max_speed: float | None = None
    lag: float = 0.05
    name: str | None = None

    def __post_init__(self) -> None:
        if not isinstance(self.mode, str) or self.mode not in _MODES:
            raise InputError(f"Motor.mode must be one of {', '.join(_MODES)}, not {self.mode!r:.80}.")
        if not isinstance(self.name, str | None):
            raise InputError(f"Motor.name must be text, not {self.name!r:.80}.")
        check_fields(self, between, "lag", minimum=0.0, maximum=_MOST_LAG)
        if self.max_force is not None:
            check_fields(self, positive, "max_force")
        if self.max_speed is not None:
            check_fields(self, positive_up_to, "max_speed", maximum=SPEED_CAP)
        if self.range is not None:
            check_fields(self, vector, "range", length=2)
            if self.mode != "position":
                raise InputError(f'Motor.range is for mode="position"; a {self.mode} motor has none.')
            if not self.range[0] < self.range[1]:
                raise InputError(f"Motor.range must be (low, high), not {self.range}.")


class Joint(NamedTuple):
    number: int
    name: str
    kind: int
    stops: tuple[float, float] | None
    effort: float
    speed: float

    @property
    def has_one_axis(self) -> bool:
        return self.kind in (p.JOINT_REVOLUTE, p.JOINT_PRISMATIC)


class Servo:
    """A `Motor` on its joint, which it holds still until it is commanded."""

    def __init__(self, client: int, body: int, joint: Joint, motor: Motor) -> None:
        self.joint, self.name, self.action = joint, motor.name or joint.name, 0.0
        self._client, self._body, self._mode = client, body, motor.mode
        self._force, self._speed = motor.max_force or joint.effort, motor.max_speed or joint.speed
        span, subject = joint.stops if motor.range is None else motor.range, f"The joint {joint.name!r}"
        if self._force <= 0.0:
            raise InputError(f"{subject} states no effort limit. Give it a Motor with max_force=.")
        if self._speed <= 0.0 and motor.mode != "position":
            raise InputError(f"{subject} states no velocity limit. Give its Motor max_speed=.")
        if span is None and motor.mode == "position":
            raise InputError(f'{subject} has no stops. Give it a Motor with range=, or mode="velocity".')
        low, high = (0.0, 0.0) if span is None else span
        if joint.stops and not joint.stops[0] - 1e-6 <= low < high <= joint.stops[1] + 1e-6:
            raise InputError(
                f"{subject} has stops at {joint.stops[0]:g} and {joint.stops[1]:g}, so its Motor's range "
                f"cannot be ({low:g}, {high:g}). Angles are in radians."
            )
        self._middle, self._reach = 0.5 * (low + high), 0.5 * (high - low)
        self._speed = min(self._speed, SPEED_CAP) if self._speed > 0.0 else SPEED_CAP
        # PyBullet's gain is the share of the error that is to go in one step.
        step = p.getPhysicsEngineParameters(client)["fixedTimeStep"]
        self._gain = -math.expm1(-step / motor.lag) if motor.lag else 1.0

    def hold(self) -> None:
        if self._mode == "position":
            place = p.getJointState(self._body, self.joint.number, self._client)[0]
            self.set(min(max((place - self._middle) / self._reach, -1.0), 1.0))
        else:
            self.set(0.0)

    def set(self, action: float) -> None:
        self.action, mode, position, velocity, force = action, p.VELOCITY_CONTROL, 0.0, 0.0, self._force
        if self._mode == "position":
            mode, position = p.POSITION_CONTROL, self._middle + self._reach * action
        elif self._mode == "velocity":
            velocity = action * self._speed
        else:  # PyBullet forgets a plain torque after one step, but keeps a motor that is short of its speed.
            velocity, force = math.copysign(self._speed, action), max(abs(action), _IDLE) * force
        p.setJointMotorControl2(
            self._body, self.joint.number, mode, position, velocity, force, self._gain, 1.0, self._speed,
            self._client,
        )  # fmt: skip


def servos_of(
    client: int, body: int, motors: Iterable[Motor | str | int] | str, mounts: Sequence[Mount]
) -> list[Servo]:
    joints = joints_of(client, body)
    driven = {
        part.index
        for each in mounts
        if isinstance(each.device, Drivetrain)
        for part in each.device.parts.values()
        if isinstance(part, DrivenJoint)
    }
    if isinstance(motors, str) and motors == "auto":
        used = driven | {each.link for each in mounts if isinstance(each.device, Foil)}
        motors = [
            each.number for each in joints if each.stops and each.effort > 0.0 and each.number not in used
        ]
    servos: list[Servo] = []
    for given in _listed("motors", motors):
        motor = given if isinstance(given, Motor) else Motor(given)
        joint = _find(joints, motor.joint, "motors")
        if joint.number in driven or any(joint == each.joint for each in servos):
            other = "a drivetrain" if joint.number in driven else "another motor"
            raise InputError(f"The joint {joint.name!r} is already driven by {other}. Give it one drive.")
        servos.append(Servo(client, body, joint, motor))
    for servo in servos:
        servo.hold()
    return servos


def observed_joints(
    client: int, body: int, chosen: Iterable[str | int] | None, servos: Sequence[Servo]
) -> dict[str, int]:
    joints, names = joints_of(client, body), {each.joint.number: each.name for each in servos}
    if chosen is None:
        chosen = [each.number for each in joints if each.has_one_axis and servos]
    found = [_find(joints, each, "joints") for each in _listed("joints", chosen)]
    observed = {names.get(each.number, each.name): each.number for each in found}
    if len(observed) < len(found):
        raise InputError("Vehicle's joints holds one joint, or one name, twice. Give each once.")
    return observed


def joints_of(client: int, body: int) -> list[Joint]:
    joints = []
    for number in range(p.getNumJoints(body, client)):
        info = p.getJointInfo(body, number, client)
        widest = _WIDEST if info[2] == p.JOINT_REVOLUTE else 1e6 * (info[2] == p.JOINT_PRISMATIC)
        stops = info[8:10] if 0.0 < info[9] - info[8] <= widest else None
        joints.append(Joint(number, info[1].decode(), info[2], stops, info[10], info[11]))
    return joints


def _listed(name: str, value: Iterable[Motor | str | int] | str) -> list[Motor | str | int]:
    if isinstance(value, str) or not isinstance(value, Iterable):
        raise InputError(f"Vehicle's {name} must be a list of joints, such as [{value!r:.80}].")
    return list(value)


def _find(joints: Sequence[Joint], key: object, argument: str) -> Joint:
    is_index = isinstance(key, numbers.Integral) and not isinstance(key, bool)
    matches = [each for each in joints if (is_index and each.number == key) or each.name == str(key)]
    movable = [each.name for each in joints if each.has_one_axis]
    if matches and matches[0].has_one_axis:
        return matches[0]
    close = [] if matches else difflib.get_close_matches(str(key), movable, n=1)
    raise InputError(
        f"Vehicle's {argument} names {key!r:.80}, which is no revolute or prismatic joint of the body. "
        + (f"Did you mean {close[0]!r}? " if close else "")
        + f"Those are: {', '.join(movable) or 'none'}."
    )
