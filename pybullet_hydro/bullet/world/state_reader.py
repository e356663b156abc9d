"""Copies the poses, velocities, motor forces and joint positions of bodies into the engine's readings."""

import copy
import math
import struct
from collections.abc import Collection, Iterable

import pybullet as p

from pybullet_hydro.core.arrays import Floats
from pybullet_hydro.engine.packing.tree import Tree
from pybullet_hydro.engine.tables.records import READINGS_PER_LINK

_MOST_AT_ONCE = 127  # `getLinkStates` raises for a body with more.
_LINK = struct.Struct(f"{READINGS_PER_LINK}d")
_AT_REST = struct.Struct("7d48x")  # A pose, and zeros.


class Reader:
    def __init__(self, client: int, readings: Floats) -> None:
        self._client, self._readings, self._up = client, readings.data, 2
        # For each: its id, the byte at which its readings start, its joints, and the height of `pass_over`.
        self._bodies: dict[int, tuple[int, int, _Joints | None, float]] = {}
        self._for_step = dict(self._bodies)
        self.never_pass_over: Collection[int] = ()

    def change(self, gone: Iterable[int], added: Iterable[tuple[int, Tree, int]], readings: Floats) -> None:
        """Each body that is added comes with its tree and the index of its first reading."""
        self._readings, self.never_pass_over = readings.data, ()
        for body in gone:
            del self._bodies[body], self._for_step[body]
        for body, tree, first in added:
            joints = _Joints(tree) if len(tree.links) > 1 else None
            self._bodies[body] = self._for_step[body] = body, first * readings.itemsize, joints, math.inf

    def of_some(self, bodies: Iterable[int]) -> "Reader":
        """Return a reader of these bodies alone, into the same readings."""
        some = copy.copy(self)
        some._bodies = some._for_step = {body: self._bodies[body] for body in bodies}
        return some

    def pass_over(self, bodies: Iterable[int], heights: Floats, up: int) -> None:
        """Set each body's height above which it stays dry. There a step does not read its velocity."""
        for body, height in zip(bodies, heights.tolist(), strict=True):
            self._for_step[body] = (*self._bodies[body][:3], height)
        self._up = up

    def read(self, for_step: bool = False) -> None:
        client, readings, store, up = self._client, self._readings, _LINK.pack_into, self._up
        for body, start, joints, dry_above in (self._for_step if for_step else self._bodies).values():
            position, (i, j, k, real) = p.getBasePositionAndOrientation(body, client)
            x, y, z = position
            if position[up] > dry_above and body not in self.never_pass_over:
                _AT_REST.pack_into(readings, start, x, y, z, i, j, k, real)
                continue
            (u, v, w), (roll, pitch, yaw) = p.getBaseVelocity(body, client)
            store(readings, start, x, y, z, i, j, k, real, u, v, w, roll, pitch, yaw)
            if joints is not None:
                joints.layout.pack_into(readings, start + _LINK.size, *joints.read(client, body))


class _Joints:
    def __init__(self, tree: Tree) -> None:
        self._links = list(range(len(tree.links) - 1))
        self._counts = {index: len(link.axes) for index, link in enumerate(tree.links[1:]) if link.axes}
        self._movable = list(self._counts)
        self._is_plain = len(self._links) <= _MOST_AT_ONCE and all(n == 1 for n in self._counts.values())
        self.layout = struct.Struct(
            f"{READINGS_PER_LINK * len(self._links) + 2 * sum(self._counts.values())}d"
        )

    def read(self, client: int, body: int) -> list[float]:
        numbers: list[float] = []
        # Ask for forward kinematics. Otherwise the poses are a step old, also those used to apply forces.
        if len(self._links) <= _MOST_AT_ONCE:
            states = p.getLinkStates(body, self._links, 1, 1, client)
        else:
            states = [p.getLinkState(body, link, 1, 1, client) for link in self._links]
        for state in states:
            numbers += state[0]
            numbers += state[1]
            numbers += state[6]
            numbers += state[7]
        if not self._is_plain:
            positions: list[float] = []
            for joint, count in self._counts.items():
                position, _, _, forces = p.getJointStateMultiDof(body, joint, client)
                numbers += forces if len(forces) == count else (0.0,) * count
                positions += position if count == 1 else (0.0,) * count
            numbers += positions
        elif self._movable:
            angles, _, _, forces = zip(*p.getJointStates(body, self._movable, client), strict=True)
            numbers += forces
            numbers += angles
        return numbers
