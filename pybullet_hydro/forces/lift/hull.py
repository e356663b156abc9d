"""The lift of a hull apart from its fins: the sideways momentum that it leaves behind at its ends.

By slender-body theory a section of added mass m that passes at u, and moves sideways at w, sheds m u w. That
offsets part of the Munk moment. Afloat, m comes from the wet shape; deep down, from the hull's table.
"""

import math

from pybullet_hydro.core.arrays import Floats
from pybullet_hydro.core.compiler.jit import inline
from pybullet_hydro.core.compiler.units import unit
from pybullet_hydro.core.matrices import add_outer, as_lanes, as_six
from pybullet_hydro.core.simd.lanes import LANES, Lanes, lane, load, splat, total, with_lane
from pybullet_hydro.core.vectors import TINY, Vec, add_scaled, force_at, get3, get6, put3, scale
from pybullet_hydro.forces.layout import HullFlow
from pybullet_hydro.forces.lift.layout import END_ROWS
from pybullet_hydro.forces.smoothstep import smoothstep
from pybullet_hydro.wetting.floating_mass import afloat_share, side_spread
from pybullet_hydro.wetting.layout import HullState, Layer
from pybullet_hydro.wetting.part import Part

_STERN = 0.94  # Of a plate's added mass. The boundary layer takes the rest.
_BLUNT = 0.4, 0.9  # The mean cosine of a hull's ends, between which they come to be cut off square.
_FOREFOOT = 0.1  # A ship's stem and fore bilges shed vortices too, with this share of its stern's momentum.
# In a turn the cross-flow keeps growing on its way aft, so its vortices stay close and strong. They add this
# coefficient times rho/2 A r L w, with A the side area, so many lengths abaft its centre.
_VORTICES, _VORTEX_ARM = 0.5, 1.0 / 6.0
_PLANING = 0.55, 0.9  # Froude numbers between which the flow comes to leave any stern.
_SKEW = 0.05  # The wet shape may lie this far off the principal axes, which the dry part turns too [rad].
# The nose's false lift outweighs the true cross-flow drag up to a drift of about its axis's weight [rad].
# By this drift the flow across any hull has separated.
_SEPARATED = math.radians(15.0)


@unit
def hull_lift(table: Floats, part: Part, flow: HullFlow) -> Lanes:
    """Return the wrench, and add its slope to the part's damping."""
    afloat, wrench = afloat_share(part), splat(0.0)
    if afloat > 0.0:
        wrench += _floating(part, flow, afloat)
    if afloat < 1.0:
        wrench += _submerged(table, part, (1.0 - afloat) * part.displaced_mass / part.volume)
    return wrench


@inline
def without_nose_lift(weights: Vec, part: Part, layer: Layer, up: Vec) -> Vec:
    """Return form drag's weights for each axis, less what would make a streamlined nose lift.

    Pressure by the square of the normal velocity gives a nose a side force in proportion to the drift. Where
    the flow does not separate, the stern returns that, and the Munk moment is all that is left. A floating
    bow keeps its upward force.
    """
    afloat, squared = afloat_share(part), layer.speed * layer.speed + TINY
    for axis in range(3):
        own = weights[axis]
        drift = (1.0 - layer.velocity[axis] ** 2 / squared) / (min(own, _SEPARATED) ** 2 + 1e-6)  # Squared.
        attached = (1.0 - smoothstep(drift, 0.0, 1.0)) ** 2
        attached *= min(part.free_ends[0, axis], part.free_ends[1, axis])  # Amid a chain there is no nose.
        if attached > 0.0:
            eased = (
                _eased_weight(weights[0], own, attached * (1.0 - afloat * up[0] ** 2)),
                _eased_weight(weights[1], own, attached * (1.0 - afloat * up[1] ** 2)),
                _eased_weight(weights[2], own, attached * (1.0 - afloat * up[2] ** 2)),
            )
            return add_scaled(eased, own - eased[axis], _on_axis(axis, 1.0))
    return weights


@inline
def waive_vertical_lift(weights: Vec, part: Part, layer: Layer, hull: HullState) -> None:
    """Keep a floating hull's vertical lift only as far as the flow leaves its stern, as at a transom.

    Past a pointed stern that momentum goes into the waves. `weights` are form drag's, whose cubes are the
    steep shares of the lee side.
    """
    (area, first_x, first_y), (xx, yy, _) = get6(part.waterplane)
    (x, y, z), up, waived = layer.velocity, hull.axes[2], 0.0
    squared = x * x + y * y + z * z
    if area > 0.0 and squared > TINY:
        transom = (weights[0] ** 3 * x * x + weights[1] ** 3 * y * y + weights[2] ** 3 * z * z) / squared
        spread = abs((xx + yy) * area - first_x * first_x - first_y * first_y)
        froude = squared * area / (hull.gravity * math.sqrt(12.0 * spread) + TINY)  # Squared.
        waived = max(1.0 - transom, 0.0) * (1.0 - smoothstep(froude, _PLANING[0] ** 2, _PLANING[1] ** 2))
    put3(part.waived_lift, scale(waived, (up[0] ** 2, up[1] ** 2, up[2] ** 2)))


@inline
def _eased_weight(across: float, along: float, attached: float) -> float:
    return across - attached * max(across - along * along, 0.0)


@inline
def _submerged(table: Floats, part: Part, density: float) -> Lanes:
    """Return -m u w at the trailing end on each axis, and Lighthill's m w^2 / 2, which halves its drag."""
    twist, wrench = load(part.relative_twist, 0), splat(0.0)
    for along in range(3):
        speed = lane(twist, along)
        end = table[LANES * (END_ROWS + 2 * along + (0 if speed > 0.0 else 1)) :]
        for across in range(3):
            mass = density * end[across]
            if mass > 0.0:
                mode = as_lanes(force_at(_on_axis(across, 1.0), get3(end[3:])))
                sideways = total(mode * twist)
                # The suction is the nose's, and is lost as the flow comes abeam.
                thrust = 0.5 * speed * abs(speed) / (speed * speed + sideways * sideways + TINY)
                wrench += with_lane(splat(0.0), along, mass * thrust * sideways * sideways)
                wrench -= mass * abs(speed) * sideways * mode
                add_outer(part.damping, mass * abs(speed), mode)
    return wrench


@inline
def _floating(part: Part, flow: HullFlow, share: float) -> Lanes:
    """Return the lift of a mean section, (A_across - A_along) / L, which vanishes for a ball or a cube.

    The shares of fins, of a planing bottom and of the waves are left out, as those are counted in full.
    """
    twist, wrench, scratch, up = load(part.relative_twist, 0), splat(0.0), flow.scratch, flow.hull.axes[2]
    for along in range(3):
        speed = lane(twist, along)
        stern = 0 if speed > 0.0 else 1
        for across in range(3):
            level = min(max(2.0 - 3.0 * up[across] ** 2, 0.0), 1.0)  # 1 up to a heel of 35 degrees.
            added = scratch.slow_mass if level > 0.0 else part.mesh_mass
            excess = added[across, across] - added[along, along]
            if not excess > 0.0:
                continue
            shadow = 0.5 * (scratch.shadows[across] + abs(scratch.shadows[3 + across]))
            own = share * part.free_ends[stern, along]
            own *= max(1.0 - scratch.fin_shadows[across] / (shadow + TINY), 0.0)
            own *= (1.0 - part.waived_lift[across]) * (1.0 - part.planing * part.bottom_shares[across])
            if level < 1.0:
                mass = (1.0 - level) * own * excess / (part.ends[1, along] - part.ends[0, along])
                mode = as_lanes(force_at(_on_axis(across, 1.0), _on_axis(along, part.ends[stern, along])))
                wrench += _resist(part, abs(speed) * mass, mode)
            if level > 0.0:
                wrench += _drifting(part, flow, (along, across), level * own, shadow)
    return wrench


@inline
def _drifting(part: Part, flow: HullFlow, axes: tuple[int, int], share: float, side_area: float) -> Lanes:
    """Return a share of the level side force on a hull that travels along one axis."""
    (along, across), twist, scratch = axes, load(part.relative_twist, 0), flow.scratch
    speed, length = lane(twist, along), _wet_length(part, flow, along, across)
    density, added = part.displaced_mass / part.wet_volume, scratch.slow_mass[across, across]
    # A unit force across the hull, through the centre of its added mass; and its moment a length astern.
    middle = with_lane(load(scratch.slow_mass, across), 3 - along - across, 0.0) * (1.0 / added)
    middle = with_lane(middle, along, min(max(lane(middle, along), -_SKEW), _SKEW))
    astern = _on_axis(along, -math.copysign(length, speed))
    turn = with_lane(as_lanes(force_at(_on_axis(across, 1.0), astern)), across, 0.0)

    # A pointed stern thins to a plate of the hull's draft. A square one leaves its whole section behind.
    excess = added - scratch.slow_mass[along, along]
    thin = min(_STERN * 0.5 * math.pi * density * max(part.deepest, 0.0) * side_area, excess)
    blunt = smoothstep(
        scratch.wet_shape[along, along] / (scratch.shadows[along] + TINY), _BLUNT[0], _BLUNT[1]
    )
    mass = share * (thin + blunt * (excess - thin)) / length
    wrench = _resist(part, abs(speed) * max(mass - scratch.fin_shedding[across], 0.0), middle + 0.5 * turn)
    wrench += _resist(part, abs(speed) * _FOREFOOT * mass, middle - 0.5 * turn)

    aft = middle + _VORTEX_ARM * turn
    headway = abs(speed) / (math.sqrt(speed * speed + total(aft * twist) ** 2) + TINY)
    slope = 0.5 * density * _VORTICES * side_area * abs(total(turn * twist)) * headway
    return wrench + _resist(part, share * excess / added * slope, aft)


@inline
def _wet_length(part: Part, flow: HullFlow, along: int, across: int) -> float:
    """Return the length of a rectangle that has the spread of the waterplane, or of the wet side."""
    plane, variance = flow.plane, 0.0
    for k in range(2):
        variance += plane.variances[k] * plane.directions[k][along] ** 2
    variance = max(variance, side_spread(flow.scratch.wet_shape, across, 3 - along - across))
    variance = min(variance, part.radius**2)  # Where only a flat bottom is wet, the side's is rounding.
    return max(math.sqrt(12.0 * variance), 0.1 * (part.ends[1, along] - part.ends[0, along]))


@inline
def _resist(part: Part, slope: float, mode: Lanes) -> Lanes:
    add_outer(part.damping, slope, mode)
    return -slope * total(mode * load(part.relative_twist, 0)) * mode


@inline
def _on_axis(axis: int, length: float) -> Vec:
    return as_six(with_lane(splat(0.0), axis, length))[0]
