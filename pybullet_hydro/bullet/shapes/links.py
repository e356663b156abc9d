"""Reads a body's links from PyBullet: their tree and their masses."""

import numpy as np
import pybullet as p

from pybullet_hydro.bullet.shapes.inertial_frames import inertial_frame
from pybullet_hydro.bullet.shapes.link_poses import Joint, read_joints, rest_placements
from pybullet_hydro.engine.packing.tree import JointAxis, Masses, Tree, TreeLink
from pybullet_hydro.geometry.transform import Transform

_UNITS = ((1.0, 0.0, 0.0), (0.0, 1.0, 0.0), (0.0, 0.0, 1.0))


def read_masses(client: int, body: int, links: int) -> Masses:
    dynamics = [p.getDynamicsInfo(body, link, client) for link in range(-1, links - 1)]
    return [(each[0], each[2]) for each in dynamics]


def read_tree(client: int, body: int, masses: Masses) -> Tree:
    joints = read_joints(client, body)
    rest = rest_placements(joints)
    links = [TreeLink(-1, (), rest[-1], Transform.of(*inertial_frame(client, body, -1)))]
    for index, joint in enumerate(joints):
        inertial = Transform.of(joint.inertial_position, joint.inertial_orientation)
        limits = p.getJointInfo(body, index, client)[8:10]
        links.append(TreeLink(joint.parent + 1, _axes(joint), rest[index], inertial, limits))
    return Tree(links, masses)


def _axes(joint: Joint) -> tuple[JointAxis, ...]:
    if joint.kind in (p.JOINT_REVOLUTE, p.JOINT_PRISMATIC):
        length = float(np.linalg.norm(joint.axis)) or 1.0
        direction = tuple(each / length for each in joint.axis)
        return (JointAxis(direction, joint.kind == p.JOINT_PRISMATIC, abs(length - 1.0) < 1e-7, length),)
    if joint.kind == p.JOINT_FIXED:
        return ()
    turns = tuple(JointAxis(unit, False, is_checked=False) for unit in _UNITS)
    # PyBullet does not report a planar joint's plane. So the joint is modelled as free, and the force that
    # keeps the link in the plane is estimated as a disturbance.
    return (
        turns
        if joint.kind == p.JOINT_SPHERICAL
        else (*(JointAxis(u, True, is_checked=False) for u in _UNITS), *turns)
    )
