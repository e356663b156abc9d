"""A robot as links and joints, whatever format it came in."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np

from pybullet_hydro.core.arrays import Floats
from pybullet_hydro.geometry.solid import Solid
from pybullet_hydro.geometry.transform import IDENTITY, Transform
from pybullet_hydro.models.documents import Node

WORLD = "world"  # As a joint's parent, it anchors the model.
JointKind = Literal["fixed", "revolute", "prismatic", "spherical"]


class MeshFile(NamedTuple):
    path: Path | None
    problem: str = ""  # Why there is no path.
    submesh: str = ""
    is_centered: bool = False


@dataclass(frozen=True, eq=False)
class Shape:
    """A collision shape or a visual.

    Attributes:
        size: A box's sides; a sphere's radius; the radius and the length, along z, of a cylinder or of a
            capsule's straight part; or a mesh's three scale factors.
        pose: In its link's frame.
        mesh: A file, or a solid that the model's own numbers describe.
    """

    kind: Literal["box", "sphere", "cylinder", "capsule", "mesh"]
    size: Floats
    pose: Transform = IDENTITY
    mesh: MeshFile | Solid | None = None
    color: tuple[float, ...] | None = None  # RGBA.
    collides: bool = True  # A collision shape that does not is met by the water alone.


class Inertial(NamedTuple):
    mass: float
    center: Floats
    tensor: Floats  # About the centre.

    @classmethod
    def of_solid(cls, solid: Solid, mass: float) -> "Inertial":
        return cls(mass, solid.centroid, mass * (np.trace(solid.covariance) * np.eye(3) - solid.covariance))

    @classmethod
    def total(cls, parts: Iterable["Inertial"]) -> "Inertial":
        parts = list(parts)
        if not (mass := sum(part.mass for part in parts)):
            return NO_MASS
        center = np.sum([part.mass * part.center for part in parts], axis=0) / mass
        tensor = np.zeros((3, 3))
        for part in parts:
            arm = part.center - center
            tensor += part.tensor + part.mass * (arm @ arm * np.eye(3) - np.outer(arm, arm))
        return cls(mass, center, tensor)

    def moved(self, frame: Transform) -> "Inertial":
        return Inertial(self.mass, frame.points(self.center), frame.rotation @ self.tensor @ frame.rotation.T)

    def times(self, factor: float) -> "Inertial":
        return Inertial(factor * self.mass, self.center, factor * self.tensor)


NO_MASS = Inertial(0.0, np.zeros(3), np.zeros((3, 3)))


@dataclass(frozen=True, eq=False)
class Link:
    name: str
    pose: Transform  # In the model's frame, with all joints at zero.
    inertial: Inertial = NO_MASS  # This and the rest are in the link's frame.
    collisions: tuple[Shape, ...] = ()
    visuals: tuple[Shape, ...] = ()
    friction: float | None = None
    # The origin that the file gives it, to which its tags refer. PyBullet needs the frame on the joint.
    origin: Floats = field(default_factory=lambda: np.zeros(3))


@dataclass(frozen=True, eq=False)
class Joint:
    name: str
    kind: JointKind
    parent: str
    child: str
    anchor: Floats = field(default_factory=lambda: np.zeros(3))  # This and the axis are in the model's frame.
    axis: Floats = field(default_factory=lambda: np.array([0.0, 0.0, 1.0]))
    lower: float = -math.inf
    upper: float = math.inf
    effort: float = 0.0  # This and the velocity are limits, and 0 where there is none.
    velocity: float = 0.0
    damping: float = 0.0
    friction: float = 0.0


class Plugin(NamedTuple):
    node: Node
    scope: str = ""  # What the names of its model's links begin with, such as "arm::".
    link: str = ""  # The link within which it stands, if any.


@dataclass(eq=False)
class Model:
    """Once assembled, the root link is first and is the model's frame, and parents come before children."""

    name: str
    file: Path
    links: list[Link] = field(default_factory=list)
    joints: list[Joint] = field(default_factory=list)
    plugins: list[Plugin] = field(default_factory=list)
    is_anchored: bool = False
    is_lumped: bool = False  # Gazebo merges the links that are fixed together, as it does in a URDF.
    unused: list[str] = field(default_factory=list)  # What the file says that has no effect here.

    def link(self, name: str) -> Link:
        return next(link for link in self.links if link.name == name)

    def joint_to(self, link: str) -> Joint | None:
        return next((joint for joint in self.joints if joint.child == link), None)

    def rigid_group(self, name: str) -> list[Link]:
        """Return the links that are fixed together with this one, itself included, parents first."""
        while (joint := self.joint_to(name)) is not None and joint.kind == "fixed":
            name = joint.parent
        names = [name]
        for joint in self.joints:
            if joint.kind == "fixed" and joint.parent in names:
                names.append(joint.child)
        return [self.link(each) for each in names]

    def inertial(self, links: Sequence[Link] | None = None) -> Inertial:
        """Return that of these links, by default all, in the model's frame."""
        return Inertial.total(link.inertial.moved(link.pose) for link in links or self.links)

    def add_in_series(self, joints: Sequence[Joint], pose: Transform) -> None:
        """Add joints that all lead from one parent to one child, with a massless link between each two."""
        parent = joints[0].parent
        for joint in joints[:-1]:
            self.links.append(Link(f"{joint.name}_link", pose))
            self.joints.append(replace(joint, parent=parent, child=self.links[-1].name))
            parent = self.links[-1].name
        self.joints.append(replace(joints[-1], parent=parent))


def rotation_about(axis: Floats, angle: float) -> Floats:
    """Return the matrix of a turn about a unit vector."""
    across = np.cross(np.eye(3), axis)
    return np.eye(3) + math.sin(angle) * across + (1.0 - math.cos(angle)) * across @ across


def from_roll_pitch_yaw(angles: Floats) -> Floats:
    roll, pitch, yaw = map(rotation_about, np.eye(3), angles)
    return yaw @ pitch @ roll


def inertia_tensor(xx: float, yy: float, zz: float, xy: float, xz: float, yz: float) -> Floats:
    return np.array([[xx, xy, xz], [xy, yy, yz], [xz, yz, zz]])
