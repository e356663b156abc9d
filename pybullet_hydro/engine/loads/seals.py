"""The pressure with which the water pushes a link into another, where that one's surface cuts through it.

Without it buoyancy would have no potential, and a loose wheel that is half in a hull would turn for ever.
But the whole pressure of the depth would jam a keel that in truth slides in a flooded trunk. So the seal
leaks: the pressure behind the link slowly follows that at the cut, and only their difference acts.
"""

import math
from typing import NamedTuple

from pybullet_hydro.core.compiler.jit import inline, kernel
from pybullet_hydro.core.simd.lanes import Lanes, Lanes3, load3, sqrt, total, total3, where
from pybullet_hydro.core.vectors import (
    Rotation,
    Six,
    add6,
    cross,
    dot,
    get3,
    get4,
    get6,
    get33,
    put6,
    rotate,
    rotate6,
    rotation_of,
    scale,
    unrotate,
    wrench_from,
)
from pybullet_hydro.engine.tables.overlaps import InnerHull
from pybullet_hydro.engine.tables.records import Link, Tables
from pybullet_hydro.wetting.part import Part

# The leak's time constant, in units of sqrt(radius / g). A floating hull's periods are about 5 of these, so
# over a swing the seal is tight to 1%.
_LEAK_TIME = 100.0
_ALL = 0.999  # A cell so far covered stays covered, if it only passes from one outer hull to the next.


class Cuts(NamedTuple):
    """Sums over the cuts through an inner hull."""

    area: float
    depth_area: float


@inline
def add_cuts(
    tables: Tables, inner: InnerHull, near: int, center: Lanes3, depths: Lanes, covered: Lanes, cuts: Cuts
) -> Cuts:
    """Add a block's cuts to the sums, and to the `seal_wrench` of each outer hull of the same body."""
    part, (area, depth_area) = tables.parts[inner.part], cuts
    while near >= 0:
        outer = tables.outer_hulls[near]
        if outer.is_cut and outer.takes_volume and outer.body == inner.body:
            vectors = scale(where(covered < _ALL, 1.0, 0.0), load3(outer.cut))
            areas, forces = sqrt(dot(vectors, vectors)), scale(part.seal_depth - depths, vectors)
            area, depth_area = area + total(areas), depth_area + total(areas * depths)
            wrench = total3(forces), total3(cross(center, forces))
            put6(outer.seal_wrench, add6(get6(outer.seal_wrench), wrench))
        near = outer.next_near
    return Cuts(area, depth_area)


@kernel
def load_seals(
    tables: Tables, inner: InnerHull, near: int, axes: Rotation, density: float, cuts: Cuts
) -> None:
    """Put the wrenches on the links at both sides of each cut, and let the seal leak for a step."""
    part, clock, first = tables.parts[inner.part], tables.clock[0], tables.bodies[inner.body].first_link
    if not cuts.area > 0.0:
        return
    depth = cuts.depth_area / cuts.area
    lag = depth - part.seal_depth if part.has_seal else 0.0
    while near >= 0 and part.has_seal and abs(lag) < 2.0 * _most_lag(part):  # Or else it has jumped.
        outer, weight = tables.outer_hulls[near], density * clock.gravity
        if outer.body == inner.body:
            other, (force, torque) = tables.parts[outer.part], get6(outer.seal_wrench)
            wrench = rotate6(axes, (scale(weight, force), scale(weight, torque)))
            _add_to_link(tables.links[first + part.link], part, axes, wrench)
            apart = rotate(get33(outer.rotation), get3(outer.inner_origin))
            reaction = wrench_from((scale(-1.0, wrench[0]), scale(-1.0, wrench[1])), apart)
            _add_to_link(tables.links[first + other.link], other, get33(outer.rotation), reaction)
        near = outer.next_near
    lag *= math.exp(-clock.step * math.sqrt(clock.gravity / part.radius) / _LEAK_TIME)
    part.seal_depth, part.has_seal = depth - min(max(lag, -_most_lag(part)), _most_lag(part)), True


@inline
def _most_lag(part: Part) -> float:
    """Return the greatest head across the seal [m]: enough for any turn of the hull, but not for a dive."""
    return 2.0 * part.radius


@inline
def _add_to_link(link: Link, part: Part, axes: Rotation, wrench: Six) -> None:
    """`wrench` is in world axes, about the origin of the part, whose `axes` these are."""
    mount = unrotate(rotation_of(get4(part.mount_orientation)), get3(part.mount_position))
    put6(link.seal_wrench, add6(get6(link.seal_wrench), wrench_from(wrench, rotate(axes, mount))))
