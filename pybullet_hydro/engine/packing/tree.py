"""A body's links and joints, as the engine needs them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from pybullet_hydro.core.arrays import Floats
from pybullet_hydro.core.compiler.records import Table, table
from pybullet_hydro.engine.tables.records import Dof, Link
from pybullet_hydro.geometry.transform import Transform

# PyBullet accelerates neither a lone body's turn nor a joint whose inertia is under this: a double's epsilon.
_NO_INERTIA = float(np.finfo(float).eps)

Masses = Sequence[tuple[float, tuple[float, ...]]]  # Each link's mass and principal moments.


class JointAxis(NamedTuple):
    direction: tuple[float, ...]  # In the link's COM frame.
    slides: bool
    is_checked: bool = True
    axis_scale: float = 1.0


_BASE_AXES = tuple(JointAxis(tuple(unit), slides) for slides in (True, False) for unit in np.eye(3).tolist())


class TreeLink(NamedTuple):
    """Links are numbered from the base, 0, and a parent comes before its children."""

    parent: int
    axes: tuple[JointAxis, ...]  # Of its joint; none if that is fixed.
    rest: Transform  # Its COM frame in the base's, with all joints at zero.
    inertial: Transform  # Its COM frame in its link frame, whose origin is its joint.
    limits: tuple[float, float] = (0.0, -1.0)  # Of its joint. It has none unless the first is the lesser.


@dataclass(frozen=True)
class Tree:
    links: Sequence[TreeLink]
    masses: Masses

    @cached_property
    def groups(self) -> list[int]:
        """For each link, the first of those that are fixed together with it."""
        roots = [0]
        for index, link in enumerate(self.links[1:], start=1):
            roots.append(index if link.axes else roots[link.parent])
        return roots

    @cached_property
    def branches(self) -> list[list[int]]:
        """For each link, itself and all that hang from it."""
        branches = [[index] for index in range(len(self.links))]
        for index in range(len(self.links) - 1, 0, -1):
            branches[self.links[index].parent] += branches[index]
        return branches

    @cached_property
    def inert_joints(self) -> frozenset[int]:
        """The links whose joint moves no inertia.

        PyBullet keeps such a joint's velocity whatever acts on it, a motor too, and passes on all its load.
        """
        inert: set[int] = set()
        for index in range(len(self.links) - 1, 0, -1):
            # A joint further out could move a mass off this one's axis.
            is_rigid = all(each in inert or not self.links[each].axes for each in self.branches[index][1:])
            if len(self.links[index].axes) == 1 and is_rigid and self._joint_inertia(index) < _NO_INERTIA:
                inert.add(index)
        return frozenset(inert)

    def _joint_inertia(self, link: int) -> float:
        """Return the inertia of the link's branch along its joint's one axis, at rest."""
        axis, pivot = self.links[link].axes[0], self.links[link].inertial.inverse().offset
        direction, inertia = np.array(axis.direction), 0.0
        for each in self.branches[link]:
            (mass, moments), (rotation, offset) = self.masses[each], self.relative(link, each)
            speed = direction if axis.slides else np.cross(direction, offset - pivot)
            inertia += mass * speed @ speed + (0.0 if axis.slides else (direction @ rotation) ** 2 @ moments)
        return float(inertia) * axis.axis_scale**2

    @property
    def floats_free(self) -> bool:
        return self.masses[0][0] > 0.0

    @property
    def mass(self) -> float:
        return sum(mass for mass, _ in self.masses)

    @property
    def cannot_turn(self) -> bool:
        return self.floats_free and len(self.links) == 1 and min(self.masses[0][1]) < _NO_INERTIA

    def with_fixed(self, links: Sequence[int]) -> "Tree":
        """Return the tree as it would be if these links' joints were fixed."""
        joined = [link._replace(axes=()) if k in links else link for k, link in enumerate(self.links)]
        return Tree(joined, self.masses) if links else self

    def can_move(self, link: int) -> bool:
        return self.floats_free or self.groups[link] != 0

    def relative(self, outer: int, inner: int) -> Transform:
        """Return one link's COM frame in another's, at rest."""
        return self.links[outer].rest.inverse().after(self.links[inner].rest)

    def group_inertia(self, link: int) -> tuple[float, Floats, Floats]:
        """Return the mass, centre and inertia tensor of the link's rigid group, in the link's COM frame."""
        members = [index for index, root in enumerate(self.groups) if root == self.groups[link]]
        if len(members) == 1:
            return self.masses[link][0], np.zeros(3), np.diag(self.masses[link][1])
        frames = [self.relative(link, each) for each in members]
        masses = [self.masses[each] for each in members]
        total = sum(mass for mass, _ in masses)
        center = np.sum(
            [mass * frame.offset for (mass, _), frame in zip(masses, frames, strict=True)], axis=0
        )
        center, tensor = center / (total or 1.0), np.zeros((3, 3))
        for (mass, moments), (rotation, offset) in zip(masses, frames, strict=True):
            arm = offset - center
            tensor += rotation * moments @ rotation.T + mass * (arm @ arm * np.eye(3) - np.outer(arm, arm))
        return total, center, tensor

    def tables(self, body: int) -> tuple[Table[Link], Table[Dof]]:
        """Return the rows of its links and dofs, without the masses."""
        joints = [_BASE_AXES, *(link.axes for link in self.links[1:])]
        counts = np.array([len(axes) for axes in joints])
        links, dofs = table(len(joints), Link), table(counts.sum(), Dof)
        links["bullet_id"] = [(body, index - 1) for index in range(len(joints))]
        links["parent"] = [link.parent for link in self.links]
        links["dofs"], links["first_dof"] = counts, np.cumsum(counts) - counts
        links["pivot"][1:] = np.reshape([link.inertial.inverse().offset for link in self.links[1:]], (-1, 3))
        dofs["link"] = np.repeat(np.arange(len(joints)), counts)
        for name in JointAxis._fields:
            dofs[name] = [getattr(axis, name) for each in joints for axis in each]
        dofs["motion"][:6, :6] = np.eye(6)
        return links, dofs

    def write_masses(self, links: Table[Link], dofs: Table[Dof]) -> None:
        links["mass"], links["inertia"] = zip(*self.masses, strict=True)
        dofs["is_fixed"][:3] = not self.floats_free
        dofs["is_fixed"][3:6] = not self.floats_free or self.cannot_turn
        dofs["is_fixed"][6:] = [link in self.inert_joints for link in dofs["link"][6:].tolist()]
        dofs["is_checked"][3:6] = not self.cannot_turn
