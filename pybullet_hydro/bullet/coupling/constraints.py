"""Reads the constraints of `createConstraint`."""

import math
from collections.abc import Sequence
from typing import Any, TypeAlias

import pybullet as p

from pybullet_hydro.bullet.coupling.pairs import WORLD, Key
from pybullet_hydro.bullet.world.body_registry import BodyRegistry
from pybullet_hydro.core.compiler.records import Table
from pybullet_hydro.engine.tables.rows import FIXED, GEAR, POINT, PRISMATIC, Constraint

Info: TypeAlias = tuple[Any, ...]  # From `getConstraintInfo`.

_KINDS = {p.JOINT_POINT2POINT: POINT, p.JOINT_FIXED: FIXED, p.JOINT_PRISMATIC: PRISMATIC, p.JOINT_GEAR: GEAR}
_UPRIGHT = (0.0, 0.0, 0.0, 1.0)
# Until `changeConstraint` sets `maxForce`, PyBullet reports this, and takes it as an impulse for each step.
_DEFAULT_LIMIT = 500.0


def constraint_ids(client: int) -> list[int]:
    return [p.getConstraintUniqueId(index, client) for index in range(p.getNumConstraints(client))]


def key_of(info: Info) -> Key:
    return info[0], max(info[2], WORLD), info[1], info[3] if info[2] >= 0 else -1


class Constraints:
    def __init__(self, client: int, registry: BodyRegistry) -> None:
        self._client, self._registry = client, registry
        self.infos: dict[int, Info] = {}  # By id.
        self._limited: set[int] = set()  # Those whose limit of 500 has shown itself to be a force.

    def read(self) -> bool:
        """Return whether they now join other links."""
        client, before = self._client, self.infos
        bodies = self._registry.bodies
        infos = ((each, p.getConstraintInfo(each, client)) for each in sorted(constraint_ids(client)))
        self.infos = {
            each: info for each, info in infos if info[0] in bodies and (info[2] < 0 or info[2] in bodies)
        }
        if self.infos == before:
            return False
        self._limited &= self.infos.keys()
        return [(k, each[:5]) for k, each in self.infos.items()] != [
            (k, each[:5]) for k, each in before.items()
        ]

    def forget_all(self) -> None:
        """After `resetSimulation`, which gives the ids out again."""
        self._limited.clear()

    def bodies_with_unknown_rows(self) -> set[int]:
        return {body for info in self.infos.values() if not self._is_known(info) for body in key_of(info)[:2]}

    def _is_known(self, info: Info) -> bool:
        """Some constraints on a maximal-coordinate body have rows that PyBullet does not report."""
        is_first, is_second = (self._is_rigid(info[end]) for end in (0, 2))
        if info[4] == p.JOINT_GEAR:
            ends = (info[0], info[1]), (info[2], info[3])
            return not is_first and all(
                link >= 0
                and p.getJointInfo(body, link, self._client)[2] in (p.JOINT_REVOLUTE, p.JOINT_PRISMATIC)
                for body, link in ends
            )
        if is_first and (max(info[1], info[3]) >= 0 or info[4] == p.JOINT_PRISMATIC):
            return False
        return info[4] in _KINDS and (
            is_first or not is_second or info[4] == p.JOINT_POINT2POINT or info[9] == _UPRIGHT
        )

    def write(self, ids: Sequence[int], rows: Table[Constraint], step: float, erp: float) -> None:
        """Fill in all but each row's pair and forces."""
        for row, each in zip(rows, ids, strict=False):
            info = self.infos[each]
            is_rigid = self._is_rigid(info[0])  # Such a constraint ignores its frames and its limit.
            row["kind"], row["axis"], row["pivots"] = _KINDS[info[4]], info[5], info[6:8]
            row["frames"] = (_UPRIGHT, _UPRIGHT) if is_rigid else [_unit(frame) for frame in info[8:10]]
            is_impulse = info[10] == _DEFAULT_LIMIT and each not in self._limited
            row["max_impulse"] = math.inf if is_rigid else info[10] * (1.0 if is_impulse else step)
            if info[4] == p.JOINT_GEAR:
                row["gear_ratio"], row["gear_target"] = self._gear(info, erp / step)

    def read_forces(self, ids: Sequence[int], rows: Table[Constraint], step: float) -> None:
        for row, each in zip(rows, ids, strict=False):
            # PyBullet cannot report those of a maximal-coordinate body. Having no limit, they are not needed.
            info = self.infos[each]
            forces = () if self._is_rigid(info[0]) else p.getConstraintState(each, self._client) or ()
            row["forces"] = (*forces, *(0.0,) * (6 - len(forces)))
            if info[10] == _DEFAULT_LIMIT and math.isclose(
                max(map(abs, forces), default=0.0), _DEFAULT_LIMIT, rel_tol=1e-12
            ):
                self._limited.add(each)
                row["max_impulse"] = _DEFAULT_LIMIT * step

    def _is_rigid(self, body: int) -> bool:
        return body in self._registry.bodies and self._registry.bodies[body].is_rigid

    def _gear(self, info: Info, rate: float) -> tuple[float, float]:
        """Return its ratio and its target. PyBullet takes both joints' positions from the first body."""
        body, ratio, aux, goal, erp = info[0], info[11] or 1.0, info[12], info[13], info[14]
        offset, speed = p.getJointState(body, aux, self._client)[:2] if aux > 0 else (0.0, 0.0)
        if erp > 0.0 and info[3] < p.getNumJoints(body, self._client):
            first, second = (p.getJointState(body, info[end], self._client)[0] for end in (1, 3))
            speed += rate * erp * (goal - (first - offset + ratio * second))
        return ratio, speed


def _unit(quaternion: Sequence[float]) -> list[float]:
    length = math.hypot(*quaternion) or 1.0
    return [each / length for each in quaternion]
