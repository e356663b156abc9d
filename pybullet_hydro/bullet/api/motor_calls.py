"""Reads the arguments of PyBullet's five `setJointMotorControl...` functions, with their defaults."""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

import pybullet as p

_FORCE, _POSITION_GAIN, _VELOCITY_GAIN = 1e5, 0.1, 1.0
_LISTED = {  # The arguments of `setJointMotorControlMultiDofArray`. It ignores `maxVelocities`.
    "targetPositions": "targetPosition",
    "targetVelocities": "targetVelocity",
    "forces": "force",
    "positionGains": "positionGain",
    "velocityGains": "velocityGain",
}


class Command(NamedTuple):
    """What one call asks of one joint. PyBullet ignores a sequence whose length does not fit the joint."""

    joint: int
    mode: int
    positions: tuple[float, ...] = (0.0,)
    velocities: tuple[float, ...] = (0.0,)
    forces: tuple[float, ...] = (_FORCE,)
    position_gains: tuple[float, ...] = (_POSITION_GAIN,)
    velocity_gains: tuple[float, ...] = (_VELOCITY_GAIN,)
    most_velocity: float = -1.0  # If not positive, the last one stays.
    dampings: tuple[float, ...] = (1.0,)  # Of a ball joint's motor.


def of_one(call: Mapping[str, Any]) -> list[Command]:
    return [
        Command(
            int(call["jointIndex"]),
            call["controlMode"],
            (float(call.get("targetPosition", 0.0)),),
            (float(call.get("targetVelocity", 0.0)),),
            (float(call.get("force", _FORCE)),),
            (float(call.get("positionGain", _POSITION_GAIN)),),
            (float(call.get("velocityGain", _VELOCITY_GAIN)),),
            float(call.get("maxVelocity", -1.0)),
        )
    ]


def of_array(call: Mapping[str, Any]) -> list[Command]:
    joints, mode = call["jointIndices"], call["controlMode"]
    columns: list[Iterable[tuple[float]]] = [
        [(default,)] * len(joints) if call.get(name) is None else zip(map(float, call[name]))
        for name, default in zip(_LISTED, (0.0, 0.0, _FORCE, _POSITION_GAIN, _VELOCITY_GAIN), strict=True)
    ]
    return [
        Command(int(joint), mode, position, velocity, force, kp, kd)
        for joint, position, velocity, force, kp, kd in zip(joints, *columns, strict=False)
    ]


def of_multi_dof(call: Mapping[str, Any]) -> list[Command]:
    return [
        Command(
            int(call["jointIndex"]),
            call["controlMode"],
            _numbers(call.get("targetPosition"))[:4],
            _numbers(call.get("targetVelocity"))[:3],
            _numbers(call.get("force"))[:3],
            _numbers(call.get("positionGain")) or (_POSITION_GAIN,),
            _numbers(call.get("velocityGain")) or (_VELOCITY_GAIN,),
            float(call.get("maxVelocity", -1.0)),
            _numbers(call.get("damping")) or (1.0,),
        )
    ]


def of_multi_dof_array(call: Mapping[str, Any]) -> list[Command]:
    joints, commands = call["jointIndices"], []
    given = {
        one: call[many] for many, one in _LISTED.items() if call.get(many) is not None and len(call[many])
    }
    if all(len(each) == len(joints) for each in given.values()):  # Else PyBullet does nothing.
        for index, joint in enumerate(joints):
            own = {name: each[index] for name, each in given.items()}
            commands += of_multi_dof(own | {"jointIndex": joint, "controlMode": call["controlMode"]})
    return commands


def of_obsolete(call: Mapping[str, Any]) -> list[Command]:
    """`setJointMotorControl` takes no keywords, and what its numbers mean depends on how many there are."""
    numbers, mode = [call[name] for name in "abcde" if name in call], call["controlMode"]
    if len(numbers) == 5:
        names = ["targetPosition", "targetVelocity", "force", "positionGain", "velocityGain"]
    elif mode == p.POSITION_CONTROL:
        names = ["targetPosition", "force", "positionGain"]
    else:
        names = ["targetVelocity", "force", "velocityGain"] if mode == p.VELOCITY_CONTROL else ["force"]
    named = dict(zip(names, numbers, strict=False))
    if len(numbers) == 5 and mode == p.TORQUE_CONTROL:
        named["force"] = 0.0
    return of_one({**call, **named})


def _numbers(value: Any) -> tuple[float, ...]:
    if value is None:
        return ()
    try:
        return tuple(map(float, value))
    except TypeError:
        return (float(value),)
