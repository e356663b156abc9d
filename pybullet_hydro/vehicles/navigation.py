"""Where a vehicle is, and what it is like, as PyBullet knows it."""

import math
from typing import NamedTuple

import numpy as np
import pybullet as p

from pybullet_hydro.bullet.shapes.read import read_shapes
from pybullet_hydro.control.arguments import AddedMass
from pybullet_hydro.core.arrays import Floats
from pybullet_hydro.core.errors import InputError
from pybullet_hydro.geometry.transform import Transform, rotation_matrix


class Fix(NamedTuple):
    """Of the base's centre of mass, in world axes. `rotation` turns the vehicle's axes into those."""

    position: Floats
    rotation: Floats
    velocity: Floats
    spin: Floats

    @property
    def speed(self) -> float:
        return math.hypot(*self.velocity)

    @property
    def heading(self) -> float:
        return math.atan2(self.rotation[1, 0], self.rotation[0, 0])


class Navigator:
    """The vehicle's axes are the base's link axes once the body is turned by `turn` about z."""

    def __init__(self, client: int, body: int, turn: float) -> None:
        self._client, self._body = client, body
        self._turn = rotation_matrix((0.0, 0.0, math.sin(0.5 * turn), math.cos(0.5 * turn)))
        self.origin = np.zeros(3)  # The point of the world from which a fix's position is counted.
        self._from_link = rotation_matrix(p.getDynamicsInfo(body, -1, client)[4]).T @ self._turn.T

    def fix(self) -> Fix:
        position, orientation = p.getBasePositionAndOrientation(self._body, self._client)
        velocity, spin = p.getBaseVelocity(self._body, self._client)
        rotation = np.reshape(p.getMatrixFromQuaternion(orientation), (3, 3)) @ self._from_link
        return Fix(position - self.origin, rotation, np.array(velocity), np.array(spin))

    def link_frame(self, link: int) -> Transform:
        """Return where a link's frame lies now, in the vehicle's axes and from the base's centre of mass."""
        inertial = Transform.of(*p.getDynamicsInfo(self._body, link, self._client)[3:5])
        return self._mass_frame(link).after(inertial.inverse())

    def length(self) -> float:
        """Return how far the collision shapes reach along the vehicle's x axis."""
        shapes = read_shapes(self._client, self._body, checked=())
        if not shapes:
            raise InputError(f"Body {self._body} has no collision shape to measure. Give Vehicle its length.")
        along = [self._mass_frame(link).points(shape.solid.vertices)[:, 0] for link, shape in shapes.items()]
        return float(np.ptp(np.concatenate(along)))

    def inertia(self, added_mass: AddedMass) -> Floats:
        """Return the six masses and moments, with the added ones. A shape's are guessed to equal its own."""
        own = np.zeros(6)
        for link in self._links():
            mass, _, moments = p.getDynamicsInfo(self._body, link, self._client)[:3]
            rotation, arm = self._mass_frame(link)
            own[:3] += mass
            own[3:] += rotation**2 @ moments + mass * (arm @ arm - arm**2)
        if added_mass is None or isinstance(added_mass, str):
            return own if added_mass is None else 2.0 * own
        added = np.asarray(added_mass, np.float64)
        turn = np.kron(np.eye(2), self._turn)
        return own + np.diag(turn @ (added if added.ndim == 2 else np.diag(added)) @ turn.T)

    def _links(self) -> range:
        return range(-1, p.getNumJoints(self._body, self._client))

    def _mass_frame(self, link: int) -> Transform:
        if link == -1:
            return Transform(self._from_link.T, np.zeros(3))
        fix, state = self.fix(), p.getLinkState(self._body, link, 0, 1, self._client)
        return Transform(fix.rotation, fix.position + self.origin).inverse().after(Transform.of(*state[:2]))
