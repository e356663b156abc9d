"""Where the surface lies on each of a body's hulls when it floats at rest."""

import functools
import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from pybullet_hydro.core.arrays import Floats
from pybullet_hydro.core.matrices import twist_transform
from pybullet_hydro.engine.packing.body_rows import BodyTables
from pybullet_hydro.engine.packing.hull_mesh import HullSurface
from pybullet_hydro.geometry.solid import Solid
from pybullet_hydro.geometry.topology import join
from pybullet_hydro.geometry.transform import Transform
from pybullet_hydro.radiation.solution import DEEP, Waterline
from pybullet_hydro.statics.equilibrium import Afloat, settle
from pybullet_hydro.statics.immersion import Slicer
from pybullet_hydro.statics.loading import is_swamped

_AWASH = 0.995  # A body that needs this share of its volume to float has no waterplane to speak of.
# Draft over freeboard is rounded to this grid, so that loadings within 0.7% in draft share a solution.
_STEPS_PER_OCTAVE = 48


class Surface(NamedTuple):
    """The plane up . x = level."""

    up: Floats
    level: float

    def seen_from(self, inner: Transform) -> "Surface":
        return Surface(self.up @ inner.rotation, self.level - float(self.up @ inner.offset))


@dataclass(frozen=True)
class Situation:
    """A body as it is now, in fluid axes."""

    poses: list[Transform]  # Of its links' COM frames.
    free: tuple[bool, ...]  # Whether each of the base's six motions is free, along and about `rails`.
    level: float  # The height of the still surface [m].
    depth: float  # From the still surface to the bed [m].
    density: float
    gravity: float

    @functools.cached_property
    def rails(self) -> Floats:
        """Return axes with z up and x along the body's heading, as columns."""
        bow, side, _ = self.poses[0].rotation.T
        x, y = bow[:2] if math.hypot(*bow[:2]) > 1e-6 else (side[1], -side[0])
        return np.array([[x, -y, 0.0], [y, x, 0.0], [0.0, 0.0, math.hypot(x, y)]]) / math.hypot(x, y)


def free_twists(tables: BodyTables, link: int, situation: Situation) -> Floats:
    """Return the twists that a link is free to have, as columns, in world axes about the world's origin."""
    origin, tree = situation.poses[0].offset, tables.tree
    twists = list(twist_transform(*Transform(situation.rails, origin).inverse()).T[list(situation.free)])
    while link > 0:
        pose = situation.poses[link]
        pivot = pose.points(tree.links[link].inertial.inverse().offset)
        for axis in tree.links[link].axes:
            along = pose.rotation @ axis.direction
            twists.append(
                np.append(along, np.zeros(3)) if axis.slides else np.append(np.cross(pivot, along), along)
            )
        link = tree.links[link].parent
    return np.reshape(twists, (-1, 6)).T


def surface_at_rest(tables: BodyTables, link: int, situation: Situation) -> Surface | None:
    """Return the water's surface at equilibrium, in world axes; or None if the body cannot float.

    The body keeps its present pose, and the plane is moved to where it would cut the body at rest.
    The body settles from its present attitude, with its joints as they are, in the motions that are free.
    A link on a fixed base settles only if it can slide upward.
    """
    tree, base, up = tables.tree, situation.poses[0], np.eye(3)[2]
    moving = [index for index in range(len(tree.links)) if tree.can_move(index)]
    twists = free_twists(tables, link, situation)
    if not (
        situation.free[2]
        or (not tree.floats_free and (np.abs(twists[2]) * ~twists[3:].any(axis=0) > 0.1).any())
    ):
        return Surface(up, situation.level)
    frame = Transform(situation.rails, base.offset)
    local = [frame.inverse().after(pose) for pose in situation.poses]
    parts = [
        (tables.plans[k], tables.parts[k]) for k in range(tables.stepped) if tables.plans[k].link in moving
    ]
    lifting = [(plan, part) for plan, part in parts if part["lifts"]]
    masses = np.array([tree.masses[index][0] for index in moving])
    room = sum(part["volume"] * part["solidities"][0] for _, part in lifting)
    if not 0.0 < masses.sum() / situation.density < _AWASH * room:
        return None
    center = masses @ [local[index].offset for index in moving] / masses.sum()
    for plan, part in lifting:  # A shifted centre of buoyancy acts as the opposite shift of the weight.
        center -= (
            local[plan.link].rotation
            @ plan.surface.axes
            @ part["shifts"][0]
            * part["volume"]
            * part["solidities"][0]
            / room
        )
    found = _settled(
        tuple((plan.surface, tuple(np.append(*local[plan.link]).round(9) + 0.0)) for plan, _ in lifting),
        float(masses.sum() / (situation.density * room)),
        tuple(center.round(9) + 0.0),
        situation.free[3:5],
    )
    return found and found.seen_from(frame.inverse())


@functools.lru_cache(maxsize=256)
def _settled(
    hulls: tuple[tuple[HullSurface, tuple[float, ...]], ...],
    wet_share: float,
    center: tuple[float, ...],
    free: tuple[bool, ...],
) -> Surface | None:
    rolls, pitches = free
    # `settle` can hold only the heel, so where only that is free, x and y change places.
    turn = (
        np.array([[0.0, 1.0, 0.0], [-1.0, 0.0, 0.0], [0.0, 0.0, 1.0]]) if rolls and not pitches else np.eye(3)
    )
    solids = [
        surface.hull.transformed(turn @ np.reshape(pose[:9], (3, 3)), turn @ pose[9:])
        for surface, pose in hulls
    ]
    slicer = Slicer(solids[0] if len(solids) == 1 else join(solids))
    volume, weight = wet_share * slicer.solid.volume, turn @ center
    if rolls or pitches:
        state = settle(slicer, volume, weight, heel=None if rolls and pitches else 0.0)
    else:
        state = Afloat(slicer, slicer.at_volume(np.eye(3), volume), weight)
    up = state.immersion.rotation[2]
    return (
        None
        if is_swamped(state)
        else Surface(up @ turn, state.immersion.level + float(up @ slicer.solid.centroid))
    )


def rounded(hull: Solid, surface: Surface, depth: float) -> Waterline | None:
    """Return a surface in the hull's frame, rounded so as to key a cache; None if it misses the hull."""
    heights = hull.vertices @ surface.up - surface.level
    draft, freeboard, size = -heights.min(), heights.max(), np.ptp(hull.vertices, axis=0).max()
    if min(draft, freeboard) <= 1e-6 * size:
        return None
    step = 2.0 ** math.floor(math.log2(0.04 * min(draft, freeboard) / size))
    up = np.round(surface.up / np.abs(surface.up).max() / step) * step + 0.0
    up /= np.linalg.norm(up)
    along = hull.vertices @ up
    middle = hull.vertices[heights < 0.0].mean(axis=0)
    level = up @ (middle + (surface.level - surface.up @ middle) * surface.up)
    odds = _on_grid((level - along.min()) / (along.max() - level))
    level = along.min() + np.ptp(along) * odds / (1.0 + odds)
    draft = level - along.min()
    # A hull aground is solved as if a little water were left beneath it.
    clearance = size * _on_grid(max(depth - draft, 0.1 * draft) / size) if depth < DEEP * size else math.inf
    return Waterline(tuple(up.round(12).tolist()), float(f"{level:.9g}"), float(f"{draft + clearance:.9g}"))


def _on_grid(value: float) -> float:
    return float(2.0 ** (round(_STEPS_PER_OCTAVE * math.log2(value)) / _STEPS_PER_OCTAVE))
