"""How far each link's own motion counts in the choice of a body's substeps.

Substeps are for the water. They are wasted on a link that the water cannot move and that cannot move the
body, such as the dummy that stands for a propeller: PyBullet's own step serves it as well as in a dry world.
"""

import numpy as np

from pybullet_hydro.core.arrays import Floats
from pybullet_hydro.core.compiler.records import Table
from pybullet_hydro.core.vectors import TINY
from pybullet_hydro.engine.packing.tree import Tree
from pybullet_hydro.wetting.part import Part

_WATER = 1000.0  # [kg/m^3]. Only its order of magnitude matters here.
# What a branch does to the body goes as its share of the inertia, and a substep's error as the square of
# the phase. So below this share, a hundredth of the 1% that we aim at, the phase may grow as its root falls.
_SLIGHT_SHARE = 1e-4
# No solid is denser than osmium, 22.6 times water. A link that outweighs its water by more has a shape that
# is only a token.
_DENSEST = 22.6


def relevances(tree: Tree, parts: Table[Part]) -> Floats:
    """Return a weight from 0 to 1 for each link, given the stepped parts. No link's exceeds its parent's."""
    count = len(tree.links)
    weights = np.ones(count)
    if not any(tree.groups):
        return weights
    masses, water, spreads = np.array([mass for mass, _ in tree.masses]), np.zeros(count), np.zeros(count)
    carried = _WATER * (parts["volume"] + parts["deep_mass"]) * parts["has_surface"]
    reach = parts["radius"] + np.linalg.norm(parts["mount_position"], axis=1)
    np.add.at(water, parts["link"], carried)
    np.add.at(spreads, parts["link"], carried * reach**2)
    moments = np.array([each for _, each in tree.masses])
    places, wholes = np.array([link.rest.offset for link in tree.links]), masses + water

    # The body is taken at its easiest to turn, and a branch at its hardest.
    moving = np.array([tree.can_move(link) for link in range(count)])
    least = moments.min(axis=1)
    np.add.at(least, parts["link"], _WATER * parts["volume"] * parts["gyration"].min(axis=1))
    body_mass, body_moment = wholes[moving].sum(), least[moving].sum()

    for index, link in enumerate(tree.links[1:], start=1):
        weight = 1.0
        if link.axes:
            branch, pivot = tree.branches[index], link.rest.after(link.inertial.inverse()).offset
            squares = ((places[branch] - pivot) ** 2).sum(axis=1)
            moment = (moments[branch].max(axis=1) + spreads[branch] + wholes[branch] * squares).sum()
            share = moment / (body_moment + TINY)
            if any(axis.slides for each in branch for axis in tree.links[each].axes):
                share = max(share, wholes[branch].sum() / (body_mass + TINY))
            # The water's hold on the branch itself matters however small that is, as for a vane on a ship.
            hold = 0.0 if index in tree.inert_joints else _hold(water[branch], masses[branch])
            weight = max(np.sqrt(min(share / _SLIGHT_SHARE, 1.0)), hold)
        weights[index] = min(weight, weights[link.parent])
    return weights


def _hold(water: Floats, masses: Floats) -> float:
    """Return 1 if any link could be a real solid, falling quickly to 0 for ever smaller tokens."""
    return float(np.max(_DENSEST * water / np.maximum(masses, _DENSEST * water + TINY))) ** 2
