"""Reads the arguments of PyBullet's five `setJointMotorControl...` functions, with their defaults.

A script may command each joint in each step, so the usual two make only plain tuples.
"""

from collections.abc import Iterable, Mapping
from itertools import repeat
from typing import Any, NamedTuple, TypeAlias

import pybullet as p

_FORCE, _POSITION_GAIN, _VELOCITY_GAIN = 1e5, 0.1, 1.0
_LISTED = {  # The arguments of `setJointMotorControlMultiDofArray`. It ignores `maxVelocities`.
    "targetPositions": "targetPosition",
    "targetVelocities": "targetVelocity",
    "forces": "force",
    "positionGains": "positionGain",
    "velocityGains": "velocityGain",
}

# For a joint with one axis: its index, target position and velocity, force, and position and velocity gains.
Command: TypeAlias = tuple[int, float, float, float, float, float]


class MultiDofCommand(NamedTuple):
    """PyBullet ignores a sequence whose length does not fit the joint."""

    joint: int
    positions: tuple[float, ...]
    velocities: tuple[float, ...]
    forces: tuple[float, ...]
    position_gains: tuple[float, ...]
    velocity_gains: tuple[float, ...]
    most_velocity: float
    dampings: tuple[float, ...]  # Of a ball joint's motor.


def of_one(call: Mapping[str, Any]) -> Iterable[Command]:
    return (
        (
            call["jointIndex"],
            call.get("targetPosition", 0.0),
            call.get("targetVelocity", 0.0),
            call.get("force", _FORCE),
            call.get("positionGain", _POSITION_GAIN),
            call.get("velocityGain", _VELOCITY_GAIN),
        ),
    )


def of_array(call: Mapping[str, Any]) -> Iterable[Command]:
    if not len(call["jointIndices"]):  # PyBullet then looks at nothing else.
        return ()
    return zip(
        map(int, call["jointIndices"]),
        call.get("targetPositions", repeat(0.0)),
        call.get("targetVelocities", repeat(0.0)),
        call.get("forces", repeat(_FORCE)),
        call.get("positionGains", repeat(_POSITION_GAIN)),
        call.get("velocityGains", repeat(_VELOCITY_GAIN)),
        strict=False,
    )


def of_obsolete(call: Mapping[str, Any]) -> Iterable[Command]:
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


def of_multi_dof(call: Mapping[str, Any]) -> list[MultiDofCommand]:
    return [
        MultiDofCommand(
            int(call["jointIndex"]),
            _numbers(call.get("targetPosition"))[:4],
            _numbers(call.get("targetVelocity"))[:3],
            _numbers(call.get("force"))[:3],
            _numbers(call.get("positionGain")) or (_POSITION_GAIN,),
            _numbers(call.get("velocityGain")) or (_VELOCITY_GAIN,),
            float(call.get("maxVelocity", -1.0)),
            _numbers(call.get("damping")) or (1.0,),
        )
    ]


def of_multi_dof_array(call: Mapping[str, Any]) -> list[MultiDofCommand]:
    joints, commands = call["jointIndices"], []
    given = {
        one: call[many] for many, one in _LISTED.items() if call.get(many) is not None and len(call[many])
    }
    if all(len(each) == len(joints) for each in given.values()):  # Else PyBullet does nothing.
        for index, joint in enumerate(joints):
            commands += of_multi_dof({"jointIndex": joint} | {name: given[name][index] for name in given})
    return commands


def _numbers(value: Any) -> tuple[float, ...]:
    if value is None:
        return ()
    try:
        return tuple(map(float, value))
    except TypeError:
        return (float(value),)
