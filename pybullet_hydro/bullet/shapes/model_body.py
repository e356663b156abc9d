"""Making a PyBullet body of a model."""

import math
from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np
import pybullet as p

from pybullet_hydro.bullet.api.quiet import quietly
from pybullet_hydro.bullet.shapes.model_registry import record_model
from pybullet_hydro.bullet.shapes.model_urdf import principal_axes, write_urdf
from pybullet_hydro.core.errors import InputError
from pybullet_hydro.models.description import Inertial, Model
from pybullet_hydro.models.outfit import Outfit
from pybullet_hydro.models.tags.stated import Hold

_TRACE = 1e-9  # Of the model's mass and inertia, for what must move but has none: PyBullet would pin it.
_PYBULLETS_LEAST = 1e-15  # It takes a joint with less inertia than its rounding error for a locked one.
_HOLDING = 1e4  # An ideal servo's force or torque, per kilogram of the model: a thousand times its weight.


def make_body(outfit: Outfit, position: Sequence[float], orientation: Sequence[float], client: int) -> int:
    """Return the new body. If anything fails, none is left."""
    # A range of nothing is the usual way to keep Gazebo from merging a link. A fixed joint costs far less.
    plain = [replace(k, kind="fixed") if k.lower == k.upper == 0.0 else k for k in outfit.model.joints]
    model = _with_free_joints(_with_free_root(replace(outfit.model, joints=plain)), outfit.dummy_propellers)
    file, flags = str(write_urdf(model)), p.URDF_USE_INERTIA_FROM_FILE | p.URDF_USE_IMPLICIT_CYLINDER
    try:
        body: int = quietly(
            p.loadURDF,
            file,
            position,
            orientation,
            useFixedBase=model.is_anchored,
            flags=flags,
            physicsClientId=client,
        )
    except p.error as error:
        raise InputError(f'PyBullet cannot make a body of "{model.file}": {error}') from None
    try:
        joints = [p.getJointInfo(body, index, client) for index in range(p.getNumJoints(body, client))]
        indices = {model.links[0].name: -1} | {info[12].decode(): info[0] for info in joints}
        for link in model.links[model.is_anchored :]:
            moments = principal_axes(link.inertial)[0].tolist()
            p.changeDynamics(body, indices[link.name], localInertiaDiagonal=moments, physicsClientId=client)
        _set_joints(model, outfit.holds, body, indices, client)
        for name in outfit.dummy_propellers:  # PyBullet's default motor would cost time in every step.
            p.setJointMotorControl2(body, indices[name], p.VELOCITY_CONTROL, force=0, physicsClientId=client)
        record_model(client, body, outfit, indices)
    except BaseException:
        p.removeBody(body, client)
        raise
    return body


def _with_free_root(model: Model) -> Model:
    root, total = model.links[0], model.inertial()
    if model.is_anchored or root.inertial.mass:
        return model
    if not total.mass:
        raise InputError(
            f'"{model.file}" has no mass: none of its links has an <inertial> with one. Add one. To keep '
            'it still instead, fix it to a link named "world".'
        )
    tensor = _TRACE * (np.trace(total.tensor) or total.mass) * np.eye(3)
    trace = Inertial(_TRACE * total.mass, root.inertial.center, tensor)
    return replace(model, links=[replace(root, inertial=trace), *model.links[1:]])


def _with_free_joints(model: Model, idle: Collection[str]) -> Model:
    """Give a trace of inertia to each joint that moves none. PyBullet would lock it, or give NaNs."""
    total, links = model.inertial(), {link.name: link for link in model.links}
    moved = {
        link.name: link.inertial.moved(link.pose) for link in model.links
    }  # With all that hangs from it.
    joints = {joint.name: joint for joint in model.joints}
    mass, moment = _TRACE * total.mass, _TRACE * (np.trace(total.tensor) or total.mass)
    for joint in reversed(model.joints):
        load, link = moved[joint.child], links[joint.child]
        arm = load.center - joint.anchor
        tensor = load.tensor + load.mass * (arm @ arm * np.eye(3) - np.outer(arm, arm))
        resisted = {
            "fixed": math.inf,
            "prismatic": load.mass,
            "revolute": joint.axis @ tensor @ joint.axis,
            "spherical": np.linalg.eigvalsh(tensor)[0],
        }[joint.kind]
        if resisted < _PYBULLETS_LEAST and link.name not in idle:
            own = link.inertial
            own = Inertial(own.mass or mass, own.center, own.tensor + moment * np.eye(3))
            links[link.name] = replace(link, inertial=own)
            joints[joint.name] = replace(joint, damping=0.0)  # PyBullet's is explicit, and would diverge.
        moved[joint.parent] = Inertial.total([moved[joint.parent], load])
    return replace(model, links=list(links.values()), joints=list(joints.values()))


def _set_joints(
    model: Model, holds: dict[str, Hold], body: int, indices: dict[str, int], client: int
) -> None:
    """Start each joint within its limits, and give a position motor to those that have a servo."""
    strongest = _HOLDING * model.inertial().mass
    for joint in model.joints:
        if joint.kind in ("revolute", "prismatic"):
            hold, index = holds.get(joint.name), indices[joint.child]
            start = min(max(hold.position if hold else 0.0, joint.lower), joint.upper)
            if start and math.isfinite(start):
                p.resetJointState(body, index, start, physicsClientId=client)
            if hold:
                force = strongest if hold.is_ideal else joint.effort or strongest
                p.setJointMotorControl2(
                    body, index, p.POSITION_CONTROL, targetPosition=start, force=force, physicsClientId=client
                )
