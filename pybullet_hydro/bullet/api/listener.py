"""What a client's listener is told of each of PyBullet's wrapped calls."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, Protocol

import pybullet as p

from pybullet_hydro.bullet.api import motor_calls
from pybullet_hydro.bullet.api.motor_calls import Command, MultiDofCommand

# Takes a step in place of PyBullet's function, which it is given.
StepTaker = Callable[[Callable[[], Any]], Any]


class Listener(Protocol):
    """Callbacks for one client. All but `before_step` run after PyBullet's own function.

    `before_step` may return a function that takes the step itself, and then `after_step` is not called.
    `interrupted` follows an exception within a step, and returns whether the step's forces are applied. The
    step is then completed, so `after_step` may be called again after it was cut short, or had just ended.

    `pushed` and `twisted` report an external force and an external torque. `commanded` is joint control, but
    for `STABLE_PD_CONTROL`, which is `stabilised`. `moved` is a reset of a pose or a velocity, `changed` is
    `changeDynamics`, `configured` is a change of gravity, time step or engine parameters, `sensed` switches a
    force sensor, and `emptied` is `resetSimulation`.
    """

    def before_step(self) -> StepTaker | None: ...
    def after_step(self) -> None: ...
    def interrupted(self, error: BaseException) -> bool: ...
    def pushed(
        self, body: int, link: int, force: Sequence[float], point: Sequence[float], frame: int
    ) -> None: ...
    def twisted(self, body: int, link: int, torque: Sequence[float], frame: int) -> None: ...
    def commanded(self, body: int, mode: int, commands: Iterable[Command], most_velocity: float) -> None: ...
    def commanded_multi_dof(self, body: int, mode: int, commands: Iterable[MultiDofCommand]) -> None: ...
    def stabilised(self, body: int, call: dict[str, Any]) -> None: ...
    def moved(self, body: int) -> None: ...
    def changed(self, body: int, call: dict[str, Any]) -> None: ...
    def sensed(self, body: int, joint: int, is_on: bool) -> None: ...
    def removed(self, body: int) -> None: ...
    def configured(self, call: dict[str, Any]) -> None: ...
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


def _tell_motors(read: Callable[[dict[str, Any]], Iterable[Command]]) -> Callable[..., None]:
    def tell(listener: Listener, call: dict[str, Any]) -> None:
        body = call["bodyUniqueId"] if "bodyUniqueId" in call else call["bodyIndex"]
        listener.commanded(body, call["controlMode"], read(call), call.get("maxVelocity", 0.0))

    return tell


def _tell_multi_dof(read: Callable[[dict[str, Any]], list[MultiDofCommand]]) -> Callable[..., None]:
    def tell(listener: Listener, call: dict[str, Any]) -> None:
        if call["controlMode"] == p.STABLE_PD_CONTROL:
            listener.stabilised(_body(call), call)
        else:
            listener.commanded_multi_dof(_body(call), call["controlMode"], read(call))

    return tell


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
    "setPhysicsEngineParameter fixedTimeStep numSolverIterations useSplitImpulse "
    "splitImpulsePenetrationThreshold numSubSteps collisionFilterMode contactBreakingThreshold "
    "maxNumCmdPer1ms enableFileCaching restitutionVelocityThreshold erp contactERP frictionERP "
    "enableConeFriction deterministicOverlappingPairs allowedCcdPenetration jointFeedbackMode "
    "solverResidualThreshold contactSlop enableSAT constraintSolverType globalCFM minimumSolverIslandSize "
    "reportSolverAnalytics warmStartingFactor sparseSdfVoxelSize numNonContactInnerIterations "
    "physicsClientId",
)
_CHANGE_DYNAMICS = (
    "changeDynamics bodyUniqueId linkIndex mass lateralFriction spinningFriction rollingFriction restitution "
    "linearDamping angularDamping contactStiffness contactDamping frictionAnchor localInertiaDiagonal "
    "ccdSweptSphereRadius contactProcessingThreshold activationState jointDamping anisotropicFriction "
    "maxJointVelocity collisionMargin jointLowerLimit jointUpperLimit jointLimitForce sleepThreshold "
    "physicsClientId"
)
# Each key is a function's name, followed by its positional parameters.
TOLD: dict[str, Callable[..., None]] = {
    "applyExternalForce objectUniqueId linkIndex forceObj posObj flags physicsClientId": _tell_force,
    "applyExternalTorque objectUniqueId linkIndex torqueObj flags physicsClientId": _tell_torque,
    "setJointMotorControl2 bodyUniqueId jointIndex controlMode targetPosition targetVelocity force "
    "positionGain velocityGain maxVelocity physicsClientId": _tell_motors(motor_calls.of_one),
    "setJointMotorControl bodyUniqueId jointIndex controlMode a b c d e": _tell_motors(
        motor_calls.of_obsolete
    ),
    "setJointMotorControlArray bodyUniqueId jointIndices controlMode targetPositions targetVelocities forces "
    "positionGains velocityGains physicsClientId": _tell_motors(motor_calls.of_array),
    "setJointMotorControlMultiDof bodyUniqueId jointIndex controlMode targetPosition targetVelocity force "
    "positionGain velocityGain maxVelocity damping physicsClientId": _tell_multi_dof(
        motor_calls.of_multi_dof
    ),
    "setJointMotorControlMultiDofArray bodyUniqueId jointIndices controlMode targetPositions "
    "targetVelocities forces positionGains velocityGains maxVelocities physicsClientId": _tell_multi_dof(
        motor_calls.of_multi_dof_array
    ),
    **{f"{signature} physicsClientId": _tell_moved for signature in _RESETS},
    **dict.fromkeys(_SETTINGS, lambda listener, call: listener.configured(call)),
    _CHANGE_DYNAMICS: lambda listener, call: listener.changed(_body(call), call),
    "enableJointForceTorqueSensor bodyUniqueId jointIndex enableSensor physicsClientId": _tell_sensor,
    "removeBody bodyUniqueId physicsClientId": lambda listener, call: listener.removed(_body(call)),
    "setRealTimeSimulation enableRealTimeSimulation physicsClientId": lambda to, _: to.set_real_time(),
    "resetSimulation flags physicsClientId": lambda listener, _: listener.emptied(),
}
