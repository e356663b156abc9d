"""What a client's listener is told of each of PyBullet's wrapped calls."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, Protocol

import pybullet as p


class Listener(Protocol):
    """Callbacks for one client. All but `before_step` run after PyBullet's own function.

    `pushed`, `twisted` and `drove` report an external force, an external torque and joint torques. `moved`
    is a reset of a pose or a velocity, `changed` is `changeDynamics`, `configured` is a change of gravity,
    time step or engine parameters, `sensed` switches a force sensor, and `emptied` is `resetSimulation`.
    """

    def before_step(self) -> None: ...
    def after_step(self) -> None: ...
    def pushed(
        self, body: int, link: int, force: Sequence[float], point: Sequence[float], frame: int
    ) -> None: ...
    def twisted(self, body: int, link: int, torque: Sequence[float], frame: int) -> None: ...
    def drove(self, body: int, joints: Iterable[int], forces: Iterable[float | Sequence[float]]) -> None: ...
    def moved(self, body: int) -> None: ...
    def changed(self, body: int) -> None: ...
    def sensed(self, body: int, joint: int, is_on: bool) -> None: ...
    def removed(self, body: int) -> None: ...
    def configured(self) -> None: ...
    def set_real_time(self) -> None: ...
    def emptied(self) -> None: ...
    def disconnected(self) -> None: ...


def _body(call: dict[str, Any]) -> int:
    return call.get("bodyUniqueId", call.get("objectUniqueId", call.get("bodyIndex", -1)))


def _tell_force(listener: Listener, call: dict[str, Any]) -> None:
    listener.pushed(
        call["objectUniqueId"], call["linkIndex"], call["forceObj"], call["posObj"], call["flags"]
    )


def _tell_torque(listener: Listener, call: dict[str, Any]) -> None:
    listener.twisted(call["objectUniqueId"], call["linkIndex"], call["torqueObj"], call["flags"])


def _tell_motor(listener: Listener, call: dict[str, Any]) -> None:
    if call["controlMode"] == p.TORQUE_CONTROL and "force" in call:
        listener.drove(_body(call), [call["jointIndex"]], [call["force"]])


def _tell_motors(listener: Listener, call: dict[str, Any]) -> None:
    if call["controlMode"] == p.TORQUE_CONTROL and call.get("forces") is not None:
        listener.drove(_body(call), call["jointIndices"], call["forces"])


def _tell_moved(listener: Listener, call: dict[str, Any]) -> None:
    listener.moved(_body(call))


def _tell_sensor(listener: Listener, call: dict[str, Any]) -> None:
    listener.sensed(_body(call), int(call["jointIndex"]), bool(call.get("enableSensor", True)))


_RESETS = (
    "resetBasePositionAndOrientation bodyUniqueId posObj ornObj",
    "resetBaseVelocity objectUniqueId linearVelocity angularVelocity",
    "resetJointState bodyUniqueId jointIndex targetValue targetVelocity",
    "resetJointStateMultiDof bodyUniqueId jointIndex targetValue targetVelocity",
    "resetJointStatesMultiDof bodyUniqueId jointIndices targetValues targetVelocities",
)
_SETTINGS = (
    "setGravity gravX gravY gravZ physicsClientId",
    "setTimeStep timeStep physicsClientId",
    "setPhysicsEngineParameter",
)
# Each key is a function's name, followed by its positional parameters.
TOLD: dict[str, Callable[..., None]] = {
    "applyExternalForce objectUniqueId linkIndex forceObj posObj flags physicsClientId": _tell_force,
    "applyExternalTorque objectUniqueId linkIndex torqueObj flags physicsClientId": _tell_torque,
    "setJointMotorControl2 bodyUniqueId jointIndex controlMode targetPosition targetVelocity force "
    "positionGain velocityGain maxVelocity physicsClientId": _tell_motor,
    "setJointMotorControlArray bodyUniqueId jointIndices controlMode targetPositions targetVelocities forces "
    "positionGains velocityGains physicsClientId": _tell_motors,
    "setJointMotorControlMultiDof bodyUniqueId jointIndex controlMode targetPosition targetVelocity force "
    "positionGain velocityGain maxVelocity physicsClientId": _tell_motor,
    "setJointMotorControlMultiDofArray bodyUniqueId jointIndices controlMode targetPositions "
    "targetVelocities forces positionGains velocityGains maxVelocities physicsClientId": _tell_motors,
    **{f"{signature} physicsClientId": _tell_moved for signature in _RESETS},
    **dict.fromkeys(_SETTINGS, lambda listener, _: listener.configured()),
    "changeDynamics bodyUniqueId": lambda listener, call: listener.changed(_body(call)),
    "enableJointForceTorqueSensor bodyUniqueId jointIndex enableSensor physicsClientId": _tell_sensor,
    "removeBody bodyUniqueId physicsClientId": lambda listener, call: listener.removed(_body(call)),
    "setRealTimeSimulation enableRealTimeSimulation physicsClientId": lambda to, _: to.set_real_time(),
    "resetSimulation flags physicsClientId": lambda listener, _: listener.emptied(),
    "disconnect physicsClientId": lambda listener, _: listener.disconnected(),
}
