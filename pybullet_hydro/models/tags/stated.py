"""What a model's tags state, gathered link by link."""

from collections import defaultdict
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from pybullet_hydro.core.arrays import Floats
from pybullet_hydro.core.matrices import twist_transform
from pybullet_hydro.devices.device import Device
from pybullet_hydro.forces.base import Force
from pybullet_hydro.forces.cross_terms import CrossTerms, Derivatives
from pybullet_hydro.forces.damping import Damping
from pybullet_hydro.geometry.solid import Solid
from pybullet_hydro.models.description import Joint, Link, Model, Plugin
from pybullet_hydro.models.documents import Node

_ROUNDING = 0.01  # What a table's digits may change of an entry.


class NotUsed(Exception):
    """A tag cannot be used, for the reason given. Gazebo too would go on without it."""


class Volume(NamedTuple):
    """A buoyancy, in the model's frame."""

    volume: float
    center: Floats
    solid: Solid | None = None  # Its wet share is the share that acts. By default its link's shapes.


class Fitting(NamedTuple):
    name: str
    link: str
    device: Device
    shaft: Joint | None = None  # On which a thruster's propeller turns.


class Hold(NamedTuple):
    """A joint's servo."""

    position: float = 0.0
    is_ideal: bool = True  # No limit on its effort applies.


@dataclass
class Stated:
    model: Model
    added_masses: dict[str, Floats] = field(default_factory=dict)  # About each link's centre of mass.
    forces: defaultdict[str, list[Force]] = field(default_factory=lambda: defaultdict(list))
    volumes: defaultdict[str, list[Volume]] = field(default_factory=lambda: defaultdict(list))
    bladders: defaultdict[str, list[Volume]] = field(default_factory=lambda: defaultdict(list))
    fittings: list[Fitting] = field(default_factory=list)
    holds: dict[str, Hold] = field(default_factory=dict)
    # The links that Gazebo's Buoyancy floats by their collision shapes. None if no tag says.
    buoyant: set[str] | None = None
    has_damping: bool = False  # A tag states it, be it zero.
    density: float | None = None  # Of the water that the file was made for.
    unused: list[str] = field(default_factory=list)

    @property
    def describes_hull(self) -> bool:
        return bool(self.added_masses or self.has_damping or self.volumes or self.buoyant is not None)

    def link(self, plugin: Plugin, name: str) -> Link:
        found = {link.name: link for link in self.model.links}.get(self._scoped(plugin, name or plugin.link))
        if found is None:
            raise NotUsed(f'there is no link "{name:.80}"' if name else "it names no link")
        return found

    def joint(self, plugin: Plugin, name: str) -> Joint:
        found = {joint.name: joint for joint in self.model.joints}.get(self._scoped(plugin, name))
        if found is None:
            raise NotUsed(f'there is no joint "{name:.80}"' if name else "it names no joint")
        return found

    def _scoped(self, plugin: Plugin, name: str) -> str:
        return plugin.scope + name.removeprefix(f"{self.model.name}::")

    def note_density(self, node: Node, key: str) -> None:
        if node.get(key):
            self.density = self.density or node.size(key)

    def add_added_mass(self, link: Link, matrix: Floats) -> None:
        """The matrix is about the origin that the file gives the link, in its axes."""
        if (np.diag(matrix) < 0.0).any():
            self.unused.append(
                f'the signs of the added masses of "{link.name}", which would make them negative'
            )
            is_reversed = (np.diag(matrix) <= 0.0).all()
            matrix = -matrix if is_reversed else matrix - 2.0 * np.diag(np.minimum(np.diag(matrix), 0.0))
        given = 0.5 * (matrix + matrix.T)
        matrix = _with_possible_couplings(given)
        if not np.allclose(matrix, given, rtol=_ROUNDING, atol=_ROUNDING**2 * given.max()):
            self.unused.append(
                f'the couplings of the added mass of "{link.name}" in full, which would create energy'
            )
        to_origin = twist_transform(np.eye(3), link.origin - link.inertial.center)
        self.added_masses[link.name] = (
            self.added_masses.get(link.name, 0.0) + to_origin.T @ matrix @ to_origin
        )

    def add_derivatives(self, link: Link, derivatives: Derivatives) -> None:
        """They are about that origin too. Those of a motion against itself must be negative."""
        self.has_damping, own = True, np.arange(6)
        linear, product, modulus = (each.copy() for each in derivatives)
        diagonals = np.array([linear[own, own], modulus[own, own, own]])
        if (diagonals > 0.0).any():
            self.unused.append(f'the signs of the damping of "{link.name}", which would speed it up')
        linear[own, own] = modulus[own, own, own] = 0.0
        offset = tuple((link.origin - link.inertial.center).tolist())
        if diagonals.any():
            damping = Damping(linear=abs(diagonals[0]), quadratic=abs(diagonals[1]), offset=offset)
            self.forces[link.name].append(damping)
        if linear.any() or product.any() or modulus.any():
            self.forces[link.name].append(
                CrossTerms(derivatives=Derivatives(linear, product, modulus), offset=offset)
            )

    def lumped_center(self, link: Link) -> Floats:
        """Return the centre of mass that Gazebo gives a link: in a URDF, with all that is fixed to it."""
        inertial = self.model.inertial(self.model.rigid_group(link.name) if self.model.is_lumped else [link])
        return inertial.center if inertial.mass else link.pose.points(link.origin)


def _with_possible_couplings(matrix: Floats) -> Floats:
    """Keep a symmetric matrix's diagonal, and cut the rest until no motion has negative energy."""
    roots = np.sqrt(np.diag(matrix))
    inverses = np.divide(1.0, roots, out=np.zeros(6), where=roots > 0.0)
    couplings = (matrix - np.diag(np.diag(matrix))) * np.outer(inverses, inverses)
    share = 1.0 / max(-np.linalg.eigvalsh(couplings)[0], 1.0)
    return np.diag(np.diag(matrix)) + share * couplings * np.outer(roots, roots)
