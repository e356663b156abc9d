"""How a body as built differs from its design, written into its rows in place."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from pybullet_hydro.core.arrays import Floats
from pybullet_hydro.core.compiler.records import Table
from pybullet_hydro.core.matrices import padded, twist_transform
from pybullet_hydro.core.vectors import ZERO, Vec
from pybullet_hydro.engine.packing.hull_groups import PartPlan
from pybullet_hydro.engine.packing.tree import Tree
from pybullet_hydro.wetting.part import Part


class Deviation(NamedTuple):
    """Three factors, and two shifts in the base's link axes [m].

    PyBullet cannot move a centre of mass within a link. So the base's hulls and devices, and those of the
    links fixed to it, move the other way.
    """

    drag: float = 1.0
    added_mass: float = 1.0
    volume: float = 1.0
    center_of_mass: Vec = ZERO
    center_of_buoyancy: Vec = ZERO


def in_link(tree: Tree, link: int, shift: Vec) -> Floats:
    """Return a vector of the base's link axes in a link's COM frame, with all joints at rest."""
    return np.array(shift) @ tree.links[0].inertial.rotation @ tree.relative(0, link).rotation


class Design:
    """Remembers the fields of each part that a deviation overwrites."""

    def __init__(self) -> None:
        self._parts: list[tuple[Floats, Floats]] = []
        self._is_shifted = False

    def write(self, parts: Table[Part], plans: Sequence[PartPlan], tree: Tree, deviation: Deviation) -> None:
        for part in parts[len(self._parts) :]:
            self._parts.append((part["solidities"].copy(), part["shifts"].copy()))
        parts["extra_drag"], parts["extra_added_mass"] = deviation.drag - 1.0, deviation.added_mass - 1.0
        parts["solidities"] = deviation.volume * np.reshape([each for each, _ in self._parts], (-1, 2))
        self._is_shifted |= any(deviation.center_of_mass) or any(deviation.center_of_buoyancy)
        if not self._is_shifted:
            return
        for part, plan, (_, shifts) in zip(parts, plans, self._parts, strict=True):
            axes, centroid = plan.surface.axes, plan.surface.hull.centroid
            part["shifts"] = shifts + in_link(tree, plan.link, deviation.center_of_buoyancy) @ axes
            if tree.groups[plan.link] == tree.groups[0]:
                place = centroid - in_link(tree, plan.link, deviation.center_of_mass)
                part["mount_position"], part["from_link"] = place, padded(twist_transform(axes, place).T)
                part["group_center"] = (tree.group_inertia(plan.link)[1] - place) @ axes
