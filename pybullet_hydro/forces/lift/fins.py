"""The lift of a hull's fins in one fluid, with its induced drag and its stall.

The Munk moment of the added mass is the couple that a fin has without circulation. What is added here is the
momentum that its trailing edge leaves behind. Both regimes below can only take energy from the hull.
"""

import math
from typing import NamedTuple

from pybullet_hydro.core.arrays import Floats
from pybullet_hydro.core.compiler.jit import inline
from pybullet_hydro.core.compiler.units import unit
from pybullet_hydro.core.matrices import add_outer, as_lanes
from pybullet_hydro.core.simd.lanes import (
    LANES,
    Lanes,
    lane,
    lane3,
    load,
    load3,
    maximum,
    splat,
    splat3,
    total,
    total3,
)
from pybullet_hydro.core.vectors import (
    TINY,
    ZERO,
    Six,
    Vec,
    add_scaled,
    cross,
    dot,
    force_at,
    get3,
    put3,
    scale,
    sub,
    velocity_at,
)
from pybullet_hydro.forces.layout import LayerFlow
from pybullet_hydro.forces.lift import layout
from pybullet_hydro.forces.lift.upwash import upwash_mode
from pybullet_hydro.forces.lift.wing import STALL_BEGINS, STALL_ENDS, stall_angle
from pybullet_hydro.forces.smoothstep import smoothstep
from pybullet_hydro.wetting.flow import total6, velocity_of
from pybullet_hydro.wetting.part import Part

# The shed momentum acts at a slender wing's trailing edge, and at a long one's middle. It is halfway between
# at this aspect ratio, which puts the centre of pressure where lifting-surface theory has it.
_HALFWAY = 1.7


class Wet(NamedTuple):
    """The part of a fin that has one fluid on both its sides."""

    share: float
    center: Vec
    twist: Six  # The hull's, through the fluid there.


@unit
def fin_lift(table: Floats, part: Part, flow: LayerFlow) -> Lanes:
    """Return the wrench of all the fins, and add its slope to the part's damping."""
    wrench = splat(0.0)
    for index in range(int(table[0])):
        fin = table[LANES * int(table[1 + index]) :]
        wet = _wet_part(fin, part, flow)
        if wet.share > 1e-6:
            wrench += _lift(fin, part, flow, wet, 0.0 if part.has_lift else 1.0 - part.foil_shares[index])
    return wrench


@inline
def _wet_part(fin: Floats, part: Part, flow: LayerFlow) -> Wet:
    layer, hull = flow.layer, flow.hull
    if layer.is_uniform and layer.area >= part.area * (1.0 - 1e-9):
        return Wet(1.0, get3(fin), layer.twist)
    first, normal = int(fin[layout.FIRST_BLOCK]), get3(fin[LANES * layout.NORMAL :])
    both, signed, moments, velocities = splat(0.0), splat(0.0), splat3(ZERO), splat3(ZERO)
    for index in range(layer.blocks):
        patch = flow.patches[index]
        if 0 <= patch.block - first < fin[layout.BLOCKS]:
            areas = load(fin, layout.FACE_ROWS + patch.block - first) * load(patch.exposed, 0)
            both, signed = both + abs(areas), signed + areas
            moments = add_scaled(moments, abs(areas), load3(patch.center))
            velocities = add_scaled(velocities, abs(areas), velocity_of(layer, patch))
    per_area = 1.0 / (total(both) + TINY)
    center, spin = scale(per_area, total3(moments)), hull.twist[1]
    linear = sub(scale(per_area, total3(velocities)), cross(spin, center))
    center = add_scaled(center, dot(sub(get3(fin), center), normal), normal)
    return Wet(total(both) - abs(total(signed)), center, (linear, spin))


@inline
def _lift(fin: Floats, part: Part, flow: LayerFlow, wet: Wet, own: float) -> Lanes:
    """Return one fin's wrench. `own` is the share of it for which the user has given no model."""
    normal, up = get3(fin[LANES * layout.NORMAL :]), flow.hull.axes[2]
    first, second = get3(fin[LANES * layout.FIRST_AXIS :]), get3(fin[LANES * layout.SECOND_AXIS :])
    velocity = velocity_at(wet.twist, wet.center)
    x, y = dot(velocity, first), dot(velocity, second)
    speed = math.sqrt(x * x + y * y) + TINY
    ahead = add_scaled(scale(x / speed, first), y / speed, second)
    abeam, planform = cross(normal, ahead), _planform(fin, x, y)

    # The surface takes span from a fin that stands in it, and chord from one that dives through it.
    span_share, upright = 1.0, dot(up, abeam) ** 2
    if wet.share < 1.0:
        span_share -= (1.0 - wet.share) * upright / (upright + dot(up, ahead) ** 2 + TINY)
    span, area = span_share * lane(planform, layout.SPAN), wet.share * fin[layout.CHAIN_AREA]
    trailing = wet.share / span_share * lane(planform, layout.TRAILING)
    mirrors, share = lane(planform, layout.MIRRORS), fin[layout.SHARE]
    if flow.layer.is_water and span_share < 1.0:
        # The surface is a wall to a slow fin, and gives way once its waves are longer than the chord.
        froude = speed * speed * span / (flow.hull.gravity * area + TINY)
        pierced = smoothstep(1.0 - span_share, 0.0, 0.1)
        mirrors += pierced * (1.0 + 1.0 / (1.0 + froude * froude) - mirrors)
        # The fine bow or stern of a floating hull is no fin: its lift is the hull's.
        share *= 1.0 - pierced * smoothstep(lane(planform, layout.JOINED), 0.3, 0.7)
    aspect = mirrors * span * span / area * (1.0 - lane(planform, layout.SHELTERED))
    helmbold = 4.0 / (2.0 + math.sqrt(aspect * aspect * lane(planform, layout.SWEEP) + 4.0))
    sectional = 0.25 * math.pi * mirrors * span * span * helmbold  # Half the lift slope times the area.
    shed = share * lane(planform, layout.SHED) * sectional
    _tell_hull(flow, normal, wet.share * share * fin[layout.AREA], shed, planform)

    point = add_scaled(wet.center, -trailing * _HALFWAY / (_HALFWAY + aspect), ahead)
    # A roll's load falls off toward the tips, and each half of the span lies in the other's downwash.
    rolling = math.sqrt(0.75 * (aspect + 2.0) / (aspect + 4.0))
    reach = scale(rolling * span_share * lane(planform, layout.SPREAD), abeam)
    quarter_chord = add_scaled(wet.center, 0.5 * trailing, ahead)  # The flow there decides the stall.
    hanging = upright * (1.0 - lane(planform, layout.JOINED)) * smoothstep(wet.share, 0.9, 1.0)
    upwash = upwash_mode(fin, part, flow, point, ahead, span, hanging)
    # A cambered fin lifts as a flat one with its slope at three quarters of the chord. Half of that lift
    # comes on top of what it bears before it stalls.
    tilt = 0.5 * trailing * _camber(fin, x / speed, y / speed)
    added = total(upwash * as_lanes(wet.twist))
    sideways = abs(dot(velocity_at(wet.twist, quarter_chord), normal) + added + 0.5 * tilt * speed)
    # The angle, within 1% up to 60 degrees, and several times as quick as the arctangent.
    incidence = 3.0 * sideways / (speed + 2.0 * math.sqrt(speed * speed + sideways * sideways))
    stall = stall_angle(2.0 * sectional / area)
    stalled = smoothstep(incidence, STALL_BEGINS * stall, STALL_ENDS * stall)
    stalled = max(stalled, _flapping(wet.twist[1], normal, trailing, speed))
    density, wrench = own * flow.layer.density, splat(0.0)
    if stalled < 1.0:
        mass, suction = 0.5 * (1.0 - stalled) * density * shed, 1.0 - 0.5 * helmbold
        facing = add_scaled(normal, tilt, ahead)
        for side in (1.0, -1.0):  # At two points, which give the moment of a roll.
            at = add_scaled(point, side, reach)
            wrench += _attached(
                part, velocity_at(wet.twist, at), at, (facing, ahead), (mass, suction), (upwash, added)
            )
    if stalled > 0.0:
        wrench += _separated(fin, part, wet, stalled * density * wet.share * share)
    return wrench


@inline
def _planform(fin: Floats, x: float, y: float) -> Lanes:
    """Return the row for a motion in the fin's plane. The headings are evenly spaced along a diamond."""
    quarters = 1.0 - x / (abs(x) + abs(y) + TINY)
    place = 0.25 * layout.HEADINGS * (quarters if y >= 0.0 else 4.0 - quarters)
    place = place if place >= 0.0 else 0.0  # A NaN must not become an index.
    row = min(int(place), layout.HEADINGS - 1)
    before, after = load(fin, layout.HEADING_ROWS + row), load(fin, layout.HEADING_ROWS + row + 1)
    return before + (place - row) * (after - before)


@inline
def _camber(fin: Floats, x: float, y: float) -> float:
    """Return the curvature along a direction in the fin's plane, positive if hollow to its normal."""
    xx, xy, yy = get3(fin[LANES * layout.CAMBER :])
    return xx * x * x + 2.0 * xy * x * y + yy * y * y


@inline
def _flapping(spin: Vec, normal: Vec, half_chord: float, speed: float) -> float:
    """Return 1 where a fin's edges move across the flow as fast as it passes, whatever its middle does."""
    squared = (dot(spin, spin) - dot(spin, normal) ** 2) * half_chord * half_chord
    return smoothstep(math.sqrt(squared) / speed, 0.5, 1.0) if 4.0 * squared > speed * speed else 0.0


@inline
def _tell_hull(flow: LayerFlow, normal: Vec, area: float, shed: float, planform: Lanes) -> None:
    """Note the wet area that is a fin's, and the lift of a fin that carries on the hull's own stern."""
    if flow.layer.is_water and flow.scratch.is_afloat:
        scratch, squares = flow.scratch, (normal[0] ** 2, normal[1] ** 2, normal[2] ** 2)
        sheds = flow.layer.density * shed * lane(planform, layout.SHELTERED)
        put3(scratch.fin_shadows, add_scaled(get3(scratch.fin_shadows), area, squares))
        put3(scratch.fin_shedding, add_scaled(get3(scratch.fin_shedding), sheds, squares))


@inline
def _attached(
    part: Part,
    velocity: Vec,
    point: Vec,
    axes: tuple[Vec, Vec],
    strength: tuple[float, float],
    upwash: tuple[Lanes, float],
) -> Lanes:
    """Return -m u w along the normal and s m w^2 ahead, for `strength` (m, s).

    u is the speed ahead and w that along the normal, with the velocity in `upwash`. The leading edge's
    suction s leaves the induced drag. The slope D has D v = -F, so that the implicit step cannot gain
    energy.
    """
    (normal, ahead), (mass, suction) = axes, strength
    speed, sideways = max(dot(velocity, ahead), 0.0), dot(velocity, normal) + upwash[1]
    # Where a spin takes this point beyond any stall, the suction is lost.
    slant = suction * sideways / (speed + TINY) if abs(sideways) < speed else 0.0
    mode = as_lanes(force_at(add_scaled(normal, -slant, ahead), point)) + upwash[0]
    add_outer(part.damping, mass * speed / (1.0 - suction), mode)
    return -mass * speed * sideways * mode


@inline
def _separated(fin: Floats, part: Part, wet: Wet, density: float) -> Lanes:
    """Return Lighthill's force on all the free edges: m w^2 / 2 inward, and -m u w on those that trail.

    The first cancels between opposite edges that move alike, and is a beating tail's thrust from rest.
    """
    normal = get3(fin[LANES * layout.NORMAL :])
    points = load3(fin[LANES * layout.EDGE_POINTS :])
    points = add_scaled(splat3(wet.center), 1.0, sub(points, splat3(get3(fin))))
    outward = scale(density, load3(fin[LANES * layout.EDGE_STRENGTHS :]))
    velocities = velocity_at(wet.twist, points)
    sideways, slopes = dot(velocities, normal), maximum(-dot(velocities, outward), 0.0)
    forces = add_scaled(scale(-0.5 * sideways * sideways, outward), -slopes * sideways, normal)
    for k in range(LANES):
        if lane(slopes, k) > 0.0:
            add_outer(part.damping, lane(slopes, k), as_lanes(force_at(normal, lane3(points, k))))
    return as_lanes(total6(force_at(forces, points)))
