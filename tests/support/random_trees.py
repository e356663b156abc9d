"""Seeded random trees of links, and the engine's tables for one, with no water and no world."""

import numpy as np
import pybullet as p

from pybullet_hydro.core.compiler.records import table
from pybullet_hydro.devices.layout import DeviceRow
from pybullet_hydro.engine.tables.records import Body, BodyRow
from pybullet_hydro.wetting.part import Part

JOINT_DOFS = {p.JOINT_REVOLUTE: 1, p.JOINT_PRISMATIC: 1, p.JOINT_SPHERICAL: 3, p.JOINT_FIXED: 0}


def random_joints(random):
    """Return the parent and the kind of 4 to 10 joints. The base is link 0, and joint i carries link i + 1.

    Every tree has each kind of joint, and a branch.
    """
    kinds = random.permutation([*JOINT_DOFS, *random.choice(list(JOINT_DOFS), random.integers(7))])
    parents = [int(random.integers(index + 1)) for index in range(len(kinds) - 1)]
    return list(zip([*parents, int(random.choice(parents))], kinds.tolist(), strict=True))


def random_unit(random, size):
    """Return a direction, or with a size of 4 a quaternion."""
    vector = random.normal(size=size)
    return vector / np.linalg.norm(vector)


def body_of(tree):
    links, dofs = tree.tables(0)
    tree.write_masses(links, dofs)
    row = table(1, BodyRow)
    row["mass"], row["floats_free"] = tree.mass, tree.floats_free
    return Body(row, links, dofs, table(0, Part), table(0, DeviceRow))
