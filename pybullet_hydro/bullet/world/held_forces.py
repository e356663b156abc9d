"""The user's forces for one step, to be given again in each of its substeps, since PyBullet clears them."""

from collections.abc import Sequence

import pybullet as p

from pybullet_hydro.bullet.api.hook import original
from pybullet_hydro.bullet.shapes.colliders import BODY_TYPE, SOFT_BODY
from pybullet_hydro.bullet.world.external_forces import ExternalForces
from pybullet_hydro.core.vectors import Vec, add, cross, get3, get4, rotate, rotation_of, sub


class HeldForces:
    """As in PyBullet's own substeps, a link's force and its torque about its centre keep their directions."""

    def __init__(self, client: int, external: ExternalForces) -> None:
        self._client, self._external = client, external
        self._stable_pd_calls = list(external.stable_pd_calls)
        self._joint_forces: list[tuple[int, int, list[float]]] = []
        self._wrenches: list[tuple[int, int, Vec, Vec]] = []
        self._node_forces: list[tuple[int, int, Vec]] = []
        for (body, link), sums in external.pending.items():
            if any(sums[12:]):
                is_ball = p.getJointInfo(body, link, client)[2] == p.JOINT_SPHERICAL
                self._joint_forces.append((body, link, sums[12:] if is_ball else sums[12:13]))
            if any(sums[:12]):
                try:
                    self._hold(body, link, sums)
                except p.error:  # PyBullet ignores a force on a body that does not exist.
                    continue

    def apply_again(self) -> None:
        client, external, frame = self._client, self._external, p.WORLD_FRAME
        for body, link, force, torque in self._wrenches:
            center = self._pose(body, link)[0]
            original("applyExternalForce")(body, link, force, center, frame, client)
            original("applyExternalTorque")(body, link, torque, frame, client)
            external.add_force(body, link, force, center, frame)
            external.add_torque(body, link, torque, frame)
        for body, node, force in self._node_forces:
            original("applyExternalForce")(body, node, force, (0.0, 0.0, 0.0), frame, client)
        for body, joint, forces in self._joint_forces:
            original("setJointMotorControlMultiDof")(
                body, joint, p.TORQUE_CONTROL, force=forces, physicsClientId=client
            )
            external.add_joint_forces(body, joint, forces)
        for call in self._stable_pd_calls:
            original("setJointMotorControlMultiDofArray")(**call)

    def _hold(self, body: int, link: int, sums: list[float]) -> None:
        force, torque = get3(sums), get3(sums[3:])
        if p.getDynamicsInfo(body, -1, self._client)[BODY_TYPE] == SOFT_BODY:
            self._node_forces.append((body, link, add(force, get3(sums[6:]))))
            return
        center, orientation = self._pose(body, link)
        rotation, torque = rotation_of(get4(orientation)), sub(torque, cross(get3(center), force))
        force, torque = (
            add(force, rotate(rotation, get3(sums[6:]))),
            add(torque, rotate(rotation, get3(sums[9:]))),
        )
        self._wrenches.append((body, link, force, torque))

    def _pose(self, body: int, link: int) -> Sequence[Sequence[float]]:
        """Forward kinematics also renews the pose about which PyBullet takes a force's moment."""
        if link < 0 or not p.getNumJoints(body, self._client):
            return p.getBasePositionAndOrientation(body, self._client)
        return p.getLinkState(body, link, 0, 1, self._client)[:2]
