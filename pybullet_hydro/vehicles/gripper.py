"""A gripper that holds a loose body by a fixed constraint."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pybullet as p

from pybullet_hydro.core.arrays import VectorLike
from pybullet_hydro.core.checks import named_options, positive, vector, whole_number
from pybullet_hydro.core.errors import InputError
from pybullet_hydro.core.fields import check_fields, positive_up_to
from pybullet_hydro.core.vectors import Quaternion, Vec, add, cross, rotate, rotation_of, sub

_UPRIGHT = (0.0, 0.0, 0.0, 1.0)
_MOST_REACH = 10.0


@named_options
@dataclass(frozen=True, kw_only=True)
class Gripper:
    """An action above 0 closes it, and any other opens it.

    While closed it takes the first loose body whose centre of mass comes within `reach`, and holds that as it
    then lies.

    Attributes:
        position: Of its jaws, in the frame of `link` [m].
        link: PyBullet's index; -1 is the base.
        reach: At most 10 [m]. By default, about the opening of a small ROV's jaws.
        max_speed: A body that passes faster slips through [m/s].
        max_force: Beyond this force [N], or torque [N m], the body slides in the jaws.
    """

    position: VectorLike
    link: int = -1
    reach: float = 0.1
    max_speed: float = 0.2
    max_force: float = 120.0

    def __post_init__(self) -> None:
        check_fields(self, vector, "position")
        check_fields(self, whole_number, "link", minimum=-1)
        check_fields(self, positive_up_to, "reach", maximum=_MOST_REACH)
        check_fields(self, positive, "max_speed", "max_force")


class Jaws:
    """A `Gripper` on its body.

    Attributes:
        candidates: The only bodies that it may take; None for any.
    """

    name = "grip"

    def __init__(self, client: int, body: int, gripper: Gripper) -> None:
        if not isinstance(gripper, Gripper):
            raise InputError(f"Vehicle's gripper must be a Gripper(position=...), not {gripper!r:.80}.")
        if gripper.link >= (links := p.getNumJoints(body, client)):
            raise InputError(f"Gripper.link is {gripper.link}, but the body's links are -1 to {links - 1}.")
        self._client, self._body, self._gripper, self.action = client, body, gripper, -1.0
        from_link = p.invertTransform(*p.getDynamicsInfo(body, gripper.link, client)[3:5])
        self._point = p.multiplyTransforms(*from_link, gripper.position, _UPRIGHT)[0]
        self._hold: tuple[int, int] | None = None  # The constraint, and the body in it.
        self.candidates: Sequence[int] | None = None

    @property
    def held(self) -> int | None:
        if self._hold is not None and not self._is_intact(*self._hold):
            self._hold = None
        return None if self._hold is None else self._hold[1]

    def position(self) -> Vec:
        """In the world."""
        position, orientation, _, _ = self._link_state()
        return add(position, self._arm(orientation))

    def set(self, action: float) -> None:
        self.action = action
        if action > 0.0 and self.held is None:
            self._close()
        elif action <= 0.0 and self.held is not None and self._hold is not None:
            p.removeConstraint(self._hold[0], self._client)
            self._hold = None

    def _close(self) -> None:
        client, gripper = self._client, self._gripper
        position, orientation, velocity, spin = self._link_state()
        arm = self._arm(orientation)
        here, velocity = add(position, arm), add(velocity, cross(spin, arm))
        for body in self._near(here) if self.candidates is None else self.candidates:
            pose = p.getBasePositionAndOrientation(body, client)
            if math.dist(pose[0], here) > gripper.reach:
                continue
            if math.dist(p.getBaseVelocity(body, client)[0], velocity) <= gripper.max_speed:
                # PyBullet's transforms are in single precision, so only the difference goes through them.
                back = p.invertTransform((0.0, 0.0, 0.0), orientation)
                place, turn = p.multiplyTransforms(*back, sub(pose[0], position), pose[1])
                constraint = p.createConstraint(
                    self._body, gripper.link, body, -1, p.JOINT_FIXED, (0, 0, 0), place, (0, 0, 0), turn,
                    physicsClientId=client,
                )  # fmt: skip
                p.changeConstraint(constraint, maxForce=gripper.max_force, physicsClientId=client)
                self._hold = constraint, body
                return

    def _near(self, point: Vec) -> list[int]:
        corners = (np.add(point, side * self._gripper.reach).tolist() for side in (-1.0, 1.0))
        found = {body for body, _ in p.getOverlappingObjects(*corners, self._client) or ()} - {self._body}
        return sorted(body for body in found if p.getDynamicsInfo(body, -1, self._client)[0] > 0.0)

    def _is_intact(self, constraint: int, body: int) -> bool:
        """The user may have removed the constraint, or the body and with it the constraint."""
        try:
            p.getConstraintState(constraint, self._client)
            return p.getConstraintInfo(constraint, self._client)[2] == body
        except p.error:
            return False

    def _arm(self, orientation: Quaternion) -> Vec:
        return rotate(rotation_of(orientation), self._point)

    def _link_state(self) -> tuple[Vec, Quaternion, Vec, Vec]:
        body, link, client = self._body, self._gripper.link, self._client
        if link == -1:
            return (*p.getBasePositionAndOrientation(body, client), *p.getBaseVelocity(body, client))
        state = p.getLinkState(body, link, 1, 1, client)
        return state[0], state[1], state[6], state[7]
