"""Where a body's links lie."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pybullet as p

from pybullet_hydro.geometry.scaling import unscaled
from pybullet_hydro.geometry.transform import IDENTITY, Transform, rotation_matrix


class Joint(NamedTuple):
    """How a link hangs from its parent, as plain numbers."""

    kind: int
    axis: tuple[float, ...]  # In the link's COM frame.
    pivot: tuple[float, ...]  # In the parent's COM frame.
    parent_to_link: tuple[float, ...]  # A quaternion between the two COM frames, at zero.
    parent: int
    inertial_position: tuple[float, ...]
    inertial_orientation: tuple[float, ...]

    def unscaled(self, scale: float | None) -> "Joint":
        pivot, center = unscaled(self.pivot, scale), unscaled(self.inertial_position, scale)
        return self._replace(pivot=pivot, inertial_position=center)


def read_joints(client: int, body: int) -> tuple[Joint, ...]:
    joints = []
    for link in range(p.getNumJoints(body, client)):
        info = p.getJointInfo(body, link, client)
        joints.append(Joint(info[2], *info[13:17], *p.getDynamicsInfo(body, link, client)[3:5]))
    return tuple(joints)


def rest_placements(joints: Sequence[Joint]) -> dict[int, Transform]:
    """Return each link's COM frame in the base's, with all joints at zero."""
    placements = {-1: IDENTITY}
    for link, joint in enumerate(joints):
        placements[link] = placements[joint.parent].after(_in_parent(joint, ()))
    return placements


def world_placements(client: int, body: int, joints: Sequence[Joint]) -> dict[int, Transform]:
    """Return each link's COM frame in the world, now.

    The poses are computed from the joint positions. `getLinkState` is a step old, and asking it for forward
    kinematics would update the cached pose that PyBullet uses for the user's own external forces.
    """
    placements = {-1: Transform.of(*p.getBasePositionAndOrientation(body, client))}
    for link, joint in enumerate(joints):
        if joint.kind == p.JOINT_PLANAR:
            placements[link] = Transform.of(*p.getLinkState(body, link, 0, 1, client)[:2])
            continue
        position = () if joint.kind == p.JOINT_FIXED else p.getJointStateMultiDof(body, link, client)[0]
        placements[link] = placements[joint.parent].after(_in_parent(joint, position))
    return placements


def _in_parent(joint: Joint, position: Sequence[float]) -> Transform:
    rotation = rotation_matrix(joint.parent_to_link).T
    arm = np.array(joint.inertial_position) @ rotation_matrix(joint.inertial_orientation)
    if joint.kind == p.JOINT_PLANAR:  # PyBullet puts a planar link's centre of mass on the pivot.
        arm = np.zeros(3)
    elif position and joint.kind == p.JOINT_PRISMATIC:
        arm = arm + position[0] * np.array(joint.axis)
    elif position and joint.kind == p.JOINT_REVOLUTE:
        axis = np.array(joint.axis) / (np.linalg.norm(joint.axis) or 1.0)
        rotation = rotation @ rotation_matrix([*axis * np.sin(0.5 * position[0]), np.cos(0.5 * position[0])])
    elif position and joint.kind == p.JOINT_SPHERICAL:
        rotation = rotation @ rotation_matrix(position)
    return Transform(rotation, np.array(joint.pivot) + rotation @ arm)
