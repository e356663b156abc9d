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
from pybullet_hydro.core.vectors import TINY, Vec, force_at, get3
from pybullet_hydro.forces.layout import HullFlow
from pybullet_hydro.forces.lift.layout import END_ROWS
from pybullet_hydro.wetting.floating_mass import afloat_share, side_spread
from pybullet_hydro.wetting.part import Part

# A ship's forefoot and fore bilges shed vortices too, with this share of its stern's momentum.
_FOREFOOT = 0.35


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

    The sections of a hull that pierces the surface keep their draft to the stern, and so shed it all. The
    shares of fins, of a planing bottom and of `Radiation` are left out, as those are counted in full.
    """
    twist, wrench, scratch, up = load(part.relative_twist, 0), splat(0.0), flow.scratch, flow.hull.axes[2]
    for along in range(3):
        speed = lane(twist, along)
        stern = 0 if speed > 0.0 else 1
        for across in range(3):
            excess = part.mesh_mass[across, across] - part.mesh_mass[along, along]
            if not excess > 0.0:
                continue
            shadow = 0.5 * (scratch.shadows[across] + abs(scratch.shadows[3 + across]))
            excess *= max(1.0 - scratch.fin_shadows[across] / (shadow + TINY), 0.0)
            excess *= (1.0 - part.waived_lift[across]) * (1.0 - part.planing * part.bottom_shares[across])
            level = min(
                max(2.0 - 3.0 * up[across] ** 2, 0.0), 1.0
            )  # 0 for the vertical, to a heel of 35 degrees.
            flux = share * abs(speed)
            if level < 1.0:
                mass = excess / (part.ends[1, along] - part.ends[0, along]) * part.free_ends[stern, along]
                mode = as_lanes(force_at(_on_axis(across, 1.0), _on_axis(along, part.ends[stern, along])))
                wrench += _shed(part, (1.0 - level) * flux * mass, mode)
            if level > 0.0:
                length, middle = _wet_side(part, flow, along, across)
                turn = as_lanes(force_at(_on_axis(across, 1.0), _on_axis(along, 0.5 * length)))
                turn = math.copysign(1.0, speed) * with_lane(turn, across, 0.0)
                mass = excess / length
                aft = max(mass * part.free_ends[stern, along] - scratch.fin_shedding[across], 0.0)
                fore = _FOREFOOT * mass * part.free_ends[1 - stern, along]
                wrench += _shed(part, level * flux * aft, middle - turn)
                wrench += _shed(part, level * flux * fore, middle + turn)
    return wrench


@inline
def _wet_side(part: Part, flow: HullFlow, along: int, across: int) -> tuple[float, Lanes]:
    """Return the wet length, and a unit force across through the centre of the added mass."""
    plane, variance = flow.plane, 0.0
    for k in range(2):
        variance += plane.variances[k] * plane.directions[k][along] ** 2
    variance = max(variance, side_spread(flow.scratch.wet_shape, across, 3 - along - across))
    length = max(math.sqrt(12.0 * variance), 0.1 * (part.ends[1, along] - part.ends[0, along]))
    moment = as_six(load(part.mesh_mass, across) * (1.0 / part.mesh_mass[across, across]))[1]
    return length, as_lanes((_on_axis(across, 1.0), moment))


@inline
def _shed(part: Part, slope: float, mode: Lanes) -> Lanes:
    add_outer(part.damping, slope, mode)
    return -slope * total(mode * load(part.relative_twist, 0)) * mode


@inline
def _on_axis(axis: int, length: float) -> Vec:
    return as_six(with_lane(splat(0.0), axis, length))[0]
