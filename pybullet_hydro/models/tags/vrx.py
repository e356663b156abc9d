"""The plugins of VRX's surface vessels. Signs, frames and defaults are those of its source."""

import math

import numpy as np

from pybullet_hydro.core.arrays import Floats
from pybullet_hydro.forces.cross_terms import Derivatives
from pybullet_hydro.geometry.booleans import convex_hull
from pybullet_hydro.geometry.solid import Solid
from pybullet_hydro.models.description import Plugin
from pybullet_hydro.models.documents import Node
from pybullet_hydro.models.tags.gazebo import LOADS, MOTIONS
from pybullet_hydro.models.tags.stated import NotUsed, Stated, Volume

_ADDED_MASSES, _LINEAR_DAMPING = (5.0, 5.0, 0.1, 0.1, 0.1, 1.0), 20.0
_DENSITY = 997.7735
_MOST_SAMPLES = 1000.0  # More would change nothing.
_SIDES = 16  # Of a half circle.


def simple_hydrodynamics(stated: Stated, plugin: Plugin) -> None:
    """Magnitudes, so positive, of the velocity of the link's origin."""
    node, link = plugin.node, stated.link(plugin, plugin.node.get("link_name"))
    added, found = np.zeros((6, 6)), Derivatives.zeros()
    for i, (load, motion) in enumerate(zip(LOADS, MOTIONS, strict=True)):
        added[i, i] = node.number(f"{load}Dot{motion}", _ADDED_MASSES[i])
        found.linear[i, i] = -node.number(load + motion, _LINEAR_DAMPING)
        found.modulus[i, i, i] = -node.number(load + motion + motion, 0.0)
    stated.add_added_mass(link, added)
    stated.add_derivatives(link, found)


def surface(stated: Stated, plugin: Plugin) -> None:
    """Each point is the keel of an equal share of a half cylinder, and all that share's lift acts there.

    So each row of points becomes a hull with their volume at every draft, and their stiffness in pitch.
    """
    node, link = plugin.node, stated.link(plugin, plugin.node.get("link_name"))
    (points, length), radius = _points(node), node.size("hull_radius", 0.213)
    stated.density = stated.density or node.size("fluid_density", _DENSITY)
    node.all("fluid_density")
    if not (len(points) and length and radius):
        raise NotUsed("it has no points, or no size")
    for row in np.unique(points[:, 1:], axis=0):
        stations = points[(points[:, 1:] == row).all(axis=1), 0]
        share = length * len(stations) / len(points)
        # A length L has the variance L^2 / 12.
        hull = _half_cylinder(radius, share, math.sqrt(12.0) * float(stations.std()) or share)
        hull = link.pose.solid(hull.transformed(np.eye(3), link.origin + np.append(stations.mean(), row)))
        stated.volumes[link.name].append(Volume(hull.volume, hull.centroid, hull))


def _points(node: Node) -> tuple[Floats, float]:
    """Return the points, and the length of hull that they share. The first releases spread them over two."""
    if not node.get("vehicle_length"):
        points = [each.numbers("", 3) for listed in node.all("points") for each in listed.all("point")]
        return np.array(points), node.size("hull_length", 4.9)
    length, width = node.size("vehicle_length"), node.size("vehicle_width")
    count = int(min(node.size("num_samples", 2.0), _MOST_SAMPLES))
    stations = [length * ((k + 0.5) / count - 0.5) for k in range(count)]
    return np.array([(x, side * width, 0.0) for x in stations for side in (-0.5, 0.5)]), 2.0 * length


def _half_cylinder(radius: float, length: float, drawn_length: float) -> Solid:
    """Return one along x with its keel on the origin, made wider by as much as it is drawn shorter."""
    step = math.pi / _SIDES
    angles = step * np.arange(_SIDES + 1)
    width = radius * length / drawn_length * step / math.sin(step)  # The last for the polygon's lost area.
    section: Floats = np.column_stack([width * np.cos(angles), radius * (1.0 - np.sin(angles))]).round(14)
    return convex_hull([(end * drawn_length, *corner) for end in (-0.5, 0.5) for corner in section])
