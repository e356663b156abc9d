"""Finds what is too slight to matter to a body: shapes that are mere tokens, and links that need no substeps.

Robot files give a dummy link to each propeller and sensor. Substeps are for the water, so they are wasted on
a link that cannot move the body, and has no shape to speak of. PyBullet's own step serves it as when dry.
"""

from collections.abc import Sequence

import numpy as np

from pybullet_hydro.core.arrays import Floats
from pybullet_hydro.core.compiler.records import Table
from pybullet_hydro.core.vectors import TINY
from pybullet_hydro.engine.packing.hull_groups import TOKEN_AREA, PartPlan
from pybullet_hydro.engine.packing.tree import Tree
from pybullet_hydro.wetting.part import Part

_WATER = 1000.0  # [kg/m^3]. Only its order of magnitude matters here.
_SLIGHT_SHARE = 1e-3  # Of a body's inertia or area. All that such a branch does to it is a tenth of 1%.
# A shape of less reach [m] swings in a flow of 1 m/s faster than PyBullet's default step resolves.
SMALL = 0.02
_DENSEST = 22.6  # Osmium's density over water's. A link that outweighs its water by more is no real solid.
_MARGIN = 1e-3  # PyBullet's collision margin [m]. A collider within it has no shape even for PyBullet.


def find_tokens(tree: Tree, plans: Sequence[PartPlan], parts: Table[Part]) -> np.ndarray:
    """Return which parts the step can leave out: specks beside the rest, that stand for no real solid."""
    if len(parts) < 2:
        return np.zeros(len(parts), bool)
    areas = np.array([plan.surface.area * plan.has_surface * tree.can_move(plan.link) for plan in plans])
    is_plain = [plan.settings.is_for_body and not plan.settings.describes_whole for plan in plans]
    masses = np.array([tree.masses[plan.link][0] for plan in plans])
    is_unreal = (parts["radius"] <= _MARGIN) | (masses > _DENSEST * _water_of(parts))
    return np.array(is_plain) & is_unreal & (areas < TOKEN_AREA * areas.sum())


def find_dummies(tree: Tree, parts: Table[Part]) -> tuple[np.ndarray, np.ndarray]:
    """Return which links are too slight to move the body, and which of those are dummies.

    A dummy's shape, if it has one, is small or stands for no real solid.
    `parts` are those that the step evaluates.
    """
    count = len(tree.links)
    is_slight, is_dummy = np.zeros(count, bool), np.zeros(count, bool)
    if not any(tree.groups):
        return is_slight, is_dummy
    masses, moments = np.array([m for m, _ in tree.masses]), np.array([each for _, each in tree.masses])
    reach = parts["radius"] + np.linalg.norm(parts["mount_position"], axis=1)
    water, spreads, areas, reaches = np.zeros((4, count))
    np.add.at(areas, parts["link"], parts["area"] * parts["has_surface"])
    np.maximum.at(reaches, parts["link"], reach)
    np.add.at(water, parts["link"], _water_of(parts))
    np.add.at(spreads, parts["link"], _water_of(parts) * reach**2)
    places, wholes = np.array([link.rest.offset for link in tree.links]), masses + water

    # The body is taken at its easiest to turn, and a branch at its hardest.
    moving = np.array([tree.can_move(link) for link in range(count)])
    displaced = _WATER * parts["volume"] * parts["has_surface"] * parts["gyration"].min(axis=1)
    body_mass, body_moment = wholes[moving].sum(), moments[moving].min(axis=1).sum() + displaced.sum()

    for index, link in enumerate(tree.links[1:], start=1):
        if not link.axes:
            is_slight[index], is_dummy[index] = is_slight[link.parent], is_dummy[link.parent]
            continue
        branch, pivot = tree.branches[index], link.rest.after(link.inertial.inverse()).offset
        squares = ((places[branch] - pivot) ** 2).sum(axis=1)
        moment = (moments[branch].max(axis=1) + spreads[branch] + wholes[branch] * squares).sum()
        share = moment / (body_moment + TINY)
        if any(axis.slides for each in branch for axis in tree.links[each].axes):
            share = max(share, wholes[branch].sum() / (body_mass + TINY))
        # The water turns a real vane or arm, however large its ship.
        is_real = index not in tree.inert_joints and (masses[branch] < _DENSEST * water[branch]).any()
        extent = (np.sqrt(squares) + reaches[branch]).max()
        is_small = extent < SMALL and areas[branch].sum() < _SLIGHT_SHARE * areas[moving].sum()
        is_slight[index] = share < _SLIGHT_SHARE
        is_dummy[index] = is_slight[index] and (is_small or not is_real)
    return is_slight, is_dummy


def _water_of(parts: Table[Part]) -> Floats:
    """Return the mass that each part displaces and carries along [kg]."""
    volumes = parts["volume"] * np.maximum(parts["solidities"][:, 0], 1.0) + parts["deep_mass"]
    return _WATER * volumes * parts["has_surface"]
