"""The pressure with which the water pushes a link into another, where that one's surface cuts through it.

Without it buoyancy would have no potential, and a loose wheel that is half in a hull would turn for ever.
But the whole pressure of the depth would jam a keel that in truth slides in a flooded trunk. So the seal
leaks: the pressure behind the link slowly follows that at the cut, and only their difference acts. Near the
surface it vents at once, which can only take energy.
"""

import math
from typing import NamedTuple

from pybullet_hydro.core.compiler.jit import inline, kernel
from pybullet_hydro.core.simd.lanes import Lanes, Lanes3, load3, sqrt, total, total3, where
from pybullet_hydro.core.vectors import (
    TINY,
    Rotation,
    Six,
    Vec,
    add,
    add6,
    add_scaled6,
    cross,
    dot,
    dot6,
    get3,
    get4,
    get6,
    get33,
    norm,
    put6,
    rotate,
    rotate6,
    rotation_of,
    scale,
    sub,
    unrotate,
    unrotate6,
    wrench_from,
)
from pybullet_hydro.engine.dynamics.up_axis import six_in
from pybullet_hydro.engine.tables.overlaps import InnerHull, OuterHull
from pybullet_hydro.engine.tables.records import READINGS_PER_LINK, BodyRow, Tables
from pybullet_hydro.wetting.part import Part

# The leak's time constant, in units of sqrt(radius / g). A floating hull's periods are about 5 of these, so
# over a swing the seal is tight to 1%.
_LEAK_TIME = 100.0
# The cells give the pressure's work to within 6% where a cut runs along an edge. So that the error is never a
# gain, the wrench is less by this share when it drives the motion, and more when it resists.
_FRICTION = 0.15
_CREEP = 0.01  # The Froude number below which that friction fades.
# The head behind a cut is at most this many times the cut's mean depth, and so nothing in the air.
_MOST_HEAD = 2.0
_MOST_SWING = 1.0  # In a step [rad, or radii]. Beyond it the cut is no longer where the wrench was found.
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
    part, clock = tables.parts[inner.part], tables.clock[0]
    if not cuts.area > 0.0:
        return
    depth = cuts.depth_area / cuts.area
    lag = depth - part.seal_depth if part.has_seal else 0.0
    while near >= 0 and part.has_seal and abs(lag) < 2.0 * _most_lag(part):  # Or else it has jumped.
        outer = tables.outer_hulls[near]
        if outer.body == inner.body:
            _load_links(tables, part, outer, axes, density * clock.gravity)
        near = outer.next_near
    lag *= math.exp(-clock.step * math.sqrt(clock.gravity / part.radius) / _LEAK_TIME)
    behind = depth - min(max(lag, -_most_lag(part)), _most_lag(part))
    part.seal_depth, part.has_seal = min(behind, _MOST_HEAD * depth), True


@inline
def _most_lag(part: Part) -> float:
    """Return the greatest head across the seal [m]: enough for any turn of the hull, but not for a dive."""
    return 2.0 * part.radius


@inline
def _load_links(tables: Tables, part: Part, outer: OuterHull, axes: Rotation, weight: float) -> None:
    """Add a seal's wrench, with its friction, to the inner hull's link and against the outer one's."""
    row, other, clock = tables.bodies[outer.body], tables.parts[outer.part], tables.clock[0]
    wrench, turn = rotate6(axes, get6(outer.seal_wrench)), get33(outer.rotation)
    on_inner = wrench_from(wrench, _mount(part, axes))
    on_outer = wrench_from(wrench, add(_mount(other, turn), rotate(turn, get3(outer.inner_origin))))
    power = dot6(on_inner, _twist(tables, row, part)) - dot6(on_outer, _twist(tables, row, other))
    creeping = (
        _CREEP * math.sqrt(clock.gravity * part.radius) * (norm(wrench[0]) + norm(wrench[1]) / part.radius)
    )
    weight *= 1.0 - _FRICTION * power / (abs(power) + creeping + TINY)
    # The wrench holds for a step, while the buoyancy that it offsets turns with the link. So it takes that
    # one's mean. And it may not fling a light link.
    angle = min(clock.step * norm(sub(_twist(tables, row, part)[1], _twist(tables, row, other)[1])), math.pi)
    weight *= math.sin(angle) / angle if angle > 0.0 else 1.0
    swing = max(_swing(part, unrotate6(axes, on_inner)), _swing(other, unrotate6(turn, on_outer)))
    weight = min(weight, _MOST_SWING / (swing * clock.step**2 + TINY))
    own, holder = tables.links[row.first_link + part.link], tables.links[row.first_link + other.link]
    put6(own.seal_wrench, add_scaled6(get6(own.seal_wrench), weight, on_inner))
    put6(holder.seal_wrench, add_scaled6(get6(holder.seal_wrench), -weight, on_outer))


@inline
def _swing(part: Part, wrench: Six) -> float:
    """Return the acceleration that a wrench gives the hull alone, in radians or radii a second squared."""
    most = 0.0
    for k in range(3 if part.is_active else 0):  # Else it cannot move.
        mass = part.group_mass + part.previous_added_mass[k, k]
        inertia = part.group_inertia[k] + part.previous_added_mass[3 + k, 3 + k]
        most = max(
            most, abs(wrench[0][k]) / (mass * part.radius + TINY), abs(wrench[1][k]) / (inertia + TINY)
        )
    return most


@inline
def _mount(part: Part, axes: Rotation) -> Vec:
    """Return the part's origin from its link's centre of mass, in world axes. `axes` are the part's."""
    return rotate(axes, unrotate(rotation_of(get4(part.mount_orientation)), get3(part.mount_position)))


@inline
def _twist(tables: Tables, row: BodyRow, part: Part) -> Six:
    reading = tables.readings[row.first_reading + READINGS_PER_LINK * part.link :]
    return six_in(tables.clock[0].y_up, get6(reading[7:]))
